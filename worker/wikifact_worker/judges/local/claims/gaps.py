"""Restores words that a parallel statement leaves out because its neighbour has said them."""

from dataclasses import replace

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import CERTAIN, Clause, is_plural, parse
from wikifact_worker.judges.local.claims.lexicon import singular, third_person
from wikifact_worker.judges.local.claims.predicates import is_passive
from wikifact_worker.judges.local.claims.tokens import Token, Tokens, find, lows, mid_sentence

_PIVOTS = (v.PREPOSITIONS - {"of", "per", "than", "between"}) | {"if", "when"}
_SETTINGS = v.words("in on for during at by")
_ECHO = v.words("not too also either")


def fill_gap(piece: Tokens, previous: Clause) -> Tokens | None:
    """After "has 6 replicas in production", "2 in staging" is "has 2 replicas in staging"."""
    pivot = find(piece, _PIVOTS, 1)
    if pivot + 1 >= len(piece) or previous.is_negated or piece[0].low in ("not", "then"):
        return None
    value, tokens, rest_at = piece[:pivot], previous.tokens, previous.rest_at
    has_number = any(token.is_number for token in value)
    # "live keys with X" and "patients notified by SMS" bring a subject of their own.
    is_repeated = value[-1].is_plural and value[-1].low in lows(tokens[:rest_at])
    if not has_number and (is_repeated or (pivot > 1 and is_passive(piece[pivot - 1 :]))):
        return None
    wanted = {piece[pivot].low}
    if has_number and wanted <= _SETTINGS:
        wanted |= _SETTINGS
    twins = [i for i in range(rest_at + 1, len(tokens) - 1) if tokens[i].low in wanted]
    if not twins or find(tokens, v.RELATIVES | {"and", "or", ","}, rest_at) < twins[-1]:
        return None
    twin = twins[-1]
    numbers = [i for i in range(rest_at, twin) if tokens[i].is_number]
    prepositions = [i for i in range(rest_at, twin) if tokens[i].low in _PIVOTS]
    if value[0].is_number and numbers:
        unit = tokens[numbers[-1] + 1 : twin] if len(value) == 1 else ()
        return tokens[: numbers[-1]] + value + unit + piece[pivot:]
    if value[0].low in v.PREPOSITIONS:
        return tokens[: prepositions[-1]] + piece if prepositions else None
    return tokens[: prepositions[-1] + 1 if prepositions else rest_at] + piece


def fill_verb(piece: Tokens, previous: Clause) -> Tokens | None:
    """After "plan A allows 5 seats", "plan B 50 seats" is "plan B allows 50 seats"."""
    if filled := _fill_passive(piece, previous):
        return filled
    at = next((i for i, token in enumerate(piece) if token.is_number), 0)
    subject, model, rest = piece[:at], previous.subject, previous.rest
    number = next((i for i, token in enumerate(rest[:3]) if token.is_number), None)
    if not subject or not model or number is None:
        return None
    if subject[-1].low in v.PREPOSITIONS:
        subject = subject[:-1]
    unit, old_unit = piece[at + 1 :], rest[number + 1 :]
    if not subject or any(t.is_function_word for t in subject if t.low not in v.ARTICLES):
        return None
    if subject[-1].low != model[-1].low and not (unit and lows(unit) == lows(old_unit)):
        return None
    verb = previous.tokens[previous.start + len(model) : previous.rest_at + number]
    return previous.lead + subject + verb + (piece[at],) + (unit or old_unit)


def _fill_passive(piece: Tokens, previous: Clause) -> Tokens | None:
    """After "the site is hosted on A", "the API on B" is "the API is hosted on B"."""
    model, rest = previous.subject, previous.rest
    at = find(piece, v.PREPOSITIONS)
    if not model or not 0 < at < len(piece) - 1 or lows(rest[:1]) != [piece[at].low]:
        return None
    subject = piece[:at]
    is_parallel = subject[-1].low == model[-1].low or (
        (subject[0].low == "the") == (model[0].low == "the") != (lows(rest[1:2]) == ["the"])
        and (previous.verb.low in v.BE or len(subject) == len(model) > 1)
    )
    is_parallel |= previous.verb.low == "are" and subject[-1].is_plural and not rest[-1].is_plural
    if not is_parallel or is_plural(subject) != previous.is_plural or subject[0].is_number:
        return None
    verb = previous.tokens[previous.start + len(model) : previous.rest_at]
    return previous.lead + subject + verb + piece[at:]


def uninvert(piece: Tokens) -> Clause | None:
    """Reads "as is the scheduler" and "so does the worker", with the subject first."""
    if len(piece) < 3 or piece[0].low not in ("as", "so") or piece[1].low not in v.AUXILIARIES:
        return None
    if piece[2].low in v.PRONOUNS | {"not"} or piece[2].entry.adjective or parse(piece[2:]):
        return None
    return Clause((*piece[2:], piece[1]), start=0, verb_at=len(piece) - 2, weight=CERTAIN)


def missing_unit(clause: Clause, previous: Clause) -> Tokens:
    """After "cards settle in two days", "transfers settle in five" lacks "days"."""
    rest, model = clause.rest, previous.rest
    is_parallel = lows(rest[:-1]) == lows(model[:-2]) and clause.verb.low == previous.verb.low
    is_counted = len(model) > 1 and model[-2].is_number and model[-1].is_plural
    is_bare = bool(rest) and rest[-1].is_number and clause.verb.low not in v.BE
    return model[-1:] if is_parallel and is_counted and is_bare else ()


def is_elliptic(clause: Clause) -> bool:
    after = clause.tokens[clause.verb_at + 1 :]
    return clause.verb.low in v.AUXILIARIES and set(lows(after)) <= _ECHO


def fill_predicate(clause: Clause, previous: Clause) -> Tokens | None:
    """After "timeouts are retried", "declines are not" is "declines are not retried"."""
    said = tuple(token for token in clause.tokens if token.low not in _ECHO - {"not"})
    predicate = previous.tokens[previous.verb_at + 1 :]
    while predicate and predicate[0].low in ("not", "never", "always", "also"):
        predicate = predicate[1:]
    if previous.verb.low not in v.AUXILIARIES - {"has", "have"} and clause.verb.low in v.DO:
        lemma = "have" if previous.verb.low in v.HAVE else previous.verb.entry.lemma
        return (*said, Token(lemma), *predicate)
    families = (v.BE, v.DO, v.HAVE, v.MODALS)
    is_parallel = any({clause.verb.low, previous.verb.low} <= family for family in families)
    return said + predicate if is_parallel and predicate else None


def pair_up(clause: Clause) -> list[Tokens] | None:
    """One statement for each pair in "A and B use 4 and 12 threads respectively"."""
    rest = tuple(token for token in clause.rest if token.low != "respectively")
    subjects, values = _items(clause.subject), _items(rest)
    if len(subjects) != len(values) or len(values) < 2:
        return None
    verb = clause.tokens[clause.start + len(clause.subject) : clause.rest_at]
    parts = []
    for (subject, is_one), value in zip(_whole_subjects(subjects), _whole(values), strict=True):
        agreed = (Token(third_person(verb[0].low)), *verb[1:]) if is_one else verb
        parts.append(clause.lead + mid_sentence(subject) + agreed + value)
    return parts


def _items(tokens: Tokens) -> list[Tokens]:
    items = []
    while tokens:
        end = find(tokens, {",", "and"})
        items.append(tokens[:end])
        tokens = tokens[end + 1 :]
    return [item for item in items if item]


def _whole_subjects(items: list[Tokens]) -> list[tuple[Tokens, bool]]:
    """Each subject with the words that the list shares, and whether it is singular."""
    first, last = items[0], items[-1]
    prepositions = [i for i, token in enumerate(first) if token.low in v.PREPOSITIONS]
    if prepositions and find(last, v.PREPOSITIONS) == len(last):
        prefix = first[: prepositions[-1] + 1]
        return [(item, False) for item in (first, *(prefix + item for item in items[1:]))]
    shares_noun = len(last) > 1 and last[-1].is_plural and not first[-1].is_plural
    if not shares_noun or last[0].low in v.DETERMINERS:
        return [(item, not item[-1].is_plural) for item in items]
    noun = (*last[1:-1], replace(last[-1], text=singular(last[-1].text)))
    cores = [first[-1:], *items[1:-1], last[:1]]
    return [(first[:-1] + core + noun, True) for core in cores]


def _whole(items: list[Tokens]) -> list[Tokens]:
    first, last = items[0], items[-1]
    numbers = [i for i, token in enumerate(first) if token.is_number]
    if numbers and last[0].is_number:
        start, end = numbers[-1], len(first) - numbers[-1]
        end = min(end, find(last, v.PREPOSITIONS))
    else:
        is_shared = last[0].low not in v.PREPOSITIONS
        after = [i + 1 for i, token in enumerate(first) if token.low in v.PREPOSITIONS]
        start, end = after[-1] if after and is_shared else 0, find(last, v.PREPOSITIONS, 1)
    cores = [first[start:], *items[1:-1], last[:end]]
    return [first[:start] + core + last[end:] for core in cores]
