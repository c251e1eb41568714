"""Steps that checking a plain folder and checking a branch share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from wikifact_cli.checkout.symbols import outline
from wikifact_cli.verify.cases import Case
from wikifact_cli.verify.following import Origin, is_under
from wikifact_cli.verify.matching import Match
from wikifact_cli.verify.replacement import replacement
from wikifact_cli.verify.text import Skip, Text

Read = Callable[[str], Text | None]
NO_SUCH_DOCUMENT = "the document is not a file here"


def by_file(cases: Iterable[Case], read: Read) -> Iterator[tuple[Text | None, list[Case]]]:
    """The open cases with their file, so that only one file is held at a time."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        if not case.found:
            groups[case.path].append(case)
    for path, group in groups.items():
        try:
            text = read(path)
        except Skip as skip:
            for case in group:
                case.skip(skip)
            continue
        for case in group:
            case.at_home |= text is not None
        yield text, group


def in_place(case: Case, text: Text) -> Match | None:
    found = case.pattern.find(text, case.ref.lines) if case.ref.lines else []
    return next((m for m in found if not m.flaw and not case.ref.distance(m)), None)


def lose(case: Case, path: str, text: Text | None, origin: Origin | None) -> None:
    case.found = "vanished"
    if text and (new := replacement(case.pattern, case.ref, case.quote.symbol, origin, text)):
        case.gave_way_to(path, new)


def without_twins(case: Case, text: Text) -> list[Match]:
    """Where no history tells a quote from its copies, its symbol does, as long as that exists."""
    matches, symbol = case.pattern.find(text), case.quote.symbol
    if not (matches and symbol):
        return matches
    if not outline(text.path, text.raw).places(symbol):
        return matches
    return [match for match in matches if is_under(symbol, text, match)]


def look_elsewhere(places: dict[str, list[Case]], read: Read, cases: list[Case]) -> None:
    """Settle the cases that just one of the files listed for them holds."""
    # A file that the same words were quoted from had them all along.
    taken = {(case.path, case.quote.text) for case in cases}
    hits: dict[int, list[tuple[Case, str, Text, Match]]] = defaultdict(list)
    for path, sought in places.items():
        with suppress(Skip):
            if not (text := read(path)):
                continue
            for case in _plausible(sought, text):
                sound = [
                    match for match in case.pattern.find(text) if match.flaw in (None, "opening")
                ]
                if sound and (path, case.quote.text) not in taken:
                    hits[id(case)].append((case, path, text, min(sound, key=case.ref.distance)))
    for (case, path, text, match), *others in hits.values():
        if not others:
            case.at_home = True
            case.stands_at(path, text, match)


def _plausible(cases: list[Case], text: Text) -> list[Case]:
    """With many quotes to seek, one pass over the file's words rules out most."""
    if len(cases) < 20:
        return cases
    held = text.lines_with.keys()
    return [case for case in cases if case.pattern.whole_words <= held]
