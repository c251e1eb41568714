"""Recognises a second predicate for a subject already named: "... and retries five times"."""

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import CLEAR, LIKELY, Clause, parse, verb_weight
from wikifact_worker.judges.local.claims.tokens import Tokens, find, lows

_CAUSATIVE = v.words("let make help")


def verb_position(piece: Tokens) -> int:
    """Where the verb of a phrase with no subject would stand, after any adverbs."""
    at = 2 if lows(piece[:2]) == ["no", "longer"] else 0
    while at < len(piece) and piece[at].is_adverb:
        at += 1
    return min(at, len(piece) - 1)


def is_passive(piece: Tokens) -> bool:
    """It begins as "stored in S3" does, and not as "signed cookies"."""
    at = verb_position(piece)
    entry = piece[at].entry
    if "participle" not in entry.forms or entry.lemma in ("die", "graduate", "come", "go"):
        return False
    return all(
        t.low in v.PREPOSITIONS | v.PARTICLES | {"every", ","} or t.entry.adverb
        for t in piece[at + 1 : at + 2]
    )


def shared_opening(piece: Tokens, previous: Clause) -> Tokens | None:
    """The words of the previous clause that the piece continues from, if it is a predicate."""
    at = verb_position(piece)
    verb, forms = piece[at], piece[at].entry.forms
    subject = previous.lead + previous.subject
    with_auxiliary = previous.tokens[: previous.verb_at + 1]
    if not previous.subject or piece[0].low == "not":
        return None
    if verb.is_plural and len(piece) > 3 and is_passive(piece[at + 1 :] or piece):
        return None
    if verb.is_plural and lows(piece[2:3]) == ["than"] and previous.tokens[-1].is_plural:
        return None
    if verb.low in ("is", "are", "was", "were") and (
        (verb.low in v.PLURAL_AUXILIARIES) != previous.is_plural
    ):
        return None
    if verb.low in v.AUXILIARIES:
        return subject if verb.text.islower() or at == 0 else None
    be = find(previous.tokens, v.BE | {"be", "been"}, previous.verb_at)
    if is_passive(piece) and be < previous.rest_at:
        return None if previous.is_negated or not piece[at + 1 :] else previous.tokens[: be + 1]
    weight = verb_weight(piece[at:], 0) + 2 * (at > 0) + _context(piece, previous)
    # After a modal, a bare verb with a plural object is the expected thing: "can ban users".
    if previous.verb.low in v.MODALS and "base" in forms:
        weight += 2 * (len(previous.rest) == len(piece) - 1 and piece[-1].is_plural)
    if weight < LIKELY or _has_own_subject(piece, at, weight):
        return None
    if "s" in forms:
        return None if previous.is_plural else subject
    if "base" in forms and not _has_infinitive(previous):
        is_ability = previous.verb.low == "can" and be < previous.rest_at
        if previous.verb.low in v.MODALS and not is_ability:
            return None if previous.is_negated else with_auxiliary
        if previous.is_plural and not (previous.verb.low in v.DO and previous.is_negated):
            return subject
    is_past = "past" in previous.verb.entry.forms or previous.verb.low in ("was", "were", "had")
    return subject if "past" in forms and piece[at + 1 :] and (is_past or weight > CLEAR) else None


def _context(piece: Tokens, previous: Clause) -> int:
    """What the words before "and" add to the weight of a word that is noun and verb alike."""
    if lows(piece[1:]) == lows(previous.tokens[-1:]):
        return -1
    is_bare = len(piece) == 1 or piece[1].low in v.PREPOSITIONS | v.RELATIVES
    if not is_bare or not piece[0].is_plural:
        return 0
    has_preposition = find(previous.rest, v.PREPOSITIONS) < len(previous.rest)
    if previous.tokens[-1].is_plural:
        # "sends metrics and logs to Loki" joins two nouns, which share the destination.
        return -1 if has_preposition or piece[0].entry.lemma == "write" else -2
    has_value = any(token.is_number for token in piece[2:4])
    return int(has_value and previous.verb.low in v.BE)


def _has_own_subject(piece: Tokens, at: int, weight: int) -> bool:
    """In "logs go to Loki" the first word is no verb, because a likelier one follows."""
    clause = parse(piece)
    if not clause or clause.verb_at <= at or not piece[at].entry.noun:
        return False
    # "writes rejects to a file": a plural would not take a verb in -s.
    if clause.verb_at == at + 1 and piece[at].entry.known and not clause.is_plural:
        return False
    is_short = find(piece, v.DETERMINERS | v.RELATIVES | v.SUBORDINATORS, at + 1) > clause.verb_at
    return is_short and clause.weight >= max(weight, CLEAR) + (weight > CLEAR)


def _has_infinitive(clause: Clause) -> bool:
    rest = clause.rest
    return clause.main_verb.entry.lemma in _CAUSATIVE or any(
        token.low == "to" and "base" in rest[i + 1].entry.forms and verb_weight(rest, i + 1) > 0
        for i, token in enumerate(rest[:-1])
    )
