"""Splits one sentence where "and", "but" or a comma joins two statements."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from wikifact_worker.judges.local.claims import gaps, references
from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import CLEAR, LIKELY, Clause, is_plural, parse
from wikifact_worker.judges.local.claims.joints import AFTER_COMMA, JOINERS, cut, with_whole_subject
from wikifact_worker.judges.local.claims.predicates import is_passive, shared_opening
from wikifact_worker.judges.local.claims.stance import governs_sentence, is_afterthought
from wikifact_worker.judges.local.claims.tokens import Tokens, find, lows, mid_sentence

_SUBJECT_WORDS = 12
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
        return Split([tokens], sure=find(tokens, JOINERS | {","}) == len(tokens))
    # A "subject" this long more likely hides a verb that was missed.
    if governs_sentence(tokens) or find(clause.subject, {","}) > _SUBJECT_WORDS:
        return Split([tokens], sure=False)
    if lows(tokens[clause.verb_at - 2 : clause.verb_at]) == ["not", "only"]:
        plain = split_sentence(tokens[: clause.verb_at - 2] + tokens[clause.verb_at :])
        return plain if len(plain.parts) > 1 else Split([tokens], sure=False)
    if "not only" in " ".join(lows(tokens)):
        return Split([tokens], sure=False)
    if "respectively" in lows(tokens):
        pairs = gaps.pair_up(clause)
        return Split(pairs or [tokens], sure=bool(pairs))
    if aside := _subject_aside(clause):
        main = split_sentence(aside[1])
        return Split([aside[0], *main.parts], main.sure)

    (_, first), *pieces = cut(tokens, clause.verb_at)
    split = Split([first])
    previous = replace(clause, tokens=first)
    host: Clause | None = None
    while pieces:
        link, piece = pieces.pop(0)
        if host and link[0].low == "," and len(link) > 1:
            # The comma closes a relative clause, so what follows is about the main subject again.
            if not shared_opening(piece, host) and not _own_clause(piece, link):
                return Split([tokens], sure=False)
            previous, host = host, None
        if link[0].low != "and" and link[-1].low in AFTER_COMMA and "," not in lows(previous.rest):
            piece = with_whole_subject(piece, pieces)
        try:
            statement = _statement(link, piece, previous, is_last=not pieces)
        except Unsafe:
            statement, split.sure = None, False
        if statement:
            split.parts.append(statement.tokens)
            host = previous if piece[0].low in ("which", "who") else host
            previous = statement
        else:
            split.parts[-1] += link + piece
            previous = replace(previous, tokens=previous.tokens + link + piece)
    return split


def as_statement(clause: Clause, previous: Clause) -> Clause:
    """A clause with a subject of its own, with whatever it borrows from the last one put in."""
    tokens = gaps.fill_predicate(clause, previous) if gaps.is_elliptic(clause) else clause.tokens
    tokens = tokens and tokens + gaps.missing_unit(clause, previous)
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
            i for i, t in enumerate(predicate) if t.low in v.AUXILIARIES or t.entry.forms - {"ing"}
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
    if echo := gaps.uninvert(piece):
        return as_statement(echo, previous)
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
        # "A week after it arrives, the funds are released": what came first was only a lead.
        if is_bare_comma and {"after", "before", "since"} & set(lows(previous.subject)):
            raise Unsafe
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
    is_set_off = lows(link) not in (["and"], ["&"], [","])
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
    is_contrast = link[-1].low in AFTER_COMMA - {"and", "&"}
    if not clause or clause.weight < (LIKELY if is_contrast or len(link) > 1 else CLEAR):
        return None
    if clause.is_order:
        return clause if piece[0].low in ("never", "always", "don't", "do") else None
    subject = clause.subject
    if subject[0].low in ("having", "being") or subject[0].low in v.PREPOSITIONS:
        return None
    # "the time the change was made" is one noun phrase.
    for before, token in pairwise(subject):
        if token.low in v.ARTICLES | v.PRONOUNS and not before.is_function_word:
            return None
    if clause.verb.low in ("are", "were") and not is_plural(subject) and len(link) == 1:
        raise Unsafe
    return clause


def _corrects(clause: Clause, previous: Clause) -> bool:
    """A correction is judged as one claim: "it no longer uses cron; it uses timers"."""
    if lows(clause.subject) != lows(previous.subject) or clause.is_negated or clause.is_order:
        return False
    if previous.verb.low == "used" or (previous.verb.low, clause.verb.low) == ("was", "is"):
        return previous.verb.low == "used" or "now" in lows(clause.tokens)
    old, new = previous.main_verb, clause.main_verb
    if old.low in v.BE and new.low in v.BE:
        values = previous.rest[:1] + tuple(t for t in clause.rest if not t.is_adverb)[:1]
        return previous.is_negated and all(t.is_number or t.is_name for t in values)
    return previous.is_negated and old.entry.lemma == new.entry.lemma


def _subject_aside(clause: Clause) -> tuple[Tokens, Tokens] | None:
    """Reads "X, which is A, does B" as "X is A" and "X does B"."""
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
