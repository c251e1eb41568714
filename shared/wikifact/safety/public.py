"""The rules for a wiki that is marked public. A message gives kind and place, never the match.

A phrase is hashed as its letters and digits alone: `Blue Heron`, `blue-heron` and `BlueHeron` are
one entry. It matches only from the start of a word to the end of one.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from itertools import islice

import regex

from wikifact.errors import InvalidInput
from wikifact.safety.secrets import secrets_in

_PRIVATE = [
    ip_network(network)
    for network in (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16"),
        *("fc00::/7", "fe80::/10"),
    )
]
_EMAIL = re.compile(r"(?<![\w.+%-])([\w.+%-]{1,64}+)@((?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24})\b")
_NO_MAILBOX = re.compile(
    r"(?i)(^|\.)example\.(com|org|net)$"
    r"|\.(example|test|invalid|localhost|png|jpe?g|gif|svg|webp|service|socket|timer)$"
)
_PHONE = re.compile(
    r"(?<![\w.+/:=-])(?:\+[1-9](?:[ .-]?\(?\d\)?){7,14}"
    r"|(?:1[ -])?\([2-9]\d\d\) ?\d{3}[ .-]\d{4}|(?:1-)?[2-9]\d\d([.-])\d{3}\1\d{4})(?!\w|[.-]\d)"
    r"|(?i:\b(?:phone|tel|mobile|whatsapp|fax)\b(?: number)?(?: is|[.:=])? ?)"
    r"\(?\d(?:[ ()-]{0,2}\d){6,14}"
)
_ACCOUNT = re.compile(
    r"(?<=:)\d{12}(?=:[a-z])|\b\d{12}(?=\.dkr\.ecr\.)|(?<=amazonaws\.com/)\d{12}\b"
    r"|\b(?:acct|cus)_(?=[A-Za-z]{0,30}\d)[A-Za-z0-9]{12,40}\b"
    r"|(?<=/subscriptions/)[0-9a-fA-F-]{36}"
    r"|(?i:(?<![a-z])(?:account|subscription|tenant|customer|org(?:ani[sz]ation)?|chat)"
    r"(?:[ _-]?(?:id|number|no\.?))(?: is)?|\baccount(?: is)?)[\s\"'`*:=#]{1,6}"
    r"(?P<value>(?=(?:[A-Za-z-]{0,32}\d){5})(?!\d{4}-\d\d-\d\d\b)[A-Za-z0-9-]{6,64})"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_HOME = re.compile(
    r"(?:(?:(?<![\w.~}>-])|(?<=/mnt/[a-z])|(?<=/var))/(?:home|Users)/"
    r"|(?i:\b[a-z]:[\\/]{1,2}users[\\/]{1,2}))(\w(?:[\w.-]{0,62}\w)?)"
)
# Stand-ins, and accounts that are the same on every machine.
_NOBODY = re.compile(
    r"(?i)(your?|my)?[_-]?(user)?[_-]?(name)?|me|example|shared|public|default|runner|node|app"
    r"|ubuntu|vscode|linuxbrew|\w+\.(html?|php|[jt]sx?)"
)
_HOST = re.compile(
    r"(?i)(?<![\w.-])(?:[a-z0-9][a-z0-9-]{0,62}+\.){1,10}?"
    r"(?:internal|local|localdomain|lan|corp|intranet|home\.arpa|ts\.net)(?![\w(-]|\.\w)"
)
# The same everywhere, or the name of a file or of something in code.
_NO_HOST = re.compile(
    r"(?i)(host|gateway)\.(docker|containers)\.internal|(svc\.)?cluster\.local|localhost\.\w+"
    r"|(threading|self|this|env|settings|config|rc|example|storage)\.\w+|(com|org|java|jdk)\..*"
)
_IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)(/\d\d?)?")
_IPV6 = re.compile(r"(?i)(?<![\w:])f[cde][0-9a-f]{2}(?::[0-9a-f]{0,4}){2,7}(?![\w:])(/\d{1,3})?")
_VERSION = re.compile(r"(?i)(version|release|build)[ :=\"']{1,4}$|[=~<>]=$")

PHRASE_WORDS = 8
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\p{M}*|\p{N}+|\p{Lu}[\p{Lu}\p{M}]*(?!\p{Ll})"
    r"|\p{Lu}?[[\p{L}\p{M}]--[\p{Lu}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+",
    regex.V1,
)

_SHOWN = 10
_HIDDEN = "****"


def _is_mailbox(found: re.Match[str]) -> bool:
    """`git@host:path` is a remote."""
    nobody = found[1].lower() in ("git", "noreply", "no-reply")
    return not (nobody or _NO_MAILBOX.search(found[2]))


def _is_iban(found: re.Match[str]) -> bool:
    text = found[0].replace(" ", "")
    return len(text) >= 15 and int("".join(str(int(c, 36)) for c in text[4:] + text[:4])) % 97 == 1


def _is_private(found: re.Match[str]) -> bool:
    """A whole reserved range, such as 10.0.0.0/8, tells nothing."""
    if _VERSION.search(found.string[max(found.start() - 12, 0) : found.start()]):
        return False
    try:
        address = ip_address(found[0].partition("/")[0])
    except ValueError:
        return False
    return any(address in network and found[0].lower() != str(network) for network in _PRIVATE)


_SHAPES: list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], object]]] = [
    ("an email address", _EMAIL, _is_mailbox),
    ("a phone number", _PHONE, lambda found: not re.fullmatch(r"\+\d+\.\d+", found[0])),
    ("an account id", _ACCOUNT, lambda found: "123456789012" not in found[0]),
    ("an account id", _IBAN, _is_iban),
    ("a home folder", _HOME, lambda found: not _NOBODY.fullmatch(found[1])),
    ("a private host", _HOST, lambda found: not _NO_HOST.fullmatch(found[0])),
    ("a private address", _IPV4, _is_private),
    ("a private address", _IPV6, _is_private),
]


def private_shapes(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each."""
    for kind, pattern, holds in _SHAPES:
        for found in pattern.finditer(text):
            if holds(found):
                start, end = found.span("value" if found.groupdict().get("value") else 0)
                yield start, end, kind


def phrase_hash(salt: str, phrase: str) -> str:
    words = _WORD.findall(phrase)
    if not 1 <= len(words) <= PHRASE_WORDS:
        raise ValueError(f"must have 1 to {PHRASE_WORDS} words")
    return hashlib.sha256(salt.encode() + b"".join(map(_folded, words))).hexdigest()


def denied_spans(text: str, salt: str, denied: Collection[str]) -> Iterator[tuple[int, int]]:
    words = [(_folded(found[0]), *found.span()) for found in _WORD.finditer(text)]
    salted = hashlib.sha256(salt.encode())
    for first, (_, start, _) in enumerate(words):
        digest = salted.copy()
        for letters, _, end in words[first : first + PHRASE_WORDS]:
            digest.update(letters)
            if digest.hexdigest() in denied:
                yield start, end
                break


def _folded(word: str) -> bytes:
    if word.isascii():
        return word.lower().encode()
    return unicodedata.normalize("NFKC", word).casefold().encode()


@dataclass(frozen=True)
class Rules:
    public: bool = False
    salt: str = ""
    # Each is `phrase_hash(salt, phrase)`.
    denied: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Finding:
    kind: str
    start: int
    line: int
    column: int
    match: str = field(repr=False)

    @property
    def masked(self) -> str:
        hint = len(self.match) > 6 and self.kind not in ("a secret", "a denied phrase")
        return self.match[0] * hint + _HIDDEN

    def __str__(self) -> str:
        return f"{self.kind} ({self.masked})"


def findings(text: str, rules: Rules) -> list[Finding]:
    """In order. Of two that overlap, only the first."""
    if not rules.public:
        return []
    spans = [(*span, "a secret") for span, _ in secrets_in(text)]
    spans += private_shapes(text)
    if rules.denied:
        spans += [
            (*span, "a denied phrase") for span in denied_spans(text, rules.salt, rules.denied)
        ]
    found: list[Finding] = []
    line, line_start, counted, done = 1, 0, 0, 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done and text[start:end] != "[secret]":
            line += text.count("\n", counted, start)
            line_start = max(line_start, text.rfind("\n", counted, start) + 1)
            found.append(Finding(kind, start, line, start - line_start + 1, text[start:end]))
            counted, done = start, end
    return found


def redacted(text: str, rules: Rules) -> str:
    pieces, done = [], 0
    for found in findings(text, rules):
        pieces += [text[done : found.start], found.masked]
        done = found.start + len(found.match)
    return "".join([*pieces, text[done:]])


def refuse_unsafe(value: object, rules: Rules, held: Collection[str] = ()) -> None:
    """Checks every string in nested lists and dicts. `held` are matches that are already stored."""
    problems = (
        f"{place} holds {found} at line {found.line}, column {found.column}"
        for place, text in (_strings(value, "") if rules.public else ())
        for found in findings(text, rules)
        if found.match not in held
    )
    if shown := list(islice(problems, _SHOWN)):
        raise InvalidInput(f"this wiki is public, so nothing was stored: {'; '.join(shown)}")


def _strings(value: object, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, f"{place}.{name}" if place else str(name))
