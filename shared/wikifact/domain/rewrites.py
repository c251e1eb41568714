"""Rule 2, "same place, new words": what an edit of a quoted source says about a fact."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product

from wikifact.domain import places, wording
from wikifact.domain.claim import Claim
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.text import one_line, same_words
from wikifact.search.terms import content_words, terms

_SETTING = re.compile(
    r"""(?:(?:export|const|let|var|final|static|public|private|ENV|ARG|-)[ ]+)*
    ["']?(?P<key>[^\W\d][\w.-]*)["']?[ ]*(?::[ ]*[\w.|\[\], ]+?[ ]*=|:?=|:)[ ]*
    (?P<value>[^=].*?)[,;]?(?:[ ]+(?:\#|//).*)?""",
    re.VERBOSE,
)
_COMMENT = re.compile(r"#|//|;")
# In these an unindented key still belongs to the section above it.
_SECTIONED = (".ini", ".cfg", ".toml", ".conf", ".service", ".json")
_LONGEST_SETTING = 500
# Comparing lines is quadratic at worst.
_MOST_LINES = 400
_AN_EDIT = 0.4


@dataclass(frozen=True)
class Hunk:
    """Lines that gave way to others, and the terms that left or entered the quote with them."""

    lines: str
    removed: set[str]
    added: set[str]


def replaces(claim: Claim, fact: Fact) -> bool:
    """Does the source itself show that the claim has taken the fact's place?"""
    if fact.stands or same_words(fact.text, claim.text):
        return False
    return any(
        _sets_anew(claim, piece, fact, ref)
        or (ref.state == "vanished" and _took_its_place(claim, piece, fact, ref))
        for piece, ref in product(claim.evidence, _open_to_edit(fact))
        if places.same_file(piece, ref)
    )


def may_replace(claim: Claim, fact: Fact) -> bool:
    """Does the claim quote the fact's own lines or command, with something exchanged in them?

    That alone replaces nothing. It points the judge at the fact.
    """
    for piece, ref in product(claim.evidence, _open_to_edit(fact)):
        if ref.state == "vanished":
            here = places.same_file(piece, ref) and _in_its_place(piece, ref)
            if here and states_what_left(fact, ref, f"{ref.now_reads or ''}\n{piece.text}"):
                return True
        elif piece.kind == ref.kind and piece.kind in ("file", "command"):
            here = piece.ref == ref.ref and not places.other_repo(piece, ref)
            now, was = set(terms(piece.text)), set(terms(ref.text))
            if here and now - was and was - now and wording.overlap(now, was) >= _AN_EDIT:
                return True
    return False


def states_what_left(fact: Fact, lost: Reference, now: str) -> bool:
    return bool(content_words(fact.text) & set(terms(lost.text)) - set(terms(now)))


def bears_on(fact: Fact, lost: Reference) -> bool:
    """Might the change in this quote be about what the fact says?"""
    now = lost.now_reads or ""
    was_set, now_set = settings(lost.text), settings(now)
    if _is_one_setting(lost.text) and len(changed := was_set.keys() & now_set.keys()) == 1:
        return any(was_set[key] != now_set[key] for key in changed)
    stated = content_words(fact.text)
    return any(
        (hunk.removed or hunk.added) and stated & set(terms(hunk.lines))
        for hunk in _hunks(lost.text, now, whole=False)
    )


def loses_its_source(fact: Fact) -> bool:
    """No quote is left, or those that came with a lost one do not show what it showed."""
    left = [ref for ref in fact.references if ref.anchored]
    shown = "\n".join(ref.text for ref in left)
    return not left or any(
        all(ref.observed_at == lost.observed_at for ref in left)
        and states_what_left(fact, lost, f"{shown}\n{lost.now_reads or ''}")
        for lost in fact.lost
    )


def settings(quote: str) -> dict[str, str]:
    """The keys that a quote sets just once, each with its value."""
    lines = [line.strip() for line in quote.split("\n") if len(line) <= _LONGEST_SETTING]
    found = [match for line in lines if (match := _SETTING.fullmatch(line))]
    values: dict[str, list[str]] = {}
    for match in found:
        value = re.sub(r"""[\s"']|(?<=\d)_(?=\d)""", "", match["value"])
        values.setdefault(match["key"].casefold(), []).append(value)
    return {key: value for key, (value, *again) in values.items() if not again}


def _open_to_edit(fact: Fact) -> list[Reference]:
    unchecked = [ref for ref in fact.references if not ref.checked]
    return unchecked + fact.lost if "source" in fact.doubts else unchecked


def _is_one_setting(quote: str) -> bool:
    code = [line for line in places.lines_of(quote) if not _COMMENT.match(line)]
    return len(code) == len(settings(quote)) == 1


def _sets_anew(claim: Claim, piece: Evidence, fact: Fact, ref: Reference) -> bool:
    was, now = settings(ref.text), settings(piece.text)
    changed = [key for key in was.keys() & now.keys() if was[key] != now[key]]
    for key in changed:
        said_old, said_new = _states(fact.text, was[key]), _states(claim.text, now[key])
        # With one setting in each quote, both texts are about it, though they may respell it.
        alone = _is_one_setting(ref.text) and _is_one_setting(piece.text)
        if alone and wording.numbers(was[key]) and wording.numbers(now[key]):
            said_old, said_new = bool(wording.numbers(fact.text)), bool(wording.numbers(claim.text))
        about_it = said_old == said_new if alone else said_old and said_new
        values = f"{was[key]} {now[key]}"
        one_subject = not wording.exchanges_words(fact.text, claim.text, values)
        kept = _states(claim.text, was[key], now[key]) and not _states(
            fact.text, now[key], was[key]
        )
        if about_it and (one_subject or not kept) and _same_key(key, piece, ref, one_subject):
            return alone or _is_the_change(fact, claim, was[key], now[key])
    return False


def _states(text: str, value: str, apart_from: str = "") -> bool:
    return bool(content_words(value) - set(terms(apart_from)) & set(terms(text)))


def _is_the_change(fact: Fact, claim: Claim, was: str, now: str) -> bool:
    return _states(fact.text, was, f"{now} {claim.text}") and _states(claim.text, now, was)


def _same_key(key: str, piece: Evidence, ref: Reference, one_subject: bool) -> bool:
    """Many files set one name twice, in two sections or classes."""
    if piece.symbol and ref.symbol:
        return places.same_symbol(piece, ref)
    line = places.first_line(piece)
    if one_subject or (line is not None and line == places.first_line(ref)):
        return True
    if ref.state == "vanished":
        return _in_its_place(piece, ref)
    at_the_top = not (piece.text[0].isspace() or ref.text[0].isspace())
    qualified = bool(re.search(r"[_.-]", key)) or key.upper() in piece.text
    single = _is_one_setting(piece.text) and _is_one_setting(ref.text)
    return single and at_the_top and qualified and not places.path_of(ref).endswith(_SECTIONED)


def _in_its_place(piece: Evidence, lost: Reference) -> bool:
    written = places.lines_of(lost.now_reads or "") - places.lines_of(lost.text)
    return places.same_symbol(piece, lost) or not written.isdisjoint(places.lines_of(piece.text))


def _took_its_place(claim: Claim, piece: Evidence, fact: Fact, lost: Reference) -> bool:
    if not _in_its_place(piece, lost):
        return False
    stated, claimed = content_words(fact.text), content_words(claim.text)
    # A term that both texts have is their subject, and one that the file still has did not leave.
    old = stated - set(terms(f"{claim.text}\n{lost.now_reads or ''}"))
    new = claimed - set(terms(fact.text))
    return any(hunk.removed & old and hunk.added & new for hunk in _hunks(lost.text, piece.text))


def _hunks(was: str, now: str, whole: bool = True) -> Iterator[Hunk]:
    """Without `whole`, lines that are only added at either end are taken for context."""
    old, new = ([one_line(line) for line in text.split("\n")[:_MOST_LINES]] for text in (was, now))
    had, has = set(terms(was)), set(terms(now))
    for tag, start, stop, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if tag != "equal" and (whole or tag != "insert" or 0 < start < len(old)):
            gone, come = "\n".join(old[start:stop]), "\n".join(new[first:last])
            yield Hunk(f"{gone}\n{come}", set(terms(gone)) - has, set(terms(come)) - had)
