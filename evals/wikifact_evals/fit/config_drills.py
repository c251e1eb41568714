"""One line of a configuration file, in each common format, with the right value and a wrong one."""

import random
from collections.abc import Iterator
from itertools import product

from wikifact_evals.fit.drills import SERVICES, Case, support_case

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


def config_drills() -> Iterator[Case]:
    chance = random.Random(3)

    def cases(claim: str, ref: str, right: str, wrong: str) -> Iterator[Case]:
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


def _near_misses(chance: random.Random) -> Iterator[Case]:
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
