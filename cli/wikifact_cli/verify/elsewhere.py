"""Follows a lost quote into another file, with or without a history to say what that file held.

A place counts if it fits better than any other, and has a symbol of the same name or the quote is
too long to be there by chance. A file that git shows to have held the quote all along does not
count. A setting is also followed into another format, and its fact is then asked about.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from wikifact.domain.rewrites import settings
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.quotes import Match, Pattern
from wikifact_cli.checkout.text import Text, words
from wikifact_cli.verify.changes import (
    Replacement,
    definition_at,
    is_prose_file,
    replacement,
    share_of,
)
from wikifact_cli.verify.checks import QuoteCheck, Read

# What is in a file of one of these may move to another of its row. A changelog that quotes deleted
# code is not where that code went.
_CONFIG = ".cfg .ini .toml .yml .yaml .json .conf .properties .env"
_FAMILIES = (
    _CONFIG,
    ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte",
    ".c .h .cc .cpp .cxx .hpp .hh",
    ".md .mdx .markdown .rst .txt .adoc",
)
_FAMILY = {suffix: family for family in _FAMILIES for suffix in family.split()}
# Characters, less spaces. A quote as long as the first is hardly written twice by chance, and one
# shorter than the second is, even under one name.
_TELLING, _SLIGHT = 40, 15
_ALIKE = 0.5
_WRAPPED_LINES = 2
_SETTINGS_APART = 30


@dataclass
class Lost:
    check: QuoteCheck
    symbol: str | None
    # What is left of its own file.
    has_file: bool
    has_symbol: bool
    # A commit that still had the quote. With it, a file's earlier version can be read.
    since: str | None = None

    @classmethod
    def of(cls, check: QuoteCheck, left: Text | None, since: str | None = None) -> "Lost":
        symbol = check.quote.symbol
        if origin := check.origin:
            symbol = origin.text.outline.anchor(origin.own.lines).symbol
        has_symbol = bool(left and symbol and left.outline.places(symbol))
        check.deleted = check.found == "vanished" and not has_symbol
        return cls(check, symbol, left is not None, has_symbol, since)

    @cached_property
    def size(self) -> int:
        return len("".join("".join(self.check.pattern.lines).split()))

    @cached_property
    def kept(self) -> float:
        """How much of the quote is left, in a row, in its old place."""
        pattern, lines = self.check.pattern, (self.check.lines or "").split("\n")
        reach = len(pattern.lines) + _WRAPPED_LINES
        return max(share_of(pattern, " ".join(lines[n : n + reach])) for n in range(len(lines)))

    @property
    def was_edited_in_place(self) -> bool:
        check = self.check
        set_anew = settings(check.quote.text).keys() & settings(check.lines or "").keys()
        return self.has_symbol and (self.kept >= _ALIKE or bool(set_anew))

    @cached_property
    def clues(self) -> set[str]:
        """Words that a file must have to hold the quote, or its setting."""
        keys = settings(self.check.quote.text) if family_of(self.check.path) == _CONFIG else {}
        return words(" ".join(keys)) or self.check.pattern.whole_words


@dataclass(frozen=True)
class Candidate:
    text: Text
    # The quote is at `match`, or was edited into `edited`.
    match: Match | None
    edited: Replacement | None
    respelt: str | None
    guessed: bool
    rank: tuple[bool, ...]


# The file as it was while the quote stood in its own; None if it is new.
Before = Callable[[Lost, str], Text | None]


def family_of(path: str) -> str:
    name = posixpath.basename(path).lower()
    suffix = posixpath.splitext(name)[1] or name
    return _FAMILY.get(suffix, suffix)


def worth_seeking(lost: Iterable[Lost]) -> list[Lost]:
    return [
        each
        for each in lost
        if each.check.found in ("vanished", "changed")
        and not (each.check.quote.past or each.was_edited_in_place)
        and each.clues
        # With no history, whatever holds it at a later look may have been there at the first.
        and (each.since or not each.check.quote.vanished or not each.has_file)
    ]


def rarest_clues(lost: list[Lost]) -> dict[str, list[Lost]]:
    """Each quote under one of its words, and under one of its symbol's name."""
    uses = Counter(word for each in lost for word in each.clues)
    index: dict[str, list[Lost]] = defaultdict(list)
    for each in lost:
        some = (each.clues, words(_name(each.symbol)))
        for word in {min(s, key=lambda w: (uses[w], -len(w), w)) for s in some if s}:
            index[word].append(each)
    return index


def follow_quotes(
    lost: list[Lost], paths: Iterable[str], read: Read, before: Before, checks: list[QuoteCheck]
) -> None:
    """Settles each quote for which one of the files is a likelier place than any other."""
    if not lost:
        return
    index, families = rarest_clues(lost), {family_of(each.check.path) for each in lost}
    # A file that the same words were quoted from had them all along.
    taken = {(check.path, check.quote.text) for check in checks}
    best: dict[int, tuple[Lost, Candidate, int]] = {}
    for text in _texts((path for path in paths if family_of(path) in families), read):
        held, family = words(text.raw), family_of(text.path)
        near = {id(each): each for word in held & index.keys() for each in index[word]}
        for key, each in near.items():
            check = each.check
            if family_of(check.path) != family or (text.path, check.quote.text) in taken:
                continue
            if text.path != check.now_in and (found := _candidate(each, text, held, before)):
                if key not in best or found.rank > best[key][1].rank:
                    best[key] = each, found, 1
                elif found.rank == best[key][1].rank:
                    best[key] = each, found, best[key][2] + 1
    for each, found, equals in best.values():
        each.check.deleted = False
        if equals == 1:
            _settle(each.check, found)
        elif each.since and found.match:
            # Several files have gained it, so it is alive, and a reader can say where.
            _settle(each.check, replace(found, guessed=True))


def _texts(paths: Iterable[str], read: Read) -> Iterator[Text]:
    for path in paths:
        with suppress(Skip):
            if text := read(path):
                yield text


def _settle(check: QuoteCheck, found: Candidate) -> None:
    check.file_known, check.guessed, check.respelt = True, found.guessed, found.respelt
    if found.match:
        check.stands_at(found.text.path, found.text, found.match)
    elif found.edited:
        check.replaced_by(found.text.path, found.edited)


def _candidate(lost: Lost, text: Text, held: set[str], before: Before) -> Candidate | None:
    if lost.clues <= held:
        if matches := _sound(lost.check.pattern, text):
            then = before(lost, text.path)
            if then and len(_sound(lost.check.pattern, then)) >= len(matches):
                return None
            found = filter(None, (_as_it_was(lost, text, match) for match in matches))
            return max(found, key=lambda candidate: candidate.rank, default=None)
        if match := _in_another_format(lost, text):
            then = before(lost, text.path)
            if then and _in_another_format(lost, then):
                return None
            spelt = "\n".join(text.lines[match.first : match.last + 1])
            return Candidate(text, match, None, spelt, True, (True, False))
    return _edited(lost, text, before)


def _sound(pattern: Pattern, text: Text) -> list[Match]:
    return [match for match in pattern.find(text) if match.flaw in (None, "opening")]


def _as_it_was(lost: Lost, text: Text, match: Match) -> Candidate | None:
    check = lost.check
    symbol, place = definition_at(text, match.lines) or (None, range(0))
    same_symbol = symbol == lost.symbol
    same_name = bool(symbol) and _name(symbol) == _name(lost.symbol)
    same_file_name = posixpath.basename(text.path) == posixpath.basename(check.path)
    same_line = check.ref.lines is not None and not check.ref.distance(match)
    whole_file = not lost.has_file and same_symbol and (same_file_name or same_line)
    other_format = posixpath.splitext(text.path)[1] != posixpath.splitext(check.path)[1]
    named = same_name and (same_symbol or other_format or lost.size >= _SLIGHT)
    if lost.has_symbol and not lost.since:
        # Twins, such as a method and its asynchronous form, share lines and names.
        plausible = same_name and lost.size >= (_SLIGHT if same_symbol else _TELLING)
    else:
        unnamed = same_symbol and not symbol and lost.size >= _SLIGHT
        plausible = whole_file or named or unnamed or lost.size >= _TELLING
    if not plausible:
        return None
    definition = same_symbol and len(place) > 1 and not lost.has_symbol
    sure = bool(lost.since) or whole_file or definition
    rank = True, True, same_symbol, same_name, same_file_name, same_line
    return Candidate(text, match, None, None, not sure, rank)


def _in_another_format(lost: Lost, text: Text) -> Match | None:
    """`python_requires = >=3.8` in setup.cfg is `requires-python = ">=3.8"` in pyproject.toml."""
    check = lost.check
    suffixes = {posixpath.splitext(path)[1] for path in (check.path, text.path)}
    if family_of(text.path) != _CONFIG or len(suffixes) == 1:
        return None
    wanted = _settings("\n".join(check.pattern.lines))
    lines = [n for n, line in enumerate(text.lines) if _settings(line) & wanted]
    if not wanted or len(lines) != len(wanted) or lines[-1] - lines[0] > _SETTINGS_APART:
        return None
    there = "\n".join(text.lines[lines[0] : lines[-1] + 1])
    said = (line for line in check.pattern.lines if not line.lstrip().startswith(("[", "#", ";")))
    if _settings(there) >= wanted and words(" ".join(said)) <= words(there):
        return Match(
            (lines[0],), lines[-1], None, (text.place(lines[0]), text.place(lines[-1] + 1) - 1)
        )
    return None


def _settings(lines: str) -> set[tuple[frozenset[str], str]]:
    found = settings(lines).items()
    return {(frozenset(words(key)), value.strip("[]").casefold()) for key, value in found}


def _edited(lost: Lost, text: Text, before: Before) -> Candidate | None:
    """A definition that moved, and changed on its way."""
    check, name = lost.check, _name(lost.symbol)
    if not name or name not in text.raw or is_prose_file(text.path):
        return None
    if lost.size < (_SLIGHT if lost.since else _TELLING):
        return None
    symbols = text.outline.symbols_named(name)
    then = before(lost, text.path) if symbols else None
    for symbol in sorted(symbols, key=lambda symbol: symbol != lost.symbol):
        if (then and then.outline.places(symbol)) or not (lost.since or symbol == lost.symbol):
            continue
        # One key in two files is two settings.
        if all(len(place) == 1 for place in text.outline.places(symbol)):
            continue
        new = replacement(check.pattern, check.ref, symbol, None, text)
        if new and share_of(check.pattern, new.lines) > max(lost.kept, _ALIKE):
            return Candidate(text, None, new, None, False, (False, symbol == lost.symbol))
    return None


def _name(symbol: str | None) -> str:
    return (symbol or "").rpartition(".")[2]
