import hashlib
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.domain.inputs import Submission
from wikifact.domain.masks import Masked
from wikifact.safety.secrets import mask, masked_and_listed
from wikifact_cli.checkout.quotes import Pattern
from wikifact_cli.checkout.text import Text

COMMIT = hashlib.sha1(b"a commit").hexdigest()
DIGEST = hashlib.sha256(b"an image").hexdigest()
UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def edge(word):
    return f"-----{word} RSA PRIVATE" + " KEY-----"


TOKENS = {
    "anthropic": "sk-" + "ant-api03-" + noise(40) + "_-" + noise(53),
    "anthropic, made up": "sk-" + "ant-" + "a" * 24,
    "openai": "sk-" + "proj-" + noise(120),
    "openai, old": "sk-" + noise(48),
    "github": "ghp" + "_" + noise(36),
    "github, too short": "ghp" + "_" + noise(30),
    "github, too long": "ghs" + "_" + noise(44),
    "github, fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "glpat" + "-" + noise(20),
    "slack": "xoxb" + "-1234567890-1234567890-" + noise(24),
    "slack hook": "https://hooks.slack" + ".com/services/T0000/B0000/" + noise(24),
    "stripe": "sk_" + "live_" + noise(99),
    "aws": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "google": "AIza" + noise(35),
    "hugging face": "hf" + "_" + noise(34),
    "npm": "npm" + "_" + noise(36),
    "pypi": "pypi" + "-AgEIcHlwaS5vcmc" + noise(90),
    "sendgrid": "SG" + "." + noise(22) + "." + noise(43),
    "telegram": "123456789" + ":" + noise(35),
    "jwt": "eyJ" + noise(30) + ".eyJ" + noise(50) + "." + noise(43),
}


@pytest.mark.parametrize("provider", TOKENS)
@pytest.mark.parametrize("frame", ["{}", "Deploy with {}.", 'x = ["{}"]', "a\\n{} b", "用{}登录"])
def test_a_token_is_masked_whole_wherever_it_stands(provider, frame):
    assert mask(frame.format(TOKENS[provider])) == frame.format("[secret]")


@pytest.mark.parametrize(
    "frame",
    [
        "DB_PASSWORD=@@",
        "export API_TOKEN='@@'",
        "ENV SECRET_KEY @@",
        "  password: @@  # rotate",
        "password: |\n  @@\nuser: app",
        "- name: DB_PASSWORD\n  value: @@",
        '{"clientSecret": "@@", "id": 4}',
        '{\\"password\\": \\"@@\\"}',
        'api_key: str = "@@"',
        'token := "@@"',
        'connect(user="app", password="@@")',
        'config["secret"] = "@@"',
        'os.environ.get("DB_PASSWORD", "@@")',
        'user.setPassword("@@")',
        "<password>@@</password>",
        "GET /v1/items?api_key=@@&page=2",
        "Server=db;Pwd=@@;Timeout=30",
        "postgres://app:@@" + "@db.example.com:5432/shop",
        "redis://:@@" + "@cache:6379/0",
        "Authorization: Bearer @@",
        "curl -H 'X-Api-Key: @@' localhost",
        "Set-Cookie: sid=@@; Path=/; Max-Age=3600",
        "psql --password @@ --host db",
        "tool --token=@@",
        "curl -u admin:@@ localhost",
        "mysql -u root -p@@ shop",
        "requirepass @@",
        "CREATE ROLE app PASSWORD '@@';",
        "The admin password is @@.",
        "The password for the staging database is `@@`.",
        "The API key was changed to @@ on Monday.",
        "Log in with password @@, then wait.",
        "Пароль от базы: @@",
        "STRIPE_KEY=@@",
        "DB_PASSWORD_RO=@@",
        "API_KEYS=@@",
        "api_key: &shared @@",
        "API_KEY,@@",
        "TOKEN_GITLAB=@@",
        "SECRET_KEY_FALLBACK=@@",
        "    client-key-data: @@",
        'API_KEYS = [\n    "@@",\n]',
        "tokens:\n  - @@\nport: 1",
        "| DB_PASSWORD | @@ | staging |",
        "| User | Password |\r\n|---|---|\r\n| app | `@@` |",
        "app:@@" + "@tcp(db:3306)/prod",
        "db.internal:5432:shop:app:@@",
        "machine example.com login ci password @@",
        "Use @@ as the root password.",
    ],
)
@pytest.mark.parametrize("value", ["hunter2x9", noise(32), COMMIT, UUID])
def test_a_value_that_is_called_a_secret_is_masked(frame, value):
    assert mask(frame.replace("@@", value, 1)) == frame.replace("@@", "[secret]", 1)


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("POSTGRES_PASSWORD={}", "mysecretpassword"),
        ("POSTGRES_PASSWORD: {}", "postgres"),
        ("password: {}", "supersecret"),
        ("DB_PASSWORD={}", "aB3(x9$kk"),
        ("The default password is {}.", "changeme"),
        ("host=db password={} user=app", "swordfish"),
        ('password = "{}"', "correct horse battery staple"),
        ("login --password {}", "swordfish"),
        ("The door password is {}.", "482913"),
        ("The root password is {} for now.", "Tr0ub4dor&3"),
        ("amqp://app:{}@broker/", "p@ss!w0rd"),
        ("amqp://app:{}@broker/", "pa/ss#word"),
        ("https://{}@git.example.com/a.git", COMMIT),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("The AWS user app has {}", noise(20) + "/" + noise(19)),
    ],
)
def test_plain_and_awkward_values_are_masked_where_the_setting_is_clear(frame, value):
    assert mask(frame.format(value)) == frame.format("[secret]")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\n    ", " "])
def test_a_private_key_is_masked_line_by_line(newline):
    lines = [edge("BEGIN"), noise(64), noise(63) + "+", "Ab3=", edge("END"), COMMIT]
    expected = [edge("BEGIN"), *["[secret]"] * 3, edge("END"), COMMIT]
    assert mask(newline.join(lines)) == newline.join(expected)


def test_a_key_is_masked_when_the_quote_holds_only_one_end_of_it():
    assert mask(f"{edge('BEGIN')}\n{noise(64)}") == f"{edge('BEGIN')}\n[secret]"
    assert mask(f"{noise(64)}\n{edge('END')}") == f"[secret]\n{edge('END')}"


@pytest.mark.parametrize(
    "text",
    [
        f"The token bug was fixed in {COMMIT}.",
        f"The AWS image is app@sha256:{DIGEST}, built from {COMMIT}.",
        f"The tenant id is {UUID}.",
        f"cache_key = '{DIGEST}'",
        f"A key file starts with {edge('BEGIN')} and ends with {edge('END')}.",
        "max_tokens = 4096",
        "token_ttl: 900",
        "PASSWORD_MIN_LENGTH = 12",
        'password = os.environ["DB_PASSWORD"]',
        "token: str | None = None",
        "password: SecretStr",
        "connect(password=password, token=settings.api_token)",
        "const apiKey = process.env.API_KEY;",
        "DB_PASSWORD=${DB_PASSWORD}",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=<your-key>",
        "private_key: /etc/ssl/private/shop2024.pem",
        "secretName: shop-tls-2024",
        'eos_token = "</s>"',
        '{"password": "Enter your password"}',
        "--- PASS: TestRetry500s (0.01s)",
        "Authorization: Bearer $TOKEN",
        "postgres://app:${PASSWORD}@db/shop",
        "http://localhost:8080/@scope/pkg",
        "ssh://git@example.com:22/shop.git",
        "hf_hub_download reads npm_config_registry_override",
        "The token is stored in localStorage.",
        "The API uses Bearer authentication.",
        "The password is hashed with argon2id.",
        "The password is required.",
        "The token is HMAC-SHA256 signed.",
        "RESET_PASSWORD=enabled",
        "The secret is base64-encoded.",
        "The signing key is 4096 bits long.",
        "The lifetime of the access token is 3600s.",
        "The password is `DB_PASSWORD`.",
        "The --password flag is deprecated.",
        "The primary key is order_id2.",
        "auth: scram-sha-256",
        "The reward token is ERC-20",
        "The TLS secret is my-tls-2024.",
        "TLS_SECRET=my-tls-2024",
        'password = request.form["password"]',
        "    self.password = raw",
        "SECRET_KEY = None",
        'key = "name"',
        'rows.sort(sort_key="created_at")',
        "objects.get(session_key=session_key).delete()",
        "| DB_PASSWORD | string | Signs in to the database |",
        "src/app.py:1204:12:error:undefined",
        "password reset",
        "from .oauth2 import OAuth2PasswordForm as OAuth2PasswordForm",
        '_HEX_PAT = "[0-9A-Fa-f]{1,4}"',
        f"DB_PASSWORD is read since {COMMIT}.",
        "PQchangePassword.argtypes = [PGconn_ptr, c_char_p]",
    ],
)
def test_text_that_only_speaks_of_secrets_is_left_alone(text):
    assert mask(text) == text


def submitted(claim, text, ref=".env:1"):
    evidence = [{"kind": "file", "ref": ref, "text": text}]
    return masked_and_listed(Submission(claim=claim, evidence=evidence))


@pytest.mark.parametrize("value", ["swordfish", "Tr0ub4dor&3", noise(32), noise(300), UUID])
def test_a_secret_that_one_field_names_is_masked_in_the_others(value):
    safe, listed = submitted(f"Sign in with {value}, then wait.", f"DB_PASSWORD={value}")
    assert safe.claim == "Sign in with [secret], then wait."
    assert listed == [Masked(field=f, key="DB_PASSWORD") for f in ("claim", "evidence.0.text")]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("postgres", "POSTGRES_PASSWORD: postgres"),
        ("shopdb", "POSTGRES_USER: shopdb\nPOSTGRES_PASSWORD: shopdb"),
    ],
)
def test_a_word_that_is_more_than_a_password_stays_in_the_claim(word, text):
    safe, _ = submitted(f"The user is {word}.", text)
    assert safe.claim == f"The user is {word}."
    assert safe.evidence[0].text.endswith("PASSWORD: [secret]")


def test_a_path_is_kept_though_the_password_is_a_word_of_it():
    safe, _ = submitted("It has a password.", "password: billing", "billing/app.yaml:3")
    assert safe.evidence[0].ref == "billing/app.yaml:3"


@pytest.mark.parametrize(
    "line",
    [
        "STRIPE_KEY={}",
        "| DB_PASSWORD | `{}` | prod |",
        "app:{}@tcp(db:3306)/prod",
        "db:5432:shop:app:{}",
        'API_KEYS = ["{}"]',
        "mysql -u root -p{} shop",
    ],
)
@pytest.mark.parametrize("value", ["Tr0ub4dor!3", noise(32), UUID])
def test_a_masked_quote_is_still_found_in_its_file(line, value):
    quote = mask(line.format(value))
    assert value not in quote
    matches = Pattern(quote).find(Text(f"first\n{line.format(value)}\nlast\n", "notes.txt"))
    assert [match.first for match in matches if not match.flaw] == [1]


@pytest.mark.parametrize(
    "unit",
    [
        "| token ",
        "a:1234:",
        "key:\n- ",
        "a",
        "sk-",
        "eyJ",
        "://a:",
        "token ",
        'token="',
        "token=(",
        "curl ",
        "1",
        "cookie: a",
    ],
)
def test_a_secret_is_still_found_after_a_long_repetitive_text(unit):
    text = unit * (50_000 // len(unit)) + "\n" + TOKENS["github"]
    assert mask(text).endswith("\n[secret]")


FRAGMENTS = [
    *[*TOKENS.values(), edge("BEGIN"), edge("END"), "[secret]", "hunter2x9", noise(40)],
    *["password", "API_KEY", "--token", " is ", "Bearer ", "Cookie: ", "x://u:", "value: "],
    *["|", "|---|\n", "@tcp(", "h:5432:d:u:", "swordfish", "[", "- ", "secret"],
    *"=:@\"'\\ \n\r;&.",
]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3)).map("".join))
def test_masking_is_idempotent_and_keeps_the_lines(text):
    masked = mask(text)
    assert mask(masked) == masked
    assert masked.count("\n") == text.count("\n")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "frame",
    [
        "password: |\n  {}\n  {}\nuser: app",
        "db:\n  api_key: >-\n    {}\n    {}\n  user: app",
        'PASSWORD="{}\n{}"\nUSER=app',
        'PASSWORD = """{}\n{}"""\nuser = "app"',
        'PASSWORD = """\n{}\n{}\n"""\nuser = "app"',
        "<password>\n  {}\n  {}\n</password>\n<user>app</user>",
        'SECRET_KEY = (\n    "{}"\n    "{}"\n)\nuser = "app"',
        "password={}\\\n   {}\nuser=app",
    ],
)
def test_a_secret_that_runs_over_lines_is_masked_on_each(frame, line_end):
    frame = frame.replace("\n", line_end)
    assert mask(frame.format(noise(14), noise(15))) == frame.format("[secret]", "[secret]")


@pytest.mark.parametrize(
    "text",
    [
        'prompt = "password: "\nname = "guest"',
        "<password>\n  ${DB_PASSWORD}\n</password>",
        'token = """\nThe next word of the input.\n"""',
    ],
)
def test_lines_after_a_name_are_no_secret_by_themselves(text):
    assert mask(text) == text
