"""Turns the makeshift separators of a hurried note into bullets, semicolons and commas."""

import re
from itertools import pairwise

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.fragments import (
    WHOLE,
    Shape,
    is_assignment,
    is_setting,
    read,
)
from wikifact_worker.judges.local.claims.notes import are_apart, is_lasting, without_filler
from wikifact_worker.judges.local.claims.stance import is_afterthought, stance_of
from wikifact_worker.judges.local.claims.tokens import (
    BULLET,
    COLON,
    Token,
    Tokens,
    cut_at,
    find,
    tokenise,
)

_SEMICOLON = Token(";", "")
_DASHES = v.words("- -- — –")
_MARKS = _DASHES | v.ARROWS | v.words("| / // + · • btw fyi also plus")
_STOPS = frozenset({",", ";", ".", ":", BULLET})
_NUMBERED = re.compile(r"(?<!\S)\(?(\d)[.)](?=\s+\S)")
_TITLE_WORDS = 4
_NOTE_WORDS = 30


def with_numbers_as_bullets(text: str) -> str:
    """Puts each item of "1) a 2) b" on a line of its own."""
    marks: list[re.Match[str]] = []
    for mark in _NUMBERED.finditer(text):
        opens = not text[: mark.start()].strip() or text[: mark.start()].rstrip()[-1] in ":-"
        if int(mark[1]) == len(marks) + 1 and (marks or opens or mark[0].endswith(")")):
            marks.append(mark)
    if len(marks) < 2 or any(_is_quoted(text, mark.start()) for mark in marks):
        return text
    for mark in reversed(marks):
        text = f"{text[: mark.start()].rstrip(' ,;')}\n-{text[mark.end() :]}"
    return text


def _is_quoted(text: str, at: int) -> bool:
    return any(text.count(quote, 0, at) % 2 for quote in '`"')


def with_plain_separators(tokens: Tokens) -> Tokens:
    tokens = _title(_settings_run(_inline_bullets(tokens)))
    return tuple(
        token
        for link, stretch in cut_at(tokens, {";", ".", BULLET})
        for token in link + _aside(_marks(stretch))
    )


def _inline_bullets(tokens: Tokens) -> Tokens:
    """After "- a" or "Limits: - a", each further dash on the line starts an item."""
    at = find(tokens, _DASHES | {"*", "•", BULLET})
    is_list = at < len(tokens) and (at == 0 or tokens[at - 1].low == ":")
    if not is_list or any(token.text == BULLET for token in tokens[at + 1 :]):
        return tokens
    return tuple(
        Token(BULLET, "") if t.low in ("-", "*", "•") and not _is_range(tokens, i) else t
        for i, t in enumerate(tokens)
    )


def _is_range(tokens: Tokens, i: int) -> bool:
    return 0 < i < len(tokens) - 1 and tokens[i - 1].is_number and tokens[i + 1].is_number


def _settings_run(tokens: Tokens) -> Tokens:
    """Separates "a=1 b=2" and "a: 1 b: 2", unless they are the arguments of a command."""
    start = next((i for i, token in enumerate(tokens) if is_assignment(token)), len(tokens))
    title, run = tokens[:start], tokens[start:]
    bare = tuple(token for token in title if token.low != ":")
    is_name = read(bare).shape is Shape.NAME and not any(t.is_function_word for t in bare)
    is_titled = not title or (len(bare) <= _TITLE_WORDS and is_name)
    if len(run) > 1 and is_titled and all(is_assignment(t) or t.low == "," for t in run):
        items = tuple(t for one in run if one.low != "," for t in (_SEMICOLON, one))[1:]
        return (*bare, COLON, *items) if bare else items
    starts = {
        i - 1
        for before, i in pairwise(i for i, token in enumerate(tokens) if token.low == ":")
        if i - before in (3, 4)
        and find(tokens[before + 1 : i], _STOPS | _MARKS) == i - before - 1
        and not any("\n" in token.space for token in tokens[before:i])
        and (i - before == 3 or tokens[before + 1].is_number)
    }
    return tuple(t for i, one in enumerate(tokens) for t in (_SEMICOLON, one)[i not in starts :])


def _title(tokens: Tokens) -> Tokens:
    """In "search - backed by X, reindexed nightly" the dash stands for a colon."""
    at = find(tokens, _DASHES | v.ARROWS | {"|"})
    name, rest = tokens[:at], tokens[at + 1 :]
    if not rest or not 0 < at <= _TITLE_WORDS or find(name, _STOPS) < at:
        return tokens
    if read(name).shape is not Shape.NAME:
        return tokens
    is_repeated = find(rest, {tokens[at].low}) < len(rest)
    is_table = find(rest, {",", ";"}) < len(rest) or tokens[at].low in v.ARROWS
    return tokens if is_repeated and is_table else (*name, COLON, *rest)


def _marks(stretch: Tokens) -> Tokens:
    (_, result), *pieces = cut_at(stretch, _MARKS)
    left = result
    for link, right in pieces:
        if len(left) <= _NOTE_WORDS and _is_separator(left, link[0], right):
            result = (*(result[:-1] if result[-1].low in (",", "and") else result), _SEMICOLON)
            result, left = result + right, right
        else:
            result, left = result + link + right, left + link + right
    return result


def _is_separator(left: Tokens, mark: Token, right: Tokens) -> bool:
    if not left or not right or _is_quantity(left, mark, right):
        return False
    if mark.low in v.ARROWS and not (_is_standing(left) and _is_standing(right)):
        return False
    # In "the job also runs nightly" the word joins nothing.
    shape = read(right).shape
    is_second_verb = shape is Shape.PREDICATE and read(left).shape is Shape.CLAUSE and len(left) > 3
    if mark.low == "also" and shape not in WHOLE and not is_second_verb:
        return False
    is_weak = mark.low in ("+", "plus") or (mark.low == "/" and len(right) < 3)
    return _separates(left, right, is_weak)


def _is_standing(tokens: Tokens) -> bool:
    """An arrow between two events is cause and effect, but between two settings it only parts."""
    fragment = read(tokens)
    if fragment.shape is Shape.CLAUSE:
        verb, *rest = tokens[len(fragment.subject) :]
        is_identity = verb.low in v.BE and not all(token.entry.known for token in rest)
        return is_identity or verb.entry.lemma in v.STATIVE
    return fragment.shape is Shape.PAIR and any(map(is_setting, fragment.subject))


def _is_quantity(left: Tokens, mark: Token, right: Tokens) -> bool:
    """The mark is inside a range, a sum or a rate: "02:00 - 04:00", "100 req / min"."""
    if mark.low == "/" and right[0].low in v.PERIODS:
        return not any(token.is_number for token in right[1:3])
    is_counted = len(right) > 1 and right[1].is_plural and read(left).shape is Shape.PAIR
    return left[-1].is_number and right[0].is_number and not is_counted


def _aside(stretch: Tokens) -> Tokens:
    """A closing bracket that holds a statement of its own is set beside the main one."""
    if not stretch or not re.fullmatch(r"\([^()]+ [^()]+\)", stretch[-1].text):
        return stretch
    inner = tokenise(stretch[-1].text[1:-1])
    aside = read(without_filler(inner))
    is_tagged = len(aside.tokens) < len(inner) and aside.shape is not Shape.TAIL
    is_valued = aside.shape in (Shape.PASSIVE, Shape.PREDICATE) and any(
        token.is_number for token in aside.tokens[1:2]
    )
    is_statement = (aside.shape in WHOLE - {Shape.ORDER} and len(aside.tokens) > 2) or is_valued
    # A bracket about "max" or "the default" qualifies the main statement.
    is_statement &= aside.shape is not Shape.CLAUSE or bool(aside.topic)
    if (is_tagged or is_statement) and not stance_of(inner) and _separates(stretch[:-1], inner):
        return (*stretch[:-1], _SEMICOLON, *inner)
    return stretch


def _separates(before: Tokens, after: Tokens, is_weak: bool = False) -> bool:
    if not before or not after or stance_of(before) or is_afterthought(after):
        return False
    stretches = [stretch for _, stretch in cut_at(before, _STOPS - {":"}) if stretch]
    if not stretches or find(before, v.CONDITIONS - {"once"}) < len(before):
        return False
    left = read(without_filler(stretches[-1]))
    if left.shape is Shape.TAIL and len(stretches) > 1:
        left = read(stretches[0])
    if stance_of(after):
        return is_lasting(left)
    right = read(without_filler(after[: find(after, {","})]))
    labelled = find(before, {":"}) < len(before)
    colon = find(left.tokens, {":"})
    if colon < len(left.tokens) and find(after, {":"}) == len(after):
        left = read(left.tokens[colon + 1 :])
    # In "port 5432 - the usual one" the rest is a gloss.
    if right.shape is Shape.NAME and not labelled:
        return False
    if after[0].low in ("it", "they") and left.shape is Shape.CLAUSE:
        return True
    is_statement = left.shape is not Shape.TAIL and (left.shape is not Shape.NAME or labelled)
    return is_statement and are_apart(left, right, is_weak, labelled)
