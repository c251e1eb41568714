"""Reads the ref that says where a quote stands, and writes one for where it was found."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from wikifact_cli.checkout import OUTSIDE, Skip
from wikifact_cli.checkout.quotes import Match

_SUFFIX = re.compile(
    r"""(?:(?::L?|\#L|,?[ ]\(?lines?[ ])(\d{1,9})(?:[-–]L?(\d{1,9})|[:C]\d+|(?:,[ ]?\d+)+)?[:)]?
    |(?<=\.md)\#[\w-]+)$""",
    re.VERBOSE,
)
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")


@dataclass(frozen=True, slots=True)
class Ref:
    """A ref's path and lines."""

    written: str
    # Counted from 0.
    lines: range | None

    @classmethod
    def parse(cls, ref: str) -> "Ref":
        suffix = _SUFFIX.search(ref)
        if not suffix:
            return cls(ref, None)
        first = int(suffix[1] or 0)
        lines = range(first - 1, max(first, int(suffix[2] or 0))) if first else None
        return cls(ref[: suffix.start()], lines)

    def path(self, roots: Iterable[str]) -> tuple[str, bool]:
        """The path in normal form, and whether it was made relative to one of the roots."""
        path = posixpath.normpath(self.written.removeprefix("file://").replace("\\", "/"))
        if "://" in self.written.removeprefix("file://") or "\n" in path:
            raise Skip("the ref is not a path")
        if not _ABSOLUTE.match(path):
            return path, False
        for root in roots:
            if path.startswith(start := root.rstrip("/") + "/"):
                return path.removeprefix(start), True
        raise Skip(OUTSIDE)

    def distance(self, match: Match) -> int:
        """In lines. A ref without lines is nearest to the file's first match."""
        if self.lines is None:
            return 0
        inside = match.first in self.lines and match.last in self.lines
        return 0 if inside else abs(match.first - self.lines.start)

    def at(self, path: str, match: Match) -> str:
        ranged = self.lines is not None and len(self.lines) > 1 and match.last > match.first
        return f"{path}:{match.first + 1}" + (f"-{match.last + 1}" if ranged else "")
