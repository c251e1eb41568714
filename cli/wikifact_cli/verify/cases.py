"""One quote on its way through the check."""

from dataclasses import dataclass, field
from typing import Literal

from wikifact.domain import limits
from wikifact.domain.verification import Finding, Quote
from wikifact_cli.checkout.branches import USUAL_DEFAULTS
from wikifact_cli.checkout.symbols import Anchor, outline
from wikifact_cli.verify.masked_spans import Spans, masked_spans
from wikifact_cli.verify.matching import Match, Pattern
from wikifact_cli.verify.refs import Ref
from wikifact_cli.verify.replacement import Replacement
from wikifact_cli.verify.text import Text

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
    # Whether git knows its file, which it must for the quote to count as invented.
    tracked: bool = True

    found: Found | None = None
    now_at: str | None = None
    lines: str | None = None
    leads: str | None = None
    reason: str | None = None
    # Of the place where the quote, or what replaced it, stands now.
    anchor: Anchor = field(default_factory=Anchor)
    # What its masks stand for where it was found.
    secrets: Spans = field(default_factory=list, repr=False)
    # Whether git shows that the commit which is read follows the one that it was last verified in.
    follows: bool = False

    def __post_init__(self) -> None:
        self.ref, self.pattern = Ref.parse(self.quote.ref), Pattern(self.quote.text)

    def skip(self, reason: object) -> None:
        self.found, self.reason, self.now_at, self.lines = "skipped", str(reason), None, None

    def stands_at(self, path: str, text: Text, match: Match) -> None:
        self.found, self.now_at, self.lines = "present", None, None
        self.secrets = masked_spans(self.pattern, text, match)
        if path != self.path or self.ref.distance(match):
            self.found, self.now_at = "moved", self.ref.at(self._spelt(path), match)
        # Most quotes are where they were and know their symbol, so most files are never parsed.
        if self.found == "moved" or not self.quote.symbol:
            self.anchor = outline(text.path, text.raw).anchor(match.lines)

    def gave_way_to(self, path: str, new: Replacement) -> None:
        self.found, self.now_at = "changed", f"{self._spelt(path)}:{new.first + 1}"
        self.lines, self.anchor = new.lines, new.anchor

    @property
    def is_news(self) -> bool:
        """Whether the wiki may not know it yet."""
        quote = self.quote
        if self.found == "present":
            merged = quote.branch in (None, *USUAL_DEFAULTS)
            standing = quote.checked and quote.anchored and merged and not quote.vanished
            return quote.past or not standing or bool(self.anchor.symbol)
        if self.found == "vanished":
            return not quote.vanished
        return quote.anchored if self.found == "unanchored" else self.found != "skipped"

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
            leads=self.leads,
            symbol=self.anchor.symbol,
            context=self.anchor.context,
        )

    def _spelt(self, path: str) -> str:
        return self.ref.written if path == self.path else path.removeprefix(self.implied)
