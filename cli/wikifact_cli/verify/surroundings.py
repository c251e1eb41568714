"""Compares what surrounds a standing quote with how it was, and asks if the two differ."""

import hashlib
from dataclasses import dataclass, replace
from difflib import unified_diff
from functools import lru_cache

from wikifact.domain import limits
from wikifact.domain.facts import OpenChange
from wikifact.domain.verification import Change, names_old_path
from wikifact.safety.secrets import mask
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.moves import Origin, find_origin
from wikifact_cli.checkout.quotes import Match
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.checkout.text import Text, tokens
from wikifact_cli.verify.changes import COMPARED_LINES, definition_at, is_prose_file, replacement
from wikifact_cli.verify.checks import QuoteCheck, Read, by_file
from wikifact_cli.verify.history import History

# A stored fingerprint is a digest of the quote's symbol, then one for each other symbol that holds
# a copy of the quote. These stand for the first where the symbol is no more than the quote, and
# where it holds a secret, at which a digest would confirm a guess.
_NOTHING_ELSE, _WITHHELD = "-", "?"
_TWINS = 20
_TWIN_CHARS = 6


@dataclass(frozen=True)
class Surroundings:
    path: str
    line: int | None
    symbol: str | None
    digest: str | None
    commit: str | None = None
    # The file, where it is at hand, and the symbol's lines in it.
    text: Text | None = None
    place: range = range(0)

    @property
    def lines(self) -> list[str]:
        own = self.text.lines[self.place.start : self.place.stop] if self.text else []
        return mask("\n".join(own)).split("\n") if own else []


def compare_all(checks: list[QuoteCheck], read: Read, history: History | None) -> None:
    """For the quotes that were followed into other files."""
    waiting = [check for check in checks if check.standing and check.found == "moved"]
    for text, group in by_file(waiting, read, lambda check: check.now_in):
        for check in group:
            if text:
                compare(check, text, history)


def compare(check: QuoteCheck, text: Text, history: History | None) -> None:
    """Give a quote that was just found its anchor, and open or close its question."""
    quote, match, origin = check.quote, check.standing, check.origin
    check.standing = check.origin = None
    if match is None or quote.past:
        return
    anchor = text.outline.anchor(match.lines)
    now = _around(check, check.now_in, text, match)
    # With the whole history, that tells a quote from its copies.
    twins = [] if history and history.complete else _twins(check, text, match, anchor.symbol)
    if (fingerprint := " ".join([now.digest or _NOTHING_ELSE, *twins])) != quote.fingerprint:
        check.fingerprint = fingerprint
    if check.found == "moved" or anchor.symbol != quote.symbol:
        check.anchor = anchor
    last_seen = check.path, quote.symbol, _digest_in(quote.fingerprint)
    if last_seen == (now.path, now.symbol, now.digest) and now.digest != _WITHHELD:
        return
    if check.found == "present" and not (quote.change or quote.verified_commit):
        # At the first check most files are as they were quoted, and need not be read twice.
        quoted = _version(history, quote.commit, check.path) if quote.commit else None
        if quoted and quoted.raw == text.raw:
            return
    then = _accepted(check, origin, history)
    guessed = check.guessed or bool(quote.change and quote.change.guessed)
    guessed = guessed and then.path != now.path
    if diff := _difference(check, then, now, match, guessed):
        check.anchor = anchor
        check.change = Change(
            diff=diff[: limits.DIFF_CHARS],
            ref=then.path + (f":{then.line + 1}" if then.line is not None else ""),
            commit=then.commit,
            symbol=then.symbol,
            fingerprint=then.digest,
            guessed=guessed,
        )
    elif quote.change:
        check.anchor, check.reverted = anchor, True


def copies_to_choose_from(check: QuoteCheck, text: Text) -> list[Match]:
    """Where no history tells a quote from its copies, its symbol and its fingerprint do."""
    symbol, twins = check.quote.symbol, (check.quote.fingerprint or "").split()[1:]
    matches = check.pattern.find(text)
    if not (matches and symbol):
        return matches
    places = text.outline.places(symbol)
    if own := [match for match in matches if _is_under(symbol, text, match)]:
        return own
    if places and not _may_have_left(check, text, places):
        return []
    return [m for m in matches if _twin(text.outline.anchor(m.lines).symbol) not in twins]


def _may_have_left(check: QuoteCheck, text: Text, places: list[range]) -> bool:
    """Whether its symbol, which still exists, has lost the quote rather than changed it."""
    quote = check.quote
    if not (quote.fingerprint or is_prose_file(text.path)):
        return False
    if any(len(place) <= len(check.pattern.lines) for place in places):
        return is_prose_file(text.path)
    alike = replacement(check.pattern, check.ref, None, None, text)
    return not (alike and any(alike.first in place for place in places))


def _is_under(symbol: str, text: Text, match: Match) -> bool:
    """A formatter may give a part of a key's value a line, and so a symbol, of its own."""
    if text.outline.anchor(match.lines).symbol == symbol:
        return True
    inside = any(match.first in p and match.last in p for p in text.outline.places(symbol))
    return inside and not is_prose_file(text.path)


def _around(check: QuoteCheck, path: str, text: Text, match: Match) -> Surroundings:
    symbol, place = definition_at(text, match.lines) or (None, range(0))
    # A heading's other sentences are facts of their own.
    if not symbol or is_prose_file(path) or check.quote.kind == "document":
        return Surroundings(path, match.first, symbol, _NOTHING_ELSE, text=text)
    quoted = tokens(" ".join(check.pattern.lines))
    is_all = len(place) == 1 and tokens(text.lines[place.start]) == quoted
    digest = _NOTHING_ELSE if is_all else _stored_digest(text, place)
    return Surroundings(path, match.first, symbol, digest, text=text, place=place)


@lru_cache(maxsize=64)
def _stored_digest(text: Text, place: range) -> str:
    lines = "\n".join(text.lines[place.start : place.stop])
    return _digest(text, place) if mask(lines) == lines else _WITHHELD


def _digest(text: Text, place: range) -> str:
    return text.fingerprint(place, comments=False)


def _digest_in(fingerprint: str | None) -> str | None:
    return fingerprint.partition(" ")[0] if fingerprint else None


def _twins(check: QuoteCheck, text: Text, own: Match, symbol: str | None) -> list[str]:
    copies = sorted(check.pattern.find(text), key=lambda m: abs(m.first - own.first))
    symbols = {text.outline.anchor(copy.lines).symbol for copy in copies[: _TWINS + 1]}
    return sorted(map(_twin, symbols - {symbol}))[:_TWINS]


def _twin(symbol: str | None) -> str:
    return hashlib.sha256((symbol or "").encode(errors="replace")).hexdigest()[:_TWIN_CHARS]


def _accepted(check: QuoteCheck, origin: Origin | None, history: History | None) -> Surroundings:
    """Those in which nothing was asked about the quote."""
    quote = check.quote
    if quote.change:
        kept, commits = quote.change, [quote.change.commit]
    else:
        line = f":{check.ref.lines.start + 1}" if check.ref.lines else ""
        digest = _digest_in(quote.fingerprint)
        kept = OpenChange(diff="", ref=check.path + line, symbol=quote.symbol, fingerprint=digest)
        # Each look asks about what it finds, so only what came after the last one is new.
        commits = [quote.verified_commit, quote.commit]
    ref = Ref.parse(kept.ref)
    for commit in filter(None, commits):
        text = _version(history, commit, ref.written)
        if text and (found := find_origin(check.pattern, ref, text, ())):
            return replace(_around(check, ref.written, text, found.own), commit=commit)
    if origin and not (quote.change or quote.fingerprint) and history and history.complete:
        return _around(check, check.path, origin.text, origin.own)
    first = ref.lines.start if ref.lines else None
    unread = next(filter(None, commits), None)
    return Surroundings(ref.written, first, kept.symbol, kept.fingerprint, unread)


def _version(history: History | None, commit: str, path: str) -> Text | None:
    try:
        return history.at(commit, history.resolve(path)) if history else None
    except Skip:
        return None


def _difference(
    check: QuoteCheck, then: Surroundings, now: Surroundings, match: Match, guessed: bool
) -> str | None:
    """A line that says what a reader is asked about, and the lines that show it."""
    reasons = []
    # A ref that only left out the start of its path never named another file.
    was_there = check.quote.checked or check.tracked
    if guessed:
        reasons.append(f"the quote is gone from {then.path}, and {now.path} has its like")
    elif was_there and names_old_path(check.quote.claim, then.path, now.path):
        reasons.append(f"the claim names {then.path}, and the quote is now in {now.path}")
    if _has_left_its_symbol(check, then, now, match):
        was, new = (each.symbol or "no symbol" for each in (then, now))
        reasons.append(f"the quote stood under {was}, and now stands under {new}")
    elif then.symbol == now.symbol and _differ(then, now):
        reasons.append(f"the quote stands, but {now.symbol} has changed around it")
    if not reasons:
        return None
    old, new_lines = then.lines, now.lines
    shown = [f" {line}" for line in new_lines]
    if old and new_lines and max(len(old), len(new_lines)) <= COMPARED_LINES:
        shown = list(unified_diff(old, new_lines, n=2, lineterm=""))[2:]
    return "\n".join(["; ".join(reasons), *("@@" if s.startswith("@@") else s for s in shown)])


def _has_left_its_symbol(
    check: QuoteCheck, then: Surroundings, now: Surroundings, match: Match
) -> bool:
    text = now.text
    if then.symbol == now.symbol or not (text and text.outline.definitions):
        return False
    if then.text is None:
        # A lost quote took the symbol of the lines in its place.
        unknown = not then.symbol or (check.quote.vanished and not check.quote.change)
        return not (unknown or _is_under(then.symbol or "", text, match))
    if not then.text.outline.definitions:
        return False
    if then.symbol and _is_under(then.symbol, text, match):
        return False
    # A key has a symbol only on a line of its own, which a formatter may give or take.
    if now.symbol and then.line is not None and _held_on_its_line(now.symbol, then.text, then.line):
        return False
    return len({_whole_digest(each) for each in (then.text, text)}) == 2


def _held_on_its_line(symbol: str, text: Text, line: int) -> bool:
    return range(line, line + 1) in text.outline.places(symbol) and not is_prose_file(text.path)


@lru_cache(maxsize=8)
def _whole_digest(text: Text) -> str:
    return text.fingerprint(range(len(text.lines)))


def _differ(then: Surroundings, now: Surroundings) -> bool:
    if then.text and now.text and then.place and now.place:
        return _digest(then.text, then.place) != _digest(now.text, now.place)
    digests = {then.digest, now.digest}
    return len(digests) == 2 and digests.isdisjoint({None, _NOTHING_ELSE, _WITHHELD})
