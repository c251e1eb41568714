"""Where a quote is from, and whether two quotes are from one place."""

import posixpath
import re

from wikifact.domain.evidence import Evidence
from wikifact.domain.repos import same_repo

_LINE = re.compile(r"(?::|#L)(\d{1,9})(?:-L?\d+|:\d+)?$")
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")
# A folder such as shop-1.4.2.dist-info takes a new name with each release.
_RELEASE = re.compile(r"(?<=\w)-\d+(?:\.\d+)+[^/]*(?=/)")


def in_a_file(piece: Evidence) -> bool:
    return piece.kind in ("file", "document")


def path_of(piece: Evidence) -> str:
    return _RELEASE.sub("", piece.source.replace("\\", "/"))


def first_line(piece: Evidence) -> int | None:
    found = _LINE.search(piece.ref)
    return int(found[1]) if found else None


def other_repo(one: Evidence, other: Evidence) -> bool:
    """Evidence with no repository matches any."""
    return bool(one.repo and other.repo and not same_repo(one.repo, other.repo))


def same_file(one: Evidence, other: Evidence) -> bool:
    if not (in_a_file(one) and in_a_file(other)) or other_repo(one, other):
        return False
    shorter, longer = sorted((path_of(one), path_of(other)), key=len)
    return shorter == longer or bool(_ABSOLUTE.match(longer) and longer.endswith(f"/{shorter}"))


def same_document(one: Evidence, other: Evidence) -> bool:
    both = one.kind == other.kind == "document"
    return both and one.source == other.source and not other_repo(one, other)


def other_package(one: Evidence, other: Evidence) -> bool:
    """Another repository, or a file of the same name in another folder."""
    if other_repo(one, other):
        return True
    named_alike = posixpath.basename(path_of(one)) == posixpath.basename(path_of(other))
    return in_a_file(one) and in_a_file(other) and named_alike and not same_file(one, other)


def same_symbol(one: Evidence, other: Evidence) -> bool:
    """One definition or key, or one inside the other."""
    if not (one.symbol and other.symbol):
        return False
    outer, inner = sorted((one.symbol, other.symbol), key=len)
    return inner == outer or inner.startswith(f"{outer}.")


def shares_a_line(one: Evidence, other: Evidence) -> bool:
    return same_file(one, other) and not lines_of(one.text).isdisjoint(lines_of(other.text))


def lines_of(text: str) -> set[str]:
    return {" ".join(line.split()) for line in text.split("\n") if line.strip()}
