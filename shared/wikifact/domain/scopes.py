"""A fact's scope: the folders or globs where it holds, and the paths that lie in it.

Globs are read as in .gitignore, with braces as in agents' rule files. One thing differs: a name
with no wildcard starts at the repository's root, so that `src` does not take in `vendor/src`.
"""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from wikifact.domain import limits

Segments = tuple[str, ...]

_ANY_DEPTH = "**"
_WILDCARD = re.compile(r"[*?\[]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_SEVERAL = re.compile(r"\*[^/*]*,")
_OUTSIDE = re.compile(r"~/|[A-Za-z]:/|\w+://")


def plain_path(path: str) -> str:
    """With single forward slashes, and none at its end. The root is the empty string."""
    path = path.replace("\\", "/")
    inner = "/".join(segment for segment in path.split("/") if segment not in ("", "."))
    return f"/{inner}" if inner and path.startswith("/") else inner


def checked_glob(glob: str) -> str:
    """Raises ValueError."""
    glob = glob.replace("\\", "/")
    if not glob.isprintable():
        raise ValueError("holds a line break or a control character; send one glob an item")
    if glob.startswith("!"):
        raise ValueError("starts with !, and a scope has no exceptions; name where the fact holds")
    if _OUTSIDE.match(glob) or ".." in glob.split("/"):
        raise ValueError("is outside the repository; start from its root, as in apps/legacy/**")
    if len(alternatives := _alternatives(glob)) > limits.GLOB_ALTERNATIVES:
        raise ValueError(f"has braces that make over {limits.GLOB_ALTERNATIVES} alternatives")
    if any(map(_SEVERAL.search, alternatives)):
        raise ValueError("holds several globs; send a list, with one glob an item")
    return glob


def tidied(scope: Iterable[str]) -> list[str]:
    """Without repeats. A scope that takes in everything is no scope."""
    globs = list(dict.fromkeys(scope))
    return [] if () in scope_key(globs) else globs


def scope_key(scope: Iterable[str]) -> frozenset[Segments]:
    """Equal for two spellings of one scope, such as `apps/legacy/` and `apps/legacy/**`."""
    return frozenset(pattern for glob in scope for pattern in _patterns(glob))


def same_scope(one: Sequence[str], other: Sequence[str]) -> bool:
    return one == other or scope_key(one) == scope_key(other)


def in_scope(path: str, scope: Iterable[str]) -> bool:
    """Whether a glob takes in this file or folder, or names a place inside the folder."""
    names = tuple(filter(None, plain_path(path).split("/")))
    return any(
        pattern[: len(names)] == names or _matches(pattern, names) for pattern in scope_key(scope)
    )


@lru_cache(maxsize=4_096)
def _patterns(glob: str) -> tuple[Segments, ...]:
    return tuple(map(_pattern, _alternatives(glob)))


def _alternatives(glob: str) -> list[str]:
    """It stops one past the limit."""
    done: list[str] = []
    todo = [glob]
    while todo and len(done) <= limits.GLOB_ALTERNATIVES:
        one = todo.pop()
        if braces := _BRACES.search(one):
            before, after = one[: braces.start()], one[braces.end() :]
            todo += dict.fromkeys(before + choice + after for choice in braces[1].split(","))
        else:
            done.append(one)
    return done


def _pattern(glob: str) -> Segments:
    segments = plain_path(glob).strip("/").split("/")
    if "/" not in glob.rstrip("/") and _WILDCARD.search(glob):
        segments.insert(0, _ANY_DEPTH)
    kept: list[str] = []
    for segment in filter(None, segments):
        if not (segment == _ANY_DEPTH and kept[-1:] == [_ANY_DEPTH]):
            kept.append(segment)
    # What matches a folder takes in all that is under it.
    above = "".join(kept[-2:-1])
    if kept[-1:] == ["*"] and (above == _ANY_DEPTH or not _WILDCARD.search(above)):
        kept.pop()
    return tuple(kept[:-1] if kept[-1:] == [_ANY_DEPTH] else kept)


def _matches(pattern: Segments, names: Segments) -> bool:
    """The path, or a folder above it. Each pair of segments is compared once at most."""
    reached = {0}
    for segment in pattern:
        if segment == _ANY_DEPTH:
            reached = set(range(min(reached), len(names) + 1))
            continue
        reached = {
            place + 1
            for place in reached
            # Brackets are also part of real names, as in app/[id]/page.tsx.
            if place < len(names)
            and (names[place] == segment or fnmatchcase(names[place], segment))
        }
        if not reached:
            return False
    return True
