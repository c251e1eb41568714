"""What gives away a person or a private network, known by its shape."""

import re
from collections.abc import Callable, Iterator
from ipaddress import ip_address, ip_network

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
