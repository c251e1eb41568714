"""The check of one quote, and the steps that a plain folder and a branch share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from wikifact.domain import limits
from wikifact.domain.validation import build
from wikifact.domain.verification import Change, Finding, Findings, Quote
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.anchors import Anchor
from wikifact_cli.checkout.branches import USUAL_DEFAULTS
from wikifact_cli.checkout.moves import Origin, is_under
from wikifact_cli.checkout.quotes import Match, Pattern, Spans, masked_spans
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.checkout.text import Text
from wikifact_cli.verify.changes import Replacement, replacement

Found = Literal["present", "moved", "changed", "vanished", "unanchored", "skipped"]

Read = Callable[[str], Text | None]
NO_SUCH_DOCUMENT = "the document is not a file here"


class Behind(Skip):
    """The quote was seen in a commit that the default branch does not have here."""


@dataclass
class QuoteCheck:
    """One quote, and what has been found out about it so far."""

    quote: Quote
    ref: Ref = field(init=False)
    pattern: Pattern = field(init=False)
    # The file that the ref names, and how much of that path's start the ref leaves out.
    path: str = ""
    implied: str = ""
    # Whether the ref could also name a file outside the folder.
    ambiguous: bool = False
    # Whether its file is or was here.
    file_known: bool = False
    # Whether git knows its file, which it must for the quote to count as invented.
    tracked: bool = True

    found: Found | None = None
    now_at: str | None = None
    # The file and line of the quote, or of what replaced it.
    now_in: str = ""
    line: int | None = None
    changed_at: datetime | None = None
    # Whether its file or symbol is gone, and no other file has its like.
    deleted: bool = False
    lines: str | None = None
    leads: str | None = None
    reason: str | None = None
    # Of the place where the quote, or what replaced it, stands now.
    anchor: Anchor = field(default_factory=Anchor)
    # What its masks stand for where it was found.
    secrets: Spans = field(default_factory=list, repr=False)
    # Whether git shows that the commit which is read follows the one that it was last verified in.
    follows: bool = False
    # Whether it was skipped for a commit that this clone lacks.
    is_from_later: bool = False

    # Where it stands and where it stood, until its surroundings are compared.
    standing: Match | None = None
    origin: Origin | None = field(default=None, repr=False)
    # Whether the file that it was followed to may have held its like all along.
    guessed: bool = False
    # As a file of another format spells it.
    respelt: str | None = None
    # These are set only where they differ from what the wiki holds.
    fingerprint: str | None = None
    change: Change | None = None
    reverted: bool = False

    def __post_init__(self) -> None:
        self.ref, self.pattern = Ref.parse(self.quote.ref), Pattern(self.quote.text)

    def skip(self, reason: object) -> None:
        self.is_from_later = isinstance(reason, Behind)
        self.found, self.reason, self.now_at, self.lines = "skipped", str(reason), None, None

    def stands_at(self, path: str, text: Text, match: Match) -> None:
        self.found, self.now_at, self.lines = "present", None, None
        self.now_in, self.line, self.standing, self.anchor = path, match.first, match, Anchor()
        self.secrets = masked_spans(self.pattern, text, match)
        if path != self.path or self.ref.distance(match):
            self.found, self.now_at = "moved", self.ref.at(self._spelt(path), match)

    def replaced_by(self, path: str, new: Replacement) -> None:
        self.found, self.now_at = "changed", f"{self._spelt(path)}:{new.first + 1}"
        self.now_in, self.line, self.lines, self.anchor = path, new.first, new.lines, new.anchor

    @property
    def key(self) -> tuple[str, int]:
        return self.quote.fact_id, self.quote.position

    @property
    def stands(self) -> bool:
        return self.found in ("present", "moved")

    @property
    def question(self) -> str | None:
        """What a reader is asked about it, while it stands."""
        change = self.change or self.quote.change
        is_open = self.stands and not self.reverted
        return change.diff.partition("\n")[0] if change and is_open else None

    @property
    def is_news(self) -> bool:
        """Whether the wiki may not know it yet."""
        quote = self.quote
        if self.found == "present":
            merged = quote.branch in (None, *USUAL_DEFAULTS)
            standing = quote.checked and quote.anchored and merged and not quote.vanished
            learnt = self.anchor.symbol or len(self.fingerprint or "") > 1
            differs = bool(learnt or self.change or self.reverted)
            return quote.past or quote.waiting or not standing or differs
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
            changed_at=self.changed_at,
            fingerprint=self.fingerprint,
            change=self.change,
            reverted=self.reverted,
            text=self.respelt if self.change or self.reverted else None,
        )

    def _spelt(self, path: str) -> str:
        return self.ref.written if path == self.path else path.removeprefix(self.implied)


@dataclass(frozen=True)
class Verification:
    """What one run found."""

    folder: Path
    repo: str
    # These three are None for a plain folder.
    branch: str | None
    commit: str | None
    committed_at: datetime | None
    checks: list[QuoteCheck]
    # Whether a quote was lost in a commit that the default branch does not have here.
    lacks_a_loss: bool = False

    @property
    def is_behind(self) -> bool:
        """Whether the wiki has seen a later commit of the default branch than this run read."""
        quotes = (check.quote for check in self.checks if check.is_from_later)
        times = (
            q.verified_commit_at or q.observed_at for q in quotes if q.checked and not q.waiting
        )
        # A commit that was never pushed must not hold others back for ever.
        return self.lacks_a_loss or any(
            at and self.committed_at and self.committed_at <= at for at in times
        )

    def findings(self, findings: list[Finding], urgent: bool = False) -> Findings:
        earlier = {check.quote.verified_commit for check in self.checks if check.follows}
        given = {
            "findings": findings,
            "repo": self.repo or None,
            "commit": self.commit,
            "committed_at": self.committed_at,
            "follows": sorted(filter(None, earlier))[: limits.FINDINGS],
            "urgent": urgent,
        }
        return build(Findings, given)


def still_open(checks: Iterable[QuoteCheck]) -> list[QuoteCheck]:
    return [check for check in checks if not check.found]


def by_file(
    checks: Iterable[QuoteCheck],
    read: Read,
    path_of: Callable[[QuoteCheck], str] = lambda check: check.path,
) -> Iterator[tuple[Text | None, list[QuoteCheck]]]:
    """The checks with their file, so that only one file is held at a time."""
    groups: dict[str, list[QuoteCheck]] = defaultdict(list)
    for check in checks:
        groups[path_of(check)].append(check)
    for path, group in groups.items():
        try:
            text = read(path)
        except Skip as skip:
            for check in group:
                check.skip(skip)
            continue
        for check in group:
            check.file_known |= text is not None
        yield text, group


def in_place(check: QuoteCheck, text: Text) -> Match | None:
    found = check.pattern.find(text, check.ref.lines) if check.ref.lines else []
    return next((m for m in found if not m.flaw and not check.ref.distance(m)), None)


def mark_lost(check: QuoteCheck, path: str, text: Text | None, origin: Origin | None) -> None:
    check.found, check.now_in = "vanished", path
    if text and check.ref.lines:
        check.line = min(check.ref.lines.start, len(text.lines) - 1)
    if text and (new := replacement(check.pattern, check.ref, check.quote.symbol, origin, text)):
        check.replaced_by(path, new)


def without_twins(check: QuoteCheck, text: Text) -> list[Match]:
    """Where no history tells a quote from its copies, its symbol does, as long as that exists."""
    matches, symbol = check.pattern.find(text), check.quote.symbol
    if not (matches and symbol and text.outline.places(symbol)):
        return matches
    return [match for match in matches if is_under(symbol, text, match)]


def look_elsewhere(
    places: dict[str, list[QuoteCheck]], read: Read, checks: list[QuoteCheck]
) -> None:
    """Settle the quotes that just one of the files listed for them holds."""
    # A file that the same words were quoted from had them all along.
    taken = {(check.path, check.quote.text) for check in checks}
    hits: dict[int, list[tuple[QuoteCheck, str, Text, Match]]] = defaultdict(list)
    for path, sought in places.items():
        with suppress(Skip):
            if not (text := read(path)):
                continue
            for check in _plausible(sought, text):
                sound = [
                    match for match in check.pattern.find(text) if match.flaw in (None, "opening")
                ]
                if sound and (path, check.quote.text) not in taken:
                    hits[id(check)].append((check, path, text, min(sound, key=check.ref.distance)))
    for (check, path, text, match), *others in hits.values():
        if not others:
            check.file_known = True
            check.stands_at(path, text, match)


def _plausible(checks: list[QuoteCheck], text: Text) -> list[QuoteCheck]:
    """With many quotes to seek, one pass over the file's words rules out most."""
    if len(checks) < 20:
        return checks
    held = text.lines_with.keys()
    return [check for check in checks if check.pattern.whole_words <= held]
