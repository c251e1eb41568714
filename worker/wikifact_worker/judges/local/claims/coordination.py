"""Splits one sentence where "and", "but" or a comma joins two statements."""

from dataclasses import dataclass, field, replace

from wikifact_worker.judges.local.claims import gaps, references
from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import CLEAR, LIKELY, Clause, is_plural, parse
from wikifact_worker.judges.local.claims.predicates import is_passive, shared_opening
from wikifact_worker.judges.local.claims.stance import governs_sentence, is_afterthought
from wikifact_worker.judges.local.claims.tokens import Tokens, find, lows, mid_sentence

_JOINERS = v.words("and but whereas &")
_AFTER_COMMA = _JOINERS | v.words("while yet plus although though")
_DASHES = v.words(", — – --")
_EMBEDDING = v.SUBORDINATORS | v.RELATIVES | {"provided"}
# "..., which means ..." comments on the whole clause, not on its last noun.
_COMMENTING = v.words("mean make cause allow let prevent keep avoid break lead result explain help")


@dataclass
class Split:
    parts: list[Tokens] = field(default_factory=list)
    sure: bool = True


class Unsafe(Exception):
    """The piece may be a statement of its own, but it would not say the same standing alone."""


def split_sentence(tokens: Tokens) -> Split:
    clause = parse(tokens)
    if not clause or clause.weight < LIKELY:
        return Split([tokens], sure=find(tokens, _JOINERS | {","}) == len(tokens))
    if governs_sentence(tokens):
        return Split([tokens], sure=False)
    if "respectively" in lows(tokens):
        pairs = gaps.pair_up(clause)
        return Split(pairs or [tokens], sure=bool(pairs))
    if aside := _subject_aside(clause):
        main = split_sentence(aside[1])
        return Split([aside[0], *main.parts], main.sure)

    (_, first), *pieces = _pieces(tokens, clause.verb_at)
    split = Split([first])
    previous = replace(clause, tokens=first)
    while pieces:
        link, piece = pieces.pop(0)
        if link[0].low != "and" and link[-1].low in _AFTER_COMMA and "," not in lows(previous.rest):
            piece = _with_whole_subject(piece, pieces)
        try:
            statement = _statement(link, piece, previous, is_last=not pieces)
        except Unsafe:
            statement, split.sure = None, False
        if statement:
            split.parts.append(statement.tokens)
            previous = statement
        else:
            split.parts[-1] += link + piece
            previous = replace(previous, tokens=split.parts[-1])
    return split


def as_statement(clause: Clause, previous: Clause) -> Clause:
    """A clause with a subject of its own, with whatever it borrows from the last one put in."""
    tokens = gaps.fill_predicate(clause, previous) if gaps.is_elliptic(clause) else clause.tokens
    resolved = tokens and references.resolve(replace(clause, tokens=tokens), previous)
    if not resolved:
        raise Unsafe
    statement = parse(resolved)
    if not statement or _corrects(statement, previous):
        raise Unsafe
    return statement


def with_opening(opening: Tokens, piece: Tokens, previous: Clause) -> Clause:
    """A second predicate, behind the subject that it shares."""
    predicate = references.name_objects(piece, previous, same_subject=True)
    if predicate is None or previous.subject[0].low in references.QUANTIFIERS:
        raise Unsafe
    verb_at = previous.verb_at
    if len(opening) <= verb_at:
        verb_at = len(opening) + next(
            i for i, t in enumerate(piece) if t.low in v.AUXILIARIES or t.entry.forms - {"ing"}
        )
    statement = Clause(opening + predicate, previous.start, verb_at, CLEAR)
    if _corrects(statement, previous):
        raise Unsafe
    return statement


def _statement(link: Tokens, piece: Tokens, previous: Clause, is_last: bool) -> Clause | None:
    """The piece as a statement of its own, or None when it only continues the last one."""
    is_bare_comma = lows(link) == [","]
    if piece[0].low in ("which", "who") and is_bare_comma:
        return _about_last_noun(piece[1:], previous)
    if piece[0].low in _EMBEDDING - {"that"} | {"then"} and not _is_fronted(link, piece):
        raise Unsafe
    if piece[0].low in ("not", "or", "rather", "instead", "e.g.", "i.e.", "including", "such"):
        return None
    if is_afterthought(piece):
        raise Unsafe
    opening = shared_opening(piece, previous)
    clause = None if opening else _own_clause(piece, link)
    filled = None
    if not opening and not clause:
        filled = gaps.fill_gap(piece, previous) or gaps.fill_verb(piece, previous)
        if not filled:
            return None
    _check_scope(link, piece, previous, has_subject=bool(clause))
    if opening:
        if is_bare_comma and is_last and is_passive(piece):
            return None
        if not previous.rest and piece[0].low not in v.AUXILIARIES:
            return None
        return with_opening(opening, piece, previous)
    if clause:
        statement = as_statement(clause, previous)
        if not previous.lead or statement.lead:
            return statement
        filled = previous.lead + mid_sentence(statement.tokens)
    if not filled or not (result := parse(filled)):
        raise Unsafe
    return result


def _check_scope(link: Tokens, piece: Tokens, previous: Clause, has_subject: bool) -> None:
    """A condition may reach across "and" in either direction."""
    rest = previous.rest
    has_condition = find(piece, v.CONDITIONS - {"once"}) < len(piece)
    had_condition = find(rest, v.CONDITIONS) < len(rest)
    is_set_off = (
        link[0].low not in ("and", "&") and len(link) > 1 or link[0].low in _JOINERS - {"and", "&"}
    )
    if has_condition and had_condition:
        return
    if _has_open_clause(previous) and not (is_set_off and (has_subject or not had_condition)):
        raise Unsafe
    is_state = previous.verb.low in v.BE | v.HAVE or previous.main_verb.entry.lemma in v.STATIVE
    if has_condition and not is_set_off and not is_state:
        raise Unsafe


def _has_open_clause(clause: Clause) -> bool:
    rest = clause.rest
    if find(rest, _EMBEDDING) < len(rest):
        return True
    start = find(rest, {"after", "before", "since", "once", "as"}) + 1
    inner = parse(rest if clause.main_verb.entry.lemma in v.REPORTING else rest[start:])
    return bool(inner and inner.weight >= CLEAR and not inner.is_order)


def _is_fronted(link: Tokens, piece: Tokens) -> bool:
    return len(link) > 1 and piece[0].low in v.CONDITIONS and "," in lows(piece)


def _own_clause(piece: Tokens, link: Tokens) -> Clause | None:
    clause = parse(piece)
    is_contrast = link[-1].low in _AFTER_COMMA - {"and", "&"}
    if not clause or clause.weight < (LIKELY if is_contrast or len(link) > 1 else CLEAR):
        return None
    if clause.is_order:
        return clause if piece[0].low in ("never", "always", "don't", "do") else None
    subject = clause.subject
    # "the time the change was made" is one noun phrase.
    for before, token in zip(subject, subject[1:], strict=False):
        if token.low in v.ARTICLES | v.PRONOUNS and not before.is_function_word:
            return None
    if clause.verb.low in ("are", "were") and not is_plural(subject) and len(link) == 1:
        raise Unsafe
    return clause


def _corrects(clause: Clause, previous: Clause) -> bool:
    """ "It no longer uses cron; it uses timers" is one correction, and must be judged as one."""
    if lows(clause.subject) != lows(previous.subject) or clause.is_negated or clause.is_order:
        return False
    if previous.verb.low == "used" or (previous.verb.low, clause.verb.low) == ("was", "is"):
        return previous.verb.low == "used" or "now" in lows(clause.tokens)
    old, new = previous.main_verb, clause.main_verb
    if old.low in v.BE and new.low in v.BE:
        values = previous.rest[:1] + tuple(t for t in clause.rest if not t.is_adverb)[:1]
        return previous.is_negated and all(t.is_number or t.is_name for t in values)
    return previous.is_negated and old.entry.lemma == new.entry.lemma


def _pieces(tokens: Tokens, verb_at: int) -> list[tuple[Tokens, Tokens]]:
    """The sentence cut at each possible joint after its verb, as pairs of joint and piece."""
    pieces: list[tuple[Tokens, Tokens]] = []
    link: Tokens = ()
    start, i, in_pair = 0, verb_at + 1, False
    while i < len(tokens) - 1:
        word = tokens[i].low
        end = i + 1
        if word == "and" and (in_pair or _is_fixed_pair(tokens, i)):
            in_pair = False
        elif word in _JOINERS | _DASHES and i > start:
            end += word in _DASHES and tokens[end].low in _AFTER_COMMA
            if end < len(tokens) and not (word == "," and _ends_lead(link, tokens[start:i])):
                pieces.append((link, tokens[start:i]))
                link, start = tokens[i:end], end
        in_pair = in_pair or word in ("between", "both")
        i = end
    return [*pieces, (link, tokens[start:])]


def _is_fixed_pair(tokens: Tokens, at: int) -> bool:
    return {tokens[at - 1].entry.lemma, tokens[at + 1].entry.lemma} == {"read", "write"}


def _ends_lead(link: Tokens, piece: Tokens) -> bool:
    is_lead = piece[0].low in v.CONDITIONS or (piece[0].low in v.PREPOSITIONS and len(piece) < 4)
    return len(link) > 1 and is_lead


def _with_whole_subject(piece: Tokens, pieces: list[tuple[Tokens, Tokens]]) -> Tokens:
    """After ", and" the next "and" may be inside a subject: "the loans and fines pages need"."""
    if not pieces or lows(pieces[0][0]) != ["and"] or find(piece, v.PREPOSITIONS) < len(piece):
        return piece
    joined = piece + pieces[0][0] + pieces[0][1]
    clause = parse(joined)
    if clause and clause.weight >= CLEAR and clause.verb_at > len(piece) + 1:
        del pieces[0]
        return joined
    return piece


def _subject_aside(clause: Clause) -> tuple[Tokens, Tokens] | None:
    """ "X, which is A, does B" as "X is A" and "X does B"."""
    subject = clause.subject
    comma = find(subject, {","})
    if lows(subject[comma + 1 : comma + 2]) not in (["which"], ["who"]) or subject[-1].low != ",":
        return None
    name, aside = subject[:comma], subject[comma + 2 : -1]
    inner = parse(name + aside)
    if not inner or inner.subject != name:
        return None
    return name + aside, clause.lead + name + clause.tokens[clause.start + len(subject) :]


def _about_last_noun(predicate: Tokens, previous: Clause) -> Clause:
    noun = references.last_phrase(previous.rest)
    clause = parse(noun + predicate) if noun else None
    if not clause or clause.subject != noun or clause.main_verb.entry.lemma in _COMMENTING:
        raise Unsafe
    is_thing = noun[-1].is_name or noun[0].low == "the"
    is_remark = clause.main_verb.low in v.BE and lows(clause.rest[:1]) in (
        ["why"],
        ["the"],
        ["how"],
    )
    if not is_thing or is_remark or any(token.is_number for token in noun[:2]):
        raise Unsafe
    return clause
