"""What a value looks like: a provider's token, a secret, or what stands where one could."""

import re
from collections.abc import Iterator
from enum import Flag, auto

from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.discord import DiscordBotTokenDetector
from detect_secrets.plugins.github_token import GitHubTokenDetector
from detect_secrets.plugins.gitlab_token import GitLabTokenDetector
from detect_secrets.plugins.mailchimp import MailchimpDetector
from detect_secrets.plugins.pypi_token import PypiTokenDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.stripe import StripeDetector
from detect_secrets.plugins.telegram_token import TelegramBotTokenDetector

from wikifact.domain.masks import MASK
from wikifact.safety.secret_names import has_a_head, parts_of, word_set

Span = tuple[int, int]


# No pattern needs more of a value to judge it, and the bound keeps them all cheap.
_SAMPLE = 200
RANDOM_CHARS = 16
# They are passwords where one is stated, and ordinary words everywhere else.
WELL_KNOWN = word_set("admin changeit changeme example guest letmein mysql postgres qwerty root")

_REFERENCE = re.compile(
    r"""\[secret\] | \$[({] | \{\{ | \{% | \{[\w.\[\]'"()!:]*\} | <[^<>]*>$ | <[\w-]+$
    | [a-z_:./-]+(?:%[sd](?![A-Za-z0-9])|\$?\{[\w.]*\}|<[a-z_]+>)
    | \[[A-Za-z_ ]*\]+$ | \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d|env:\w+)$
    | \(\?[:<=!P] | \[\^?\w-\w | (?i:abcdefghijklm)
    | PASSWORD$ | %\(\w+\) | %\w+%$ | %[srdv](?![A-Za-z0-9]) | \#\{ | --[a-z-]+$ | -[a-zA-Z]$
    | [\W_]*$ | [xX.*]+$ | [\w-]{0,12}(?:\.\.\.|…|\*\*\*|[xX]{6,}$)
    | (?i:your[-_ ]|arn:|vault:|ENC\[|sha\d+:) | [a-z][a-z0-9+]*:// | ![A-Za-z]+$
    | (?i:none|null|nil|undefined|true|false|yes|no|on|off|redacted|todo|n/a)$
    | [a-z][\w.+-]+@[a-z0-9.-]+\.(?:com|org|net|io|dev)$ | [A-Z][a-z]+<[A-Z]\w*>$
    | [A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+$""",
    re.VERBOSE,
)
_PATH = re.compile(
    r"""(?:~|\.{0,2})/[\w./-]*$ | [A-Z]:\\ | [a-z0-9_.-]+(?:/[a-z0-9_.-]+)+$
    | [\w./-]*\.(?:pem|key|crt|json|ya?ml|txt|env|toml|p12|py|[jt]s|go|md|conf|ini|html)(?::\d+)?$
    """,
    re.VERBOSE,
)
_CODE = re.compile(
    r"""[*&@:!~]{0,2}(?P<name>[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+)
    (?:!?(?P<opens>[(\[<]|[)\]]+[.\[(,])|[!?]?$) | [(\[{]""",
    re.VERBOSE,
)
_KEYWORD_ARGUMENT = re.compile(r"[a-z_]+=[A-Za-z][a-z_.]*")
_ALGORITHM = r"""(?:base|sha|md|utf|aes|rsa|[hrep]s|argon|pbkdf|oauth|u?int|uuid|ed|x|v|pkcs|tls
    |ipv|float|https?|ecdsa|chacha|poly|blake)-?v?\d{1,5}(?:id|[idbs]|mb4)?"""
_TECHNICAL = re.compile(
    rf"""(?:[a-z]{{2,6}}[-_])?{_ALGORITHM}(?:[-_/.](?:[a-z]+\d{{0,4}}|\d{{1,3}}))*(?:key)?$
    | \d{{1,6}}(?:[.-]\d+)*-?(?:[smhdk]|ms|min|[kmg]i?b|(?:bit|byte|char|character|digit|second
        |minute|hour|day)s?)(?:-[a-z]+)*$
    | \d{{1,4}}(?:[-.:T]\d{{1,4}})+Z?$ | -?\d{{1,3}}$ | 0x[0-9a-f]{{1,8}}$ | \*+[a-z]+\*+$
    | (?:str|string|bytes|int|integer|number|bool|boolean|text|any|object|varchar|optional|required
        |enabled|disabled|hidden|empty|unset|[bs]crypt|await|new|not|lambda)$""",
    re.VERBOSE | re.IGNORECASE,
)
_DIGEST = re.compile(r"(?:0x)?(?:[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.I)
_SWITCH = re.compile(r"(?=[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z])")
_LONG_RUN = re.compile(r"[A-Za-z0-9+]{16,}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}=*")
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{7}|\d[a-z]+\d+[a-z]+\d", re.IGNORECASE)
_SYMBOL = re.compile(r"[^\w.:/,'’ -]")
_JOINT = re.compile(r"[-_.:/,'’]+")
_SPOKEN = re.compile(
    r"""(?:[A-Z]?[a-z]{2,}|[A-Z]{2,4}[a-z]{4,}|[A-Z]{2,})
    (?:[A-Z][a-z]{2,}|(?<=[a-z]{3})[A-Z][a-z]|[A-Z]{2,4}(?![a-z]))*+""",
    re.VERBOSE,
)
_TAG = re.compile(r"\d+|[A-Za-z]{1,3}\d{1,2}[a-z]?|[a-z]+\d|\d[A-Za-z]{1,2}")
_NUMBERED_NAME = re.compile(r"(?:[A-Z]{1,2}[a-z]{3,}|[A-Z])\d(?:[A-Z][a-z]{3,})+|[A-Z]{2,4}\d{1,4}")

# Its other detectors take quadratic time, match ordinary names, or find only a key's first line.
_DETECTORS = (
    DiscordBotTokenDetector,
    GitHubTokenDetector,
    GitLabTokenDetector,
    MailchimpDetector,
    PypiTokenDetector,
    SendGridDetector,
    SlackDetector,
    SquareOAuthDetector,
    StripeDetector,
    TelegramBotTokenDetector,
)
_SHAPES = (
    AWSKeyDetector.denylist[0].pattern,
    *(pattern.pattern for detector in _DETECTORS for pattern in detector().denylist),
    # Lengths are loose, because providers change them and a token cut short still leaks.
    r"(?:AKIA|ASIA)(?:[A-Z0-9]{14}|(?=[A-Z]{0,11}\d)[A-Z0-9]{12})",
    r"(?:gh[pousr]_|[sr]k_(?:live|test)_|whsec_|shp(?:at|ss|ca)_|do[opr]_v1_)[A-Za-z0-9]{12}",
    r"(?:github_pat_|glpat-|sk-ant-[a-z]{3,5}\d\d-|xox[a-z]-|xapp-\d-|GOCSPX-)[\w-]{12}",
    r"(?:AIza|pypi-Ag|AGE-SECRET-KEY-1|ATATT3|AKCp)[\w-]{20}",
    r"(?:ya29|hv[sb])\.[\w-]{20}",
    r"(?:hf_|npm_|gsk_|r8_|xai-|pplx-|lin_api_|ntn_|sbp_|glsa_|sk[-_])[A-Za-z0-9]{20}",
    r"sk-(?:ant|proj|svcacct|admin|or|live|test)-(?=[\w-]{0,40}[A-Z0-9]|[a-z]{16})[\w-]{12}",
    r"(?:SK|dapi|wikifact_)[0-9a-f]{32}",
    r"(?<![-_])eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]++)*+",
    r"(?<=/api/webhooks/)\d{8,}+/[\w-]{20}",
)
_TOKEN = re.compile(
    rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%3D)|(?<=/bot))(?:{'|'.join(_SHAPES)})[\w-]*+", re.ASCII
)
_LONG_WORD = re.compile(r"(?<!\S)\S{16,}")
_AWS = re.compile("AKIA|ASIA|AWS|aws")
_AWS_SECRET = re.compile(r"(?<![\w/+-])[A-Za-z0-9/+]{40}(?![\w/+=-])")
_KEY_EDGE = re.compile(
    r"(?:(BEGIN)|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?|(Private-Lines:)|Private-MAC:"
)
_KEY_RUN = re.compile(r"\\[nr]|(\[secret\]|[A-Za-z0-9+/]++=*+)")


class Shape(Flag):
    # A variable, a placeholder, a path, a type, an algorithm or a size.
    NONE = 0
    # db_password, X-Api-Key, "Enter your password"
    NAME = auto()
    # correct horse battery staple
    PHRASE = auto()
    # read-only, user_input, userInput
    WORDS = auto()
    # swordfish
    WORD = auto()
    # 482913
    NUMBER = auto()
    # my-tls-2024, ERC-20
    LABEL = auto()
    # hunter2x9, Tr0ub4dor&3
    MIXED = auto()
    # Hexadecimal, or a UUID. Commits and ids look the same.
    DIGEST = auto()
    RANDOM = auto()


def shape_of(value: str) -> Shape:
    value = value[:_SAMPLE]
    if stands_for_a_secret(value) or _TECHNICAL.match(value):
        return Shape.NONE
    if _DIGEST.fullmatch(value):
        return Shape.DIGEST
    if " " in value:
        is_text = has_a_head(value) or value != value.strip() or not value[-1].isalnum()
        return Shape.NAME if is_text else Shape.PHRASE
    if _is_a_long_name(value):
        return Shape.NAME
    if is_random(value):
        return Shape.RANDOM
    if value.isdigit():
        return Shape.NUMBER if len(value) < 10 else Shape.MIXED
    pieces = [piece for piece in _JOINT.split(value) if piece]
    if all(map(_is_spoken, pieces)):
        if value[0] == "_" or (has_a_head(value) and not (value.islower() and "-" in value)):
            return Shape.NAME
        if len(pieces) > 3 and "_" not in value:
            return Shape.LABEL
        return Shape.WORDS if len(parts_of(value)) > 1 else Shape.WORD
    if (
        value.isidentifier()
        and has_a_head(value)
        and _is_spoken(value[:-1].replace("_", ""))
        and value.islower()
    ):
        return Shape.NAME
    if len(pieces) > 1 and all(_is_spoken(piece) or _TAG.fullmatch(piece) for piece in pieces):
        return Shape.LABEL
    if _NUMBERED_NAME.fullmatch(value):
        return Shape.LABEL
    return Shape.MIXED if len(value) >= 6 and value.isascii() else Shape.WORD


def stands_for_a_secret(value: str) -> bool:
    """A variable, a placeholder, a path or a switch: it says where the secret is, not what."""
    value = value[:_SAMPLE]
    return bool(_REFERENCE.match(value) or (_PATH.match(value) and not is_random(value)))


def is_code(value: str) -> bool:
    """A call, an index or an attribute. A generated password can have brackets and dots too."""
    if _KEYWORD_ARGUMENT.fullmatch(value[:_SAMPLE]):
        return True
    if not (code := _CODE.match(value[:_SAMPLE])):
        return False
    if not (name := code["name"]):
        return not is_random(value)
    if not code["opens"] and value.isidentifier():
        return False
    pieces = re.findall(r"[A-Za-z0-9]+", name)
    if code["opens"] == "(" and value[code.end() :][:1] in ("", ")"):
        return not is_random(name)
    is_named = all(_is_spoken(re.sub(r"\d{1,3}", "", piece, count=1)) for piece in pieces)
    is_reached = bool(code["opens"]) or bool(re.search(r"\.|::|->|^[*&@:!$]", value))
    return is_named and is_reached and not re.search(r"\w[!@#$^]+\w|\.[a-z]+\d{3}", value)


def is_random(value: str) -> bool:
    """It switches between small letters, capitals and digits more often than names do."""
    value = value[:_SAMPLE]
    if len(value) < RANDOM_CHARS:
        return False
    switches = len(_SWITCH.findall(value))
    if switches * 4 > len(value) or any(map(_UNSPEAKABLE.search, _LONG_RUN.findall(value))):
        return True
    # By chance a key may switch less often. It still cannot be read as words.
    is_one_run = bool(_BASE64.fullmatch(value)) and switches * 7 > len(value)
    return is_one_run and not all(map(_is_spoken, re.split(r"[\d/]+", value)))


def _is_a_long_name(value: str) -> bool:
    """As OAuth2TokenHandler and caching_sha2_password are, whose one digit makes no secret."""
    parts = parts_of(value)
    is_worded = len(parts) > 2 and sum(len(part) > 3 for part in parts) * 2 > len(parts)
    is_numbered_once = sum(map(str.isdigit, value)) == 1 and not value[-1].isdigit()
    return is_worded and is_numbered_once and value.isidentifier() and has_a_head(value)


def _is_spoken(piece: str) -> bool:
    if _SYMBOL.search(piece):
        return False
    return len(piece) < 2 or bool(_SPOKEN.fullmatch(piece)) or (piece.isalpha() and piece > "\x7f")


def shaped_secrets(text: str) -> Iterator[tuple[Span, str]]:
    """Each with a word for what it is."""
    for word in _LONG_WORD.finditer(text):
        for token in _TOKEN.finditer(text, *word.span()):
            yield token.span(), "token"
    if _AWS.search(text):
        for key in _AWS_SECRET.finditer(text):
            if is_random(key[0]) and not key[0].islower() and not key[0].isupper():
                yield key.span(), "AWS key"
    if "PRIVATE KEY" in text or "Private-Lines:" in text:
        yield from ((line, "private key") for line in _private_keys(text))


def _private_keys(text: str) -> Iterator[Span]:
    """The lines of each key. A quote may begin or end in the middle of one."""
    start, inside = 0, False
    for edge in _KEY_EDGE.finditer(text):
        opens = bool(edge[1] or edge[2])
        if inside or not opens:
            yield from _key_lines(text, start, edge.start(), inside and not opens)
        start, inside = edge.end(), opens
    if inside:
        yield from _key_lines(text, start, len(text), closed=False)


def _key_lines(text: str, start: int, end: int, closed: bool) -> Iterator[Span]:
    runs = [run for run in _KEY_RUN.finditer(text, start, end) if run[1]]
    after_key_line = False
    for run in runs:
        line = run[0]
        is_key_line = len(line) >= 16 and (closed or not (line.islower() or line.istitle()))
        is_short_tail = closed and run is runs[-1] and (after_key_line or line.startswith("MII"))
        if is_key_line or is_short_tail or (line.endswith("=") and after_key_line):
            yield run.span()
        after_key_line = after_key_line or is_key_line or line == MASK
