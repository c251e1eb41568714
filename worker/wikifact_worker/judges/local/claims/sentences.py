"""Splits a text at sentence ends, semicolons and bullets, and carries labels to each part."""

import re
from dataclasses import replace

from wikifact_worker.judges.local.claims import gaps
from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import CLEAR, LIKELY, parse
from wikifact_worker.judges.local.claims.coordination import (
    Split,
    Unsafe,
    as_statement,
    split_sentence,
    with_opening,
)
from wikifact_worker.judges.local.claims.fragments import SUBJECTLESS, WHOLE, Shape, read
from wikifact_worker.judges.local.claims.labels import (
    Label,
    list_items,
    take_label,
    with_heading_as_label,
)
from wikifact_worker.judges.local.claims.layout import with_plain_separators
from wikifact_worker.judges.local.claims.notes import split_note, standing_alone
from wikifact_worker.judges.local.claims.predicates import shared_opening
from wikifact_worker.judges.local.claims.stance import is_afterthought, stance_of
from wikifact_worker.judges.local.claims.tokens import BULLET, Tokens, find, lows, render

_CONNECTIVE = re.compile(
    r"(?:(?:also|and|but|plus)\b,?|(?:however|additionally|moreover|furthermore|meanwhile|besides"
    r"|separately|finally|second(?:ly)?|in addition|(?:by|in) contrast|on the other hand) ?,?"
    r"|(?:note|nb|fyi|btw|ps|also|fact|important|reminder) ?[:,]|note that"
    r"|(?:fyi|btw|heads up)(?: -| ?[:,])?)(?= )"
)
_INITIAL = re.compile(r"(?:[A-Z]\.)*[A-Z]")
_OPENERS = v.DETERMINERS | v.PRONOUNS


def split_text(tokens: Tokens) -> Split:
    split = Split()
    label: Label | None = None
    is_terse = _is_terse(tokens)
    laid_out = with_plain_separators(tokens)
    for link, raw in _units(with_heading_as_label(laid_out)):
        if lows(link)[-1:] == ["."] and label and not label.heads_a_list:
            label = None
        unit = _without_connective(raw)
        found = take_label(unit)
        # Under a heading, "owner: ops" is an item and not a new label.
        if found and found[1] and label and label.heads_a_list:
            found = None
        if found:
            label, unit = found
            if not unit:
                continue
        try:
            last = split.parts[-1] if split.parts and not found else None
            if label:
                first, *others = label.items(unit) if is_terse else [unit]
                pieces = label.statements(first, last)
                pieces += [one for item in others for one in label.statements(item, None)]
            elif last:
                sequel = is_terse and _terse_sequel(unit, last, BULLET in lows(link))
                pieces = [sequel or _standalone(unit, last)]
            else:
                pieces = list_items(unit)
        except Unsafe:
            if not split.parts:
                return Split([tokens], sure=False)
            split.parts[-1] += link + raw
            split.sure = False
            continue
        for piece in pieces:
            inner = label.split(piece) if label else split_sentence(piece)
            is_note = is_terse and not label
            for part in inner.parts:
                split.parts += split_note(part) if is_note else [part]
            split.sure &= inner.sure
    if len(split.parts) < 2 or (label and not unit):
        return Split([tokens], split.sure)
    return split


def _is_terse(tokens: Tokens) -> bool:
    """Careful prose has articles and a full stop, and its commas are left to the grammar."""
    if not tokens:
        return False
    is_prose = find(tokens, v.ARTICLES) < len(tokens) or (
        find(tokens, v.AUXILIARIES) < len(tokens) and tokens[0].text.istitle()
    )
    return not (is_prose and tokens[-1].low == ".")


def _terse_sequel(unit: Tokens, last: Tokens, is_bullet: bool) -> Tokens | None:
    """A fragment after a semicolon, where either side lacks the verb that the grammar needs."""
    piece, anchor = read(unit), read(last)
    if piece.shape not in WHOLE | SUBJECTLESS or stance_of(unit):
        return None
    if piece.shape is Shape.CLAUSE or (anchor.shape is Shape.CLAUSE and _is_gapped(unit, last)):
        return None
    if is_bullet and piece.shape not in (Shape.PREDICATE, Shape.PASSIVE):
        return unit
    return standing_alone(piece, anchor)


def _is_gapped(unit: Tokens, last: Tokens) -> bool:
    previous = parse(last)
    return bool(previous and (shared_opening(unit, previous) or gaps.fill_verb(unit, previous)))


def _standalone(unit: Tokens, last: Tokens) -> Tokens:
    previous, clause = parse(last), parse(unit)
    if is_afterthought(unit) or unit[0].low in ("not", "e.g.", "i.e.", "see", "or"):
        raise Unsafe
    if stance_of(unit) and (not clause or clause.is_order or unit[0].low not in _OPENERS - {"i"}):
        return unit
    if not previous or previous.weight < LIKELY:
        # Terse notes have no verbs, so all that shows two statements is that both have substance.
        if min(len(unit), len(last)) < 2 or (
            unit[0].is_function_word and unit[0].low not in ("the", "no")
        ):
            raise Unsafe
        return unit
    is_clear = clause and clause.weight >= CLEAR and not clause.is_order
    if (opening := shared_opening(unit, previous)) and not (is_clear and unit[0].entry.noun):
        return with_opening(
            opening, (replace(unit[0], text=unit[0].low), *unit[1:]), previous
        ).tokens
    if clause:
        if (hedge := stance_of(last)) and hedge.kind == "belief" and unit[0].low in v.PRONOUNS:
            raise Unsafe
        return as_statement(clause, previous).tokens
    if filled := gaps.fill_gap(unit, previous) or gaps.fill_verb(unit, previous):
        return filled
    # In careful prose a lower-case fragment follows an abbreviation: "4 km. south of".
    if last[0].text.istitle() and unit[0].text.islower() and unit[0].entry.known:
        raise Unsafe
    if len(unit) < 3 or unit[0].low in v.FUNCTION_WORDS - {"no"} or unit[0].is_number:
        raise Unsafe
    return unit


def _without_connective(unit: Tokens) -> Tokens:
    found = _CONNECTIVE.match(render(unit[:6]).lower())
    skipped = len(re.findall(r"\w+|[:,-]", found[0])) if found else 0
    return unit[skipped:] or unit


def _units(tokens: Tokens) -> list[tuple[Tokens, Tokens]]:
    """Each sentence, bullet or stretch between semicolons, after the marks that precede it."""
    units: list[tuple[Tokens, Tokens]] = []
    link_at = start = 0
    for i, token in enumerate(tokens):
        is_mark = _is_end_mark(tokens, i)
        if is_mark or _starts_anew(tokens, i):
            # A question keeps its mark, which is what shows it to be one.
            end = i + (is_mark and "?" in token.text)
            if end > start:
                units.append((tokens[link_at:start], tokens[start:end]))
                link_at = end
            start = i + is_mark
    if start < len(tokens):
        units.append((tokens[link_at:start], tokens[start:]))
    return units


def _is_end_mark(tokens: Tokens, i: int) -> bool:
    text = tokens[i].text
    if text in (";", BULLET):
        return True
    if not tokens[i].is_punctuation or text[-1] not in ".!?" or tokens[i].space:
        return False
    if i + 1 == len(tokens) or tokens[i + 1].low in _OPENERS or "\n" in tokens[i + 1].space:
        return True
    return text != "!" and not (i and _INITIAL.fullmatch(tokens[i - 1].text))


def _starts_anew(tokens: Tokens, i: int) -> bool:
    """A new line that is no wrapped one, or a sentence after one that ended inside its quote."""
    token, before = tokens[i], tokens[i - 1]
    if i == 0 or token.is_punctuation or before.is_function_word or before.low == ",":
        return False
    if "\n" in token.space:
        return not token.is_function_word or token.text.istitle()
    return before.text.endswith(('."', ".”")) and token.text.istitle() and token.low in _OPENERS
