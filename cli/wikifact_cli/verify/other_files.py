"""Follows a definition that has left its file for another, as when a module is split."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from wikifact_cli.checkout.symbols import outline
from wikifact_cli.verify.branch import Branch
from wikifact_cli.verify.cases import Case
from wikifact_cli.verify.following import Origin
from wikifact_cli.verify.history import History
from wikifact_cli.verify.in_symbol import definition_at, overlap, words_at
from wikifact_cli.verify.replacement import replacement
from wikifact_cli.verify.text import Skip, Text

# Two files share a line or two by chance.
_LINES_THAT_SHOW_A_MOVE = 3
_TELLING_CHARS = 20
_SAME_DEFINITION = 1 / 3
_NAMES_SOUGHT = 1_000


@dataclass(frozen=True)
class Departure:
    case: Case
    symbol: str
    # Whether its own file still has the symbol, as when a base class has taken over its body.
    remains: bool
    # Those of the whole definition.
    words: set[str]
    # The lines that its file has lost since the quote was taken.
    lost_rows: set[str]

    @classmethod
    def of(cls, case: Case, origin: Origin, now: Text | None) -> "Departure | None":
        """None for a quote that had no symbol, or whose file shows no sign of a move."""
        if not (found := definition_at(origin.text, origin.own.lines)):
            return None
        symbol, place = found
        remains = bool(now and outline(now.path, now.raw).places(symbol))
        rows = set(origin.text.rows).difference(now.rows if now else ())
        telling = {row for row in rows if len(row) >= _TELLING_CHARS}
        if remains and len(telling) < _LINES_THAT_SHOW_A_MOVE:
            return None
        return cls(case, symbol, remains, words_at(origin.text, place), telling)

    def fit(self, text: Text, symbol: str) -> tuple[float, bool]:
        places = outline(text.path, text.raw).places(symbol)
        return max(overlap(self.words, words_at(text, p)) for p in places), symbol == self.symbol

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]


def follow_departures(branch: Branch, history: History, departures: list[Departure]) -> None:
    """Settles those whose definition has newly appeared in another file, with no equal rival."""
    arrivals: dict[int, list[tuple[Text, str]]] = defaultdict(list)
    for text in _files_naming(branch, departures):
        for number, departure in enumerate(departures):
            arrivals[number] += ((text, symbol) for symbol in _arrived(departure, text, history))
    for number, places in arrivals.items():
        departure = departures[number]
        fits = [departure.fit(*place) for place in places]
        if fits and fits.count(best := max(fits)) == 1 and (best[1] or best[0] >= _SAME_DEFINITION):
            _settle(departure, *places[fits.index(best)])


def _files_naming(branch: Branch, departures: list[Departure]) -> Iterator[Text]:
    names = sorted({each.name for each in departures if each.name})[:_NAMES_SOUGHT]
    if not names:
        return
    suffixes = {PurePosixPath(each.case.path).suffix for each in departures}
    search = ("grep", "-lzwFI", "--no-color", *(f"-e{name}" for name in names), branch.commit)
    for hit in (branch.checkout.ask(*search, "--") or "").split("\0"):
        path = hit.removeprefix(f"{branch.commit}:")
        if hit and path.isprintable() and PurePosixPath(path).suffix in suffixes:
            with suppress(Skip):
                if text := branch.read(path):
                    yield text


def _arrived(departure: Departure, text: Text, history: History) -> list[str]:
    case = departure.case
    if text.path == case.path or departure.name not in text.raw:
        return []
    then = history.at(case.quote.commit, text.path)
    taken = departure.lost_rows.intersection(text.rows).difference(then.rows if then else ())
    if len(taken) >= _LINES_THAT_SHOW_A_MOVE:
        # Its class may have another name there.
        symbols = outline(text.path, text.raw).symbols_named(departure.name)
    elif departure.remains:
        return []
    elif case.pattern.find(text) and outline(text.path, text.raw).places(departure.symbol):
        symbols = [departure.symbol]
    else:
        return []
    return [s for s in symbols if not (then and outline(then.path, then.raw).places(s))]


def _settle(departure: Departure, text: Text, symbol: str) -> None:
    case = departure.case
    places = outline(text.path, text.raw).places(symbol)
    for match in case.pattern.find(text):
        if not match.flaw and any(p.start <= match.last and match.first < p.stop for p in places):
            case.stands_at(text.path, text, match)
            return
    if not departure.remains and (new := replacement(case.pattern, case.ref, symbol, None, text)):
        case.gave_way_to(text.path, new)
