"""Plain cases made from templates. The written cases are varied, so they hold few of these."""

import random
from collections.abc import Iterator
from itertools import product

from wikifact_evals.case_files import Row

# Folds follow the order of the sources' names, so another name would change the scores.
_SOURCE = "drills"

SERVICES = """scheduler indexer mailer proxy importer renderer notifier uploader crawler exporter
    dashboard broker resolver archiver""".split()  # noqa: SIM905
# A predicate with room for a value, the key that sets it, and values.
_SETTINGS = (
    ("listens on port {}", "port", ("8080", "5433", "9100", "3000", "6380")),
    ("runs on port {}", "listen_port", ("8000", "4200", "9443", "7070")),
    ("has a timeout of {} seconds", "timeout", ("10", "20", "45", "90")),
    ("times out after {} s", "timeout_seconds", ("5", "15", "25", "120")),
    ("retries {} times", "max_retries", ("2", "3", "5", "7")),
    ("uses {} worker threads", "threads", ("2", "4", "8", "16")),
    ("uses a batch size of {}", "batch_size", ("32", "100", "250", "500")),
    ("keeps logs for {} days", "log_retention_days", ("7", "14", "30", "90")),
    ("logs at {} level", "log_level", ("debug", "info", "warning")),
    ("is deployed in {}", "region", ("eu-west-1", "us-east-2", "ap-south-1")),
    ("caches results for {} seconds", "cache_ttl", ("60", "300", "900")),
)
_PROPERTIES = (
    ("pool size is {}", "pool_size", ("5", "10", "20", "40")),
    ("retry limit is {}", "retries", ("1", "3", "4", "6")),
    ("timeout is {} s", "timeout", ("10", "20", "45", "90")),
    ("poll interval is {} seconds", "poll_interval", ("2", "5", "15")),
    ("queue limit is {}", "queue_limit", ("100", "1000", "5000")),
    ("port is {}", "port", ("8081", "5000", "9200")),
    ("database is {}", "database", ("PostgreSQL", "MySQL", "SQLite")),
    ("time zone is {}", "timezone", ("UTC", "CET", "EST")),
)
_ONE_OF_MANY = (
    ("uses {}", ("Kafka", "Redis for caching", "S3 for attachments", "Sentry")),
    ("depends on {}", ("Redis", "PostgreSQL", "Vault", "NATS")),
    ("retries on HTTP {}", ("429", "502", "503")),
    ("is tested on Python {}", ("3.11", "3.12", "3.13")),
    ("accepts {} files", ("CSV", "JSON", "XML")),
    ("reads from {}", ("raw_users", "raw_invoices", "the audit topic")),
    ("writes to {}", ("the events table", "the jobs table", "the audit log")),
    ("is triggered by {}", ("a webhook", "a new upload", "a tag push")),
    ("calls {}", ("the tax service", "the search service", "the geocoder")),
    ("is built for {}", ("x86_64", "aarch64", "riscv64")),
)
# A project has one tool of each group.
_RIVALS = (
    ("PostgreSQL", "MySQL", "MariaDB"),
    ("npm", "Yarn", "pnpm"),
    ("Maven", "Gradle"),
    ("Django", "Flask", "FastAPI"),
    ("React", "Vue", "Angular"),
    ("Jenkins", "CircleCI", "GitHub Actions"),
    ("Redis", "Memcached"),
    ("RabbitMQ", "ActiveMQ"),
)
_BACKENDS = (("Postgres", "MySQL"), ("Redis", "Memcached"), ("Kafka", "RabbitMQ"), ("S3",))
_TEAMS = ("The platform team", "The growth team", "Site reliability", "Customer operations")
# What shows that a thing is gone: the kind, the reference and the quote.
_REMOVALS = (
    ("command", "git log --oneline -1", "9f3c2e1 Remove the {}"),
    ("command", "git show --stat", "Delete the old {0}\n {0}/main.py | 212 -----"),
    ("command", "ls src/{}", "ls: cannot access 'src/{}': No such file or directory"),
    ("file", "CHANGELOG.md:5", "- Dropped the {}."),
)
_FUNCTIONS = ("fetch_page", "open_stream", "parse_header", "build_index", "wrap_text", "connect")
_PARAMETERS = {
    "timeout": ("None", "5.0", "30"),
    "encoding": ('"utf-8"', '"ascii"', "None"),
    "strict": ("True", "False"),
    "max_depth": ("8", "16", "64"),
    "follow_links": ("True", "False"),
    "chunk_size": ("1024", "4096", "512"),
    "separator": ('","', '":"'),
    "width": ("70", "80", "120"),
}
_CONSTANTS = ("MAX_LINE_LENGTH", "DEFAULT_PORT", "_CACHE_SIZE", "MAX_REDIRECTS", "HEADER_LIMIT")

# The wording, with room for the service and the value; the key; and values.
_VALUES = (
    ("The {s} listens on port {v}", "port", "2525 4650 8025 9090 7001"),
    ("The {s} binds to {v}", "host", "0.0.0.0 127.0.0.1 10.0.4.2"),
    ("The {s} runs {v} workers", "workers", "2 3 6 12"),
    ("The {s} makes at most {v} attempts", "max_attempts", "3 4 8 10"),
    ("The {s} waits {v} seconds between polls", "poll_seconds", "5 20 40"),
    ("The {s} accepts uploads of up to {v} MB", "max_upload_mb", "8 25 64 200"),
    ("The {s} samples traces at a rate of {v}", "trace_sample_rate", "0.1 0.25 0.5 0.05"),
    ("The {s}'s log level is {v}", "log_level", "DEBUG INFO WARNING error"),
    ("The {s} writes its logs as {v}", "log_format", "json logfmt text"),
    ("The {s} stores its files in the {v} bucket", "bucket", "media-eu assets uploads-v2"),
    ("The {s} keeps its data in {v}", "data_dir", "/var/lib/app /srv/data /opt/state"),
    ("The {s} sends mail from {v}", "from_address", "noreply@example.com ops@example.org"),
    ("The {s} connects to the database at {v}", "db_host", "db.internal pg-main localhost"),
    ("The {s} reads from the {v} queue", "queue", "default critical emails"),
    ("The {s} uses {v} as its cache backend", "cache_backend", "redis memcached filesystem"),
    ("The {s} signs tokens with {v}", "jwt_algorithm", "HS256 RS256 ES384"),
    ("The {s}'s default locale is {v}", "default_locale", "en-GB fr-FR pt-BR"),
    ("The {s} compresses archives with {v}", "compression", "gzip zstd lz4"),
    ("The {s} is at version {v}", "version", "1.4.0 1.4.2 2.0.1 0.9.12"),
    ("The maximum line length is {v}", "line_length", "79 88 100 120"),
    ("The default branch is {v}", "default_branch", "main master trunk"),
    ("The session lifetime is {v} minutes", "session_minutes", "15 30 240"),
)
# The key, the claim when it is true, and the claim when it is false.
_SWITCHES = (
    ("debug", "Debug mode is on in the {s}", "Debug mode is off in the {s}"),
    ("use_tls", "The {s} uses TLS", "The {s} does not use TLS"),
    ("metrics_enabled", "Metrics are enabled for the {s}", "Metrics are disabled for the {s}"),
    ("verify_ssl", "The {s} verifies SSL certificates", "The {s} skips SSL verification"),
    ("allow_signup", "Sign-up is allowed", "Sign-up is not allowed"),
    ("auto_migrate", "The {s} migrates automatically", "The {s} does not migrate automatically"),
    ("disable_cache", "The {s}'s cache is disabled", "The {s}'s cache is enabled"),
    ("strict", "Strict mode is turned on", "Strict mode is turned off"),
    ("dry_run", "The {s}'s dry_run setting is true", "The {s}'s dry_run setting is false"),
    ("enabled", "The {s} is enabled", "The {s} is disabled"),
)
# What is required, the file, its line, and versions.
_BOUNDS = (
    ("Python", "pyproject.toml", 'requires-python = ">={}"', "3.8 3.9 3.10 3.12"),
    ("Python", "setup.cfg", "python_requires = >= {}", "3.6 3.7 3.9 3.11"),
    ("Node", "package.json", '    "node": ">={}"', "16 18 20 22"),
    ("SQLAlchemy", "requirements.txt", "sqlalchemy>={}", "1.3 1.4.2 2.0"),
    ("urllib3", "pyproject.toml", '    "urllib3>={}",', "1.26 2.0.7 2.2"),
    ("attrs", "METADATA", "Requires-Dist: attrs (>={})", "19.2.0 21.3.0 23.1"),
    ("Terraform", "versions.tf", '  required_version = ">= {}"', "1.3 1.5.0 1.9"),
)
_BOUND_WORDINGS = (
    "The {s} requires {n} {v} or newer",
    "The {s} needs at least {n} {v}",
    "The minimum {n} version is {v}",
    "The {s} supports {n} {v} and later",
)
# A key may name what a service speaks or runs, and not the service.
_STAND_INS = (
    ("mail server", "smtp"),
    ("web server", "http"),
    ("database", "pg"),
    ("cache", "redis"),
    ("message broker", "amqp"),
    ("mail relay", "smtp"),
)
_LIKE_NAMES = {
    "auth cookie": "tok auth_token authid",
    "user table": "users user_accounts usr",
    "job queue": "jobs job_queue jq",
    "trace header": "X-Trace X-Trace-Id traceid",
}
_FORMATS = ("py", "env", "ini", "yaml", "toml", "json")


def relation_templates() -> Iterator[Row]:
    chance = random.Random(1)

    def case(existing: str, incoming: str, label: str) -> Row:
        return {"source": _SOURCE, "existing": existing, "incoming": incoming, "label": label}

    for forms, joint in ((_SETTINGS, " "), (_PROPERTIES, "'s ")):
        for wording, key, values in forms * 3:
            one, other = (f"The {name}{joint}" for name in chance.sample(SERVICES, 2))
            stop = chance.choice(("", "."))
            old, new = (wording.format(value) + stop for value in chance.sample(values, 2))
            # A service can be in two regions.
            if key != "region":
                yield case(one + old, one + new, "contradict")
            apart, _, its_values = chance.choice([f for f in forms if f[1][-4:] not in key])
            if chance.random() < 0.5:
                yield case(one + old, other + chance.choice((old, new)), "unrelated")
            elif not {"port", "out", "timeout"} & set(apart.split()):
                yield case(one + old, one + apart.format(its_values[0]) + stop, "unrelated")
    for wording, values in _ONE_OF_MANY * 3:
        subject = f"The {chance.choice(SERVICES)} "
        old, new = (f"{subject}{wording.format(value)}." for value in chance.sample(values, 2))
        yield case(old, new, "unrelated")
    for rivals in _RIVALS * 2:
        subject = chance.choice(("The project", *(name.title() for name in SERVICES[:4])))
        others = chance.choice([group for group in _RIVALS if group != rivals])
        tools = (*chance.sample(rivals, 2), chance.choice(others))
        old, new, beside = (f"{subject} uses {tool}." for tool in tools)
        yield case(old, new, "contradict")
        yield case(old, beside, "unrelated")
    for role in ("owns", "is the owner of", "leads", "is in charge of") * 3:
        one, other = (f"the {name} project." for name in chance.sample(SERVICES, 2))
        old, new = chance.sample(_TEAMS, 2)
        yield case(f"{old} {role} {one}", f"{new} {role} {one}", "contradict")
        yield case(
            f"{old} {role} {one}", f"{chance.choice((old, new))} {role} {other}", "unrelated"
        )
    for verb in ("uses", "depends on", "relies on", "talks to", "needs") * 5:
        subject, stop = f"The {chance.choice(SERVICES)}", chance.choice(("", "."))
        old, new = (chance.choice(group) for group in chance.sample(_BACKENDS, 2))
        yield case(f"{subject} {verb} {old}{stop}", f"{subject} {verb} {new}{stop}", "unrelated")


def support_templates() -> Iterator[Row]:
    chance = random.Random(2)
    yield from _setting_cases(chance)
    yield from _source_cases(chance)
    yield from _change_cases(chance)


def support_case(claim: str, ref: str, text: str, label: str, kind: str = "file") -> Row:
    evidence = {"kind": kind, "ref": ref, "text": text}
    return {"source": _SOURCE, "claim": claim, "evidence": evidence, "label": label}


def _setting_cases(chance: random.Random) -> Iterator[Row]:
    for forms, joint in ((_SETTINGS, " "), (_PROPERTIES, "'s ")):
        for wording, key, values in forms * 3:
            service = chance.choice(SERVICES)
            true, false = chance.sample(values, 2)
            subject = "The " if joint != " " and chance.random() < 0.4 else f"The {service}{joint}"
            ref = chance.choice((f"{service}/config.py:4", f"config/{service}.toml:2", "app.ini:9"))
            key = chance.choice((key, key.upper()))
            claim = subject + wording.format(true) + chance.choice(("", "."))
            yield support_case(claim, ref, f"{key} = {true}", "supported")
            if chance.random() < 0.5 or not true.isdigit():
                yield support_case(claim, ref, f"{key} = {false}", "refuted")
            else:
                stranger = chance.choice(("font_size", "MAX_TAGS", "seed", "uid", "line_width"))
                yield support_case(claim, ref, f"{stranger} = {true}", "insufficient")


def _change_cases(chance: random.Random) -> Iterator[Row]:
    for wording, key, values in _SETTINGS * 2:
        service, other = chance.sample(SERVICES, 2)
        old, new = chance.sample(values, 2)
        claim = f"The {service} {wording.format(old)}."
        yield support_case(claim, f"{other}/config.py:4", f"{key} = {old}", "insufficient")
        if not wording.startswith("is "):
            denial = f"The {service} no longer {wording.format(old)}."
            value, label = chance.choice(((new, "supported"),) * 2 + ((old, "refuted"),))
            yield support_case(denial, f"{service}/config.py:4", f"{key} = {value}", label)
    for kind, ref, text in _REMOVALS * 3:
        gone, other = chance.sample(SERVICES, 2)
        wording = chance.choice(("The {} was removed.", "The {} no longer exists."))
        quote = ref.format(gone), text.format(gone)
        yield support_case(wording.format(gone), *quote, "supported", kind)
        yield support_case(wording.format(other), *quote, "insufficient", kind)


def _source_cases(chance: random.Random) -> Iterator[Row]:
    for _ in range(24):
        function, module = chance.choice(_FUNCTIONS), chance.choice(SERVICES)
        asked, absent, *rest = chance.sample(sorted(_PARAMETERS), 4)
        true, false = chance.sample(_PARAMETERS[asked], 2)
        defaults = [f"{asked}={true}", *(f"{n}={chance.choice(_PARAMETERS[n])}" for n in rest)]
        chance.shuffle(defaults)
        quote = f"lib/{module}.py:31", f"def {function}(source, *, {', '.join(defaults)}):"
        wording = chance.choice(
            (
                "The {0} parameter of {2} defaults to {1}.",
                "{3}.{2} uses {0}={1} by default.",
                "In {2}(), the default {0} is {1}.",
            )
        )
        yield support_case(wording.format(asked, true, function, module), *quote, "supported")
        if chance.random() < 0.7:
            yield support_case(wording.format(asked, false, function, module), *quote, "refuted")
        else:
            yield support_case(
                wording.format(absent, true, function, module), *quote, "insufficient"
            )
    for _ in range(12):
        module, (asked, other) = chance.choice(SERVICES), chance.sample(_CONSTANTS, 2)
        true, false = chance.sample(("20", "64", "100", "443", "998", "4096", "65536"), 2)
        lines = chance.sample((f"{asked} = {true}", f"{other} = {false}"), 2)
        quote = f"lib/{module}.py:12", "\n".join(lines)
        wording = chance.choice(("{2}.{0} is {1}.", "The {2} module sets {0} to {1}."))
        yield support_case(wording.format(asked, true, module), *quote, "supported")
        yield support_case(wording.format(asked, false, module), *quote, "refuted")


def config_templates() -> Iterator[Row]:
    chance = random.Random(3)

    def cases(claim: str, ref: str, right: str, wrong: str) -> Iterator[Row]:
        claim += chance.choice(("", "."))
        yield support_case(claim, ref, right, "supported")
        yield support_case(claim, ref, wrong, "refuted")

    for wording, key, values in _VALUES * 4:
        service = chance.choice(SERVICES)
        true, false = chance.sample(values.split(), 2)
        claim = wording.format(s=service, v=true)
        yield from cases(claim, *_lines(chance, service, key, true, false))
        if chance.random() < 0.4:
            stranger = chance.choice(("theme", "build_id", "owner", "page_margin"))
            ref, line, _ = _lines(chance, service, stranger, true, false)
            yield support_case(claim, ref, line, "insufficient")
    for key, on, off in _SWITCHES * 3:
        for wording, true, false in ((on, "true", "false"), (off, "false", "true")):
            service = chance.choice(SERVICES)
            yield from cases(wording.format(s=service), *_lines(chance, service, key, true, false))
    for name, file, line, versions in _BOUNDS * 4:
        true, false = chance.sample(versions.split(), 2)
        claim = chance.choice(_BOUND_WORDINGS).format(s=chance.choice(SERVICES), n=name, v=true)
        yield from cases(claim, f"{file}:7", line.format(true), line.format(false))
    for (service, stand_in), (wording, key, values) in product(_STAND_INS, _VALUES[:1] * 3):
        true, false = chance.sample(values.split(), 2)
        lines = _lines(chance, service.split()[0], f"{stand_in}_{key}", true, false)
        yield from cases(wording.format(s=service, v=true), *lines)
    yield from _near_misses(chance)


def _near_misses(chance: random.Random) -> Iterator[Row]:
    """The right line in another service's folder, and a name that is only like the claim's."""
    for wording, key, values in _VALUES[:7] * 6 + _VALUES[:1] * 12:
        service, other = chance.sample(SERVICES, 2)
        form, value = chance.choice(("py", "ini", "toml")), chance.choice(values.split())
        claim, line = wording.format(s=service, v=value), _line(form, key, value)
        yield support_case(claim, f"{other}/config.{form}:3", line, "insufficient")
    for (thing, names), form in product(_LIKE_NAMES.items(), _FORMATS[:3]):
        true, false = chance.sample(names.split(), 2)
        claim, key = f"The {thing} is named {true}.", f"{thing} name".replace(" ", "_")
        yield support_case(claim, f"config.{form}:3", _line(form, key, true), "supported")
        yield support_case(claim, f"config.{form}:3", _line(form, key, false), "refuted")


def _lines(
    chance: random.Random, service: str, key: str, true: str, false: str
) -> tuple[str, str, str]:
    """A file, and its line with each value. The service is in the key, in the path or nowhere."""
    form = chance.choice(_FORMATS)
    file = ".env" if form == "env" else f"{chance.choice(('config', 'settings'))}.{form}"
    named = chance.choice(("key", "path", "nowhere"))
    if named == "key" or key == "enabled":
        key = f"{service}_{key}"
    ref = f"{service}/{file}:3" if named == "path" else f"{file}:3"
    return ref, _line(form, key, true), _line(form, key, false)


def _line(form: str, key: str, value: str) -> str:
    switch = value in ("true", "false")
    literal = value if switch or value.replace(".", "", 1).isdigit() else f'"{value}"'
    return {
        "py": f"{key.upper()} = {value.title() if switch else literal}",
        "env": f"{key.upper()}={value}",
        "ini": f"{key} = {value}",
        "yaml": f"  {key}: {value}",
        "toml": f"{key} = {literal}",
        "json": f'  "{key}": {literal},',
    }[form]
