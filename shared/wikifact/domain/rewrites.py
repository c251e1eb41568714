"""Rule 2, "same place, new words": what an edit of a quoted source says about a fact."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product

from wikifact.domain import evidence
from wikifact.domain.claim import Claim
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.fields import one_line, same_words
from wikifact.text import wording
from wikifact.text.terms import content_words, terms

_SETTING = re.compile(
    r"""(?:(?:export|const|let|var|final|static|public|private|ENV|ARG|-)[ ]+)*
    ["']?(?P<key>[^\W\d][\w.-]*)["']?[ ]*(?::[ ]*[\w.|\[\], ]+?[ ]*=|:?=|:)[ ]*
    (?P<value>[^=].*?)[,;]?(?:[ ]+(?:\#|//).*)?""",
    re.VERBOSE,
)
# A requirement is keyed by its package, also in a list whose lines all start alike.
_REQUIREMENT = re.compile(
    r"""(?:[\w-]+:[ ]|-[ ])?["']?(?P<key>[^\W\d][\w.-]*)(?:\[[\w,-]+\])?[ ]?\(?
    (?P<value>(?:[<>]=?|[~=!]=)[ ]?\d[\w.*,<>=!~ ]*)\)?(?:[ ]?;.*)?["']?,?""",
    re.VERBOSE,
)
_COMMENT = re.compile(r"#|//|;")
# In these an unindented key still belongs to the section above it.
_SECTIONED = (".ini", ".cfg", ".toml", ".conf", ".service", ".json")
_SWITCHES = frozenset({"true", "false", "on", "off", "yes", "no", "0", "1"})
_LONGEST_SETTING = 500
# Comparing lines is quadratic at worst.
_MOST_LINES = 400
_AN_EDIT = 0.4


@dataclass(frozen=True)
class Hunk:
    """Lines that gave way to others, and the terms that left or entered the quote with them."""

    gone: str
    come: str
    removed: set[str]
    added: set[str]


def replaces(claim: Claim, fact: Fact) -> bool:
    """Does the source itself show that the claim has taken the fact's place?"""
    if fact.stands or same_words(fact.text, claim.text):
        return False
    return any(
        _sets_anew(claim, piece, fact, ref) or _took_its_place(claim, piece, fact, ref)
        for piece, ref in product(claim.evidence, _open_to_edit(fact))
        if evidence.same_file(piece, ref)
    )


def swaps_a_stated_value(claim: Claim, fact: Fact) -> bool:
    """Is one setting's old value spelt in the fact, and its new one in the claim?"""
    for piece, ref in product(claim.evidence, _open_to_edit(fact)):
        if _is_one_setting(piece.text) and _is_one_setting(ref.text):
            [old], [new] = settings(ref.text).values(), settings(piece.text).values()
            if _each_states_its_own(fact, old, claim, new):
                return True
    return False


def sets_otherwise(claim: Claim, fact: Fact) -> bool:
    """Do the two give one key different values, though the claim has not taken the fact's place?

    The fact's quote stands, or is in another file. Whatever a judge says, that is worth a question.
    """
    for piece, ref in product(claim.evidence, fact.references):
        if evidence.same_file(piece, ref) and _sets_anew(claim, piece, fact, ref):
            return not same_words(fact.text, claim.text)
        was, now = settings(ref.text), settings(piece.text)
        for key in was.keys() & now.keys():
            old, new = was[key], now[key]
            stated = _each_states_its_own(fact, old, claim, new)
            if stated and not wording.exchanges_words(fact.text, claim.text, f"{old} {new}"):
                return True
    return False


def may_replace(claim: Claim, fact: Fact) -> bool:
    """Does the claim quote the fact's own lines or command, with something exchanged in them?

    That alone replaces nothing. It points the judge at the fact.
    """
    for piece, ref in product(claim.evidence, _open_to_edit(fact)):
        if ref.state == "vanished":
            here = evidence.same_file(piece, ref) and _in_its_place(piece, ref)
            if here and states_what_left(fact, ref, f"{ref.now_reads or ''}\n{piece.text}"):
                return True
        elif _overwrites(piece, ref) and any(
            hunk.removed & content_words(fact.text) for hunk in _hunks(ref.text, piece.text, True)
        ):
            return True
        elif piece.kind == ref.kind and piece.kind in ("file", "command"):
            here = piece.ref == ref.ref and not evidence.other_repo(piece, ref)
            now, was = set(terms(piece.text)), set(terms(ref.text))
            if here and now - was and was - now and wording.overlap(now, was) >= _AN_EDIT:
                return True
    return False


def overwritten(claim: Claim, fact: Fact) -> Iterator[tuple[int, Evidence]]:
    """The fact's unchecked quotes whose lines a newer quote shows otherwise, in a way that matters.

    For a caller with no checkout, such a quote is the only look that the file ever gets.
    """
    for (position, ref), piece in product(enumerate(fact.evidence), claim.evidence):
        open_to_it = ref.state == "current" and not ref.checked
        if open_to_it and claim.seen_at(piece) >= ref.observed_at and _overwrites(piece, ref):
            edited = ref.model_copy(update={"now_reads": piece.text})
            if bears_on(fact, edited, within=True):
                yield position, piece


def _overwrites(piece: Evidence, ref: Evidence) -> bool:
    """Do two like quotes claim the same lines of one file, and differ on what they hold?"""
    first, earlier = evidence.first_line(piece), evidence.first_line(ref)
    if piece.kind != "file" or not evidence.same_file(piece, ref) or not (first and earlier):
        return False
    if first > earlier + ref.text.count("\n") or earlier > first + piece.text.count("\n"):
        return False
    if piece.symbol and ref.symbol and not evidence.same_symbol(piece, ref):
        return False
    # With no line or key in common, an inserted line may only have pushed the older quote down.
    if not (evidence.shares_a_line(piece, ref) or settings(piece.text).keys() & settings(ref.text)):
        return False
    alike = wording.overlap(set(terms(piece.text)), set(terms(ref.text))) >= _AN_EDIT
    # An agent that retypes a quote may shorten it, so something new must have come.
    hunks = list(_hunks(ref.text, piece.text, within=True))
    return alike and any(hunk.added for hunk in hunks)


def states_what_left(fact: Fact, lost: Reference, now: str) -> bool:
    return bool(content_words(fact.text) & set(terms(lost.text)) - set(terms(now)))


def bears_on(fact: Fact, lost: Reference, within: bool = False) -> bool:
    """Might the change in this quote be about what the fact says?"""
    now = lost.now_reads or ""
    was_set, now_set = settings(lost.text), settings(now)
    if _is_one_setting(lost.text) and len(changed := was_set.keys() & now_set.keys()) == 1:
        [key] = changed
        if within and _has_parts(was_set[key]):
            return states_what_left(fact, lost, now)
        return was_set[key] != now_set[key]
    lines = evidence.lines_of(lost.text)
    rewritten = 2 * len(lines - evidence.lines_of(now)) > len(lines)
    if rewritten and not within and set(terms(lost.text)) != set(terms(now)):
        return True
    hunks = list(_hunks(lost.text, now, within))
    stated = content_words(fact.text)
    # A term may leave one line and stay on another, as one of two like errors is renamed.
    if not within and any(stated & set(terms(h.gone)) - set(terms(h.come)) for h in hunks):
        return True
    # What the other lines and the headers name too is the subject, and not the change.
    others = lines - evidence.lines_of("\n".join(hunk.gone for hunk in hunks))
    stated -= set(terms("\n".join([*others, lost.context or ""])))
    return any(
        (hunk.removed or hunk.added) and stated & set(terms(f"{hunk.gone}\n{hunk.come}"))
        for hunk in hunks
    )


def reads_the_same(lost: Reference) -> bool:
    """Then its new lines do not show what changed, such as a comment that opens above them."""
    was, now = ("\n".join(map(one_line, t.split("\n"))) for t in (lost.text, lost.now_reads or ""))
    return f"\n{was.strip()}\n" in f"\n{now}\n"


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
    lines = [one_line(line) for line in quote.split("\n") if len(line) <= _LONGEST_SETTING]
    found = [_REQUIREMENT.fullmatch(line) or _SETTING.fullmatch(line) for line in lines]
    values: dict[str, list[str]] = {}
    for match in filter(None, found):
        value = re.sub(r"""[\s"']|(?<=\d)_(?=\d)""", "", match["value"])
        bounds = ",".join(sorted(value.split(","))) if match.re is _REQUIREMENT else value
        values.setdefault(match["key"].casefold(), []).append(bounds)
    return {key: value for key, (value, *again) in values.items() if not again}


def _open_to_edit(fact: Fact) -> list[Reference]:
    unchecked = [ref for ref in fact.references if not ref.checked]
    return unchecked + fact.lost if "source" in fact.doubts else unchecked


def _is_one_setting(quote: str) -> bool:
    code = [line for line in evidence.lines_of(quote) if not _COMMENT.match(line)]
    return len(code) == len(settings(quote)) == 1


def _sets_anew(claim: Claim, piece: Evidence, fact: Fact, ref: Reference) -> bool:
    """Do the two quotes give one key different values, and are both texts about that value?"""
    if _is_for_another(piece, claim.text, claim.evidence):
        return False
    if _is_for_another(ref, fact.text, [*fact.references, *fact.lost]):
        return False
    was, now = settings(ref.text), settings(piece.text)
    alone = _is_one_setting(ref.text) and _is_one_setting(piece.text)
    for key in (key for key in was.keys() & now.keys() if was[key] != now[key]):
        old, new = was[key], now[key]
        if not alone or _has_parts(old):
            about_it = _each_states_its_own(fact, old, claim, new)
        elif wording.numbers(old) and wording.numbers(new):
            # Either text may respell its value, as 7200 is 2 hours.
            about_it = bool(wording.numbers(fact.text)) == bool(wording.numbers(claim.text))
        else:
            about_it = _states(fact.text, old) == _states(claim.text, new) or _is_switch(old, new)
        if about_it and _same_key(key, old, new, claim, piece, fact, ref, alone):
            return True
    return False


def _is_for_another(quote: Evidence, text: str, quotes: Sequence[Evidence]) -> bool:
    """Does the text speak of another of its quotes' settings, and not of this one's?

    Each part of a split claim keeps all of the claim's quotes.
    """

    def spelt(piece: Evidence) -> str:
        return " ".join(f"{key} {value}" for key, value in settings(piece.text).items())

    own = spelt(quote)
    return any(
        _states(text, other, own) and not _states(text, own, other)
        for piece in quotes
        if (other := spelt(piece)) and settings(piece.text).keys().isdisjoint(settings(quote.text))
    )


def _states(text: str, value: str, apart_from: str = "") -> bool:
    return bool((content_words(value) - set(terms(apart_from))) & set(terms(text)))


def _each_states_its_own(fact: Fact, old: str, claim: Claim, new: str) -> bool:
    """Each text spells a part of its value that the other value lacks."""
    return _states(fact.text, old, new) and _states(claim.text, new, old)


def _has_parts(value: str) -> bool:
    """A list or a map holds several values, and a fact may be about one that did not change."""
    return bool(re.search(r"[,;{\[]", value))


def _is_switch(*values: str) -> bool:
    return all(value.casefold() in _SWITCHES for value in values)


def _same_key(
    key: str,
    was: str,
    now: str,
    claim: Claim,
    piece: Evidence,
    fact: Fact,
    ref: Reference,
    alone: bool,
) -> bool:
    """Many files set one name twice, in two sections or classes."""
    if piece.symbol and ref.symbol:
        return evidence.same_symbol(piece, ref)
    line = evidence.first_line(piece)
    if line is not None and line == evidence.first_line(ref):
        return True
    if ref.state == "vanished" and _in_its_place(piece, ref):
        return True
    named = _states(fact.text, key) and _states(claim.text, key)
    figures = bool(wording.numbers(was) and wording.numbers(now))
    if figures and not wording.exchanges_words(fact.text, claim.text, f"{was} {now}"):
        return True
    # A value in words may also be its subject's name, as `log` is in "the log folder is log".
    both_ways = ((fact.text, f"{claim.text} {was}"), (claim.text, f"{fact.text} {now}"))
    if named and alone and all(wording.is_contained(*pair) for pair in both_ways):
        return True
    if _is_bound(was) and _is_bound(now):
        return named or alone
    at_the_top = not (piece.text[0].isspace() or ref.text[0].isspace())
    qualified = "_" in key or "." in key or key.upper() in piece.text
    return alone and at_the_top and qualified and not evidence.path_of(ref).endswith(_SECTIONED)


def _is_bound(value: str) -> bool:
    return value.startswith(("<", ">", "~=", "==", "!="))


def _in_its_place(piece: Evidence, lost: Reference) -> bool:
    written = evidence.lines_of(lost.now_reads or "") - evidence.lines_of(lost.text)
    return evidence.same_symbol(piece, lost) or not written.isdisjoint(
        evidence.lines_of(piece.text)
    )


def _took_its_place(claim: Claim, piece: Evidence, fact: Fact, lost: Reference) -> bool:
    if not (_in_its_place(piece, lost) if lost.state == "vanished" else _overwrites(piece, lost)):
        return False
    if _is_one_setting(lost.text) and settings(lost.text).keys() <= settings(piece.text).keys():
        # What took a setting's place is its new value, and not the lines around that.
        return False
    stated, claimed = content_words(fact.text), content_words(claim.text)
    # A term that both texts have is their subject, and one that the file still has did not leave.
    old = stated - set(terms(f"{claim.text}\n{lost.now_reads or ''}"))
    new = claimed - set(terms(fact.text))
    hunks = _hunks(lost.text, piece.text, within=not lost.now_reads)
    return any(hunk.removed & old and hunk.added & new for hunk in hunks)


def _hunks(was: str, now: str, within: bool = False) -> Iterator[Hunk]:
    """With `within`, lines at either end that only one quote has are taken for its span."""
    old, new = ([one_line(line) for line in text.split("\n")[:_MOST_LINES]] for text in (was, now))
    had, has = set(terms(was)), set(terms(now))
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for step, (tag, start, stop, first, last) in enumerate(steps):
        at_an_end = step in (0, len(steps) - 1)
        if within and at_an_end and tag == "replace":
            paired = min(stop - start, last - first)
            if step == 0 and len(steps) > 1:
                start, first = stop - paired, last - paired
            stop, last = start + paired, first + paired
        if tag == "replace" or (tag != "equal" and not (within and at_an_end)):
            gone, come = "\n".join(old[start:stop]), "\n".join(new[first:last])
            yield Hunk(gone, come, set(terms(gone)) - has, set(terms(come)) - had)
