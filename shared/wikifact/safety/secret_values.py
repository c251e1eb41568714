"""What a value looks like: a secret, or something that merely stands where one could."""

import re

MASK = "[secret]"
Span = tuple[int, int]

# No pattern needs more of a value to judge it, and the bound keeps them all cheap.
_SAMPLE = 200

_REFERENCE = re.compile(
    r"""\[secret\] | \$[({] | \{\{ | \{[\w.\[\]'"()!:]*\} | <[^<>]*>$ | <[\w-]+$ | \[[A-Za-z_ ]*\]+$
    | \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\d|env:\w+)$ | %[\w(]+[%)] | %s$ | \#\{
    | [\W_]*$ | [xX.*]+$ | [\w-]{0,12}(?:\.\.\.|…|\*\*\*)
    | (?i:your[-_ ]|arn:|vault:|ENC\[|sha\d+:) | [a-z][a-z0-9+]*:// | ![A-Za-z]+$
    | (?i:none|null|nil|undefined|true|false|yes|no|on|off|redacted|todo|n/a)$
    | [A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+$""",
    re.VERBOSE,
)
_PATH = re.compile(
    r"""(?:~|\.{0,2})/[\w./-]*$ | [A-Z]:\\ | [a-z0-9_.-]+(?:/[a-z0-9_.-]+)+$
    | [\w./-]*\.(?:pem|key|json|ya?ml|txt|env|toml|p12|py|[jt]s|go|md|conf|ini)(?::\d+)?$""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"""[*&@:]{0,2}[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*!?[(\[<]
    | [A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_][A-Za-z_]*\d?)+[!?]?$ | [(\[{]""",
    re.VERBOSE,
)
_TECHNICAL = re.compile(
    r"""(?:(?:base|(?:hmac-)?sha|md|utf|aes|rsa|[hrep]s|argon|pbkdf|oauth|u?int|uuid|ed|x|v|pkcs)
        -?v?\d{1,5}(?:id|i|d)?
      | \d+(?:[.-]\d+)*-?(?:[smhdk]|ms|min|[kmg]i?b|(?:bit|byte|char|character|digit|second|minute
        |hour|day)s?)
      | enabled | disabled
      | \d+(?:[-.:]\d+)+)(?:[-_/][a-z]+\d{0,3})*$""",
    re.VERBOSE | re.IGNORECASE,
)
_MIXED = re.compile(r"[^\W\d_][-_]?\d{2}|[^\W\d_]\d[^\W_]|\d[^\W\d_]+\d|[^\W\d_]{5}\d$|\d{3}[a-z]")
_SYMBOLS = re.compile(r"\w[!@#$%^&*+]+\w|\d[!@#$%^&*]|[!@#$%^&*]\d")
_SWITCH = re.compile(r"(?=[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z])")


def stands_for_a_secret(value: str) -> bool:
    """A variable, a placeholder, a path or a switch: it says where the secret is, not what."""
    value = value[:_SAMPLE]
    return bool(_REFERENCE.match(value) or (_PATH.match(value) and not is_random(value)))


def is_code(value: str) -> bool:
    value = value[:_SAMPLE]
    return bool(_CODE.match(value)) and not _SYMBOLS.search(value) and not is_random(value)


def is_technical(value: str) -> bool:
    """The name of an algorithm or a format, a size, a duration or a date."""
    return bool(_TECHNICAL.match(value[:_SAMPLE]))


def is_unlike_a_word(value: str) -> bool:
    """Letters mixed with digits or symbols, other than terms such as sha256 and 15min."""
    value = value[:_SAMPLE]
    if len(value) < 6 or " " in value or _TECHNICAL.match(value):
        return False
    return bool(_MIXED.search(value) or _SYMBOLS.search(value)) or is_random(value)


def is_random(value: str) -> bool:
    """It switches between small letters, capitals and digits more often than names do."""
    value = value[:_SAMPLE]
    return len(value) >= 16 and len(_SWITCH.findall(value)) * 4 > len(value)
