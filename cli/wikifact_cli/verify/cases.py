"""One quote on its way through the check."""

from dataclasses import dataclass, field
from typing import Literal

from wikifact.domain import limits
from wikifact.domain.verification import Finding, Quote
from wikifact_cli.verify.matching import Match, Pattern
from wikifact_cli.verify.refs import Ref

Found = Literal["present", "moved", "changed", "vanished", "unanchored", "skipped"]


@dataclass
class Case:
    quote: Quote
    ref: Ref = field(init=False)
    pattern: Pattern = field(init=False)
    # The file that the ref names, and how much of that path's start the ref leaves out.
    path: str = ""
    implied: str = ""
    # Whether the ref could also name a file outside the folder.
    ambiguous: bool = False
    # Whether its file is or was here.
    at_home: bool = False

    found: Found | None = None
    now_at: str | None = None
    lines: str | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        self.ref, self.pattern = Ref.parse(self.quote.ref), Pattern(self.quote.text)

    def skip(self, reason: object) -> None:
        self.found, self.reason, self.now_at, self.lines = "skipped", str(reason), None, None

    def stands_at(self, path: str, match: Match) -> None:
        self.found = "present"
        if path != self.path or self.ref.distance(match):
            self.found, self.now_at = "moved", self.ref.at(self._spelt(path), match)

    def gave_way_to(self, path: str, line: int, lines: str) -> None:
        self.found, self.now_at, self.lines = "changed", f"{self._spelt(path)}:{line + 1}", lines

    def finding(self) -> Finding | None:
        if self.found is None or self.found == "skipped":
            return None
        if len(self.now_at or "") > limits.REF_CHARS:
            return None
        return Finding(
            fact_id=self.quote.fact_id,
            position=self.quote.position,
            found="present" if self.found == "moved" else self.found,
            ref=self.now_at,
            lines=self.lines,
        )

    def _spelt(self, path: str) -> str:
        return self.ref.written if path == self.path else path.removeprefix(self.implied)
