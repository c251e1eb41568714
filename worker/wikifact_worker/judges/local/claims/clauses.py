"""Finds a clause's subject and main verb by weighing each word that could be the verb."""

from dataclasses import dataclass, replace

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.tokens import Token, Tokens, find, lows

# Weights of a verb reading.
POSSIBLE, LIKELY, CLEAR, CERTAIN = 1, 2, 3, 6

_EMBEDDING = v.SUBORDINATORS | v.RELATIVES
_ORDERS = v.words("never always don't do please")
_COMMON_VERBS = v.MOSTLY_VERBS | v.OFTEN_VERBS
_END = Token(".")


@dataclass(frozen=True)
class Clause:
    """Lead, subject, verb group and rest: "In CI, | the worker | never retries | a job"."""

    tokens: Tokens
    start: int
    verb_at: int
    weight: int

    @property
    def lead(self) -> Tokens:
        return self.tokens[: self.start]

    @property
    def subject(self) -> Tokens:
        end = self.verb_at
        while end > self.start + 1 and self.tokens[end - 1].is_adverb:
            end -= 1
        if lows(self.tokens[end - 2 : end]) == ["no", "longer"]:
            end -= 2
        return () if self.is_order else self.tokens[self.start : end]

    @property
    def is_order(self) -> bool:
        return self.verb_at == self.start or self.tokens[self.start].low in _ORDERS

    @property
    def verb(self) -> Token:
        return self.tokens[self.verb_at]

    @property
    def rest_at(self) -> int:
        return _after_verb_group(self.tokens, self.verb_at)

    @property
    def rest(self) -> Tokens:
        return self.tokens[self.rest_at :]

    @property
    def main_verb(self) -> Token:
        group = self.tokens[self.verb_at : self.rest_at]
        return next((t for t in reversed(group) if t.entry.forms), self.verb)

    @property
    def is_negated(self) -> bool:
        group = lows(self.tokens[self.start + len(self.subject) : self.rest_at])
        return any(w in ("not", "never", "cannot", "longer") or w.endswith("n't") for w in group)

    @property
    def is_plural(self) -> bool:
        if self.verb.low in v.AUXILIARIES - v.MODALS:
            return self.verb.low in v.PLURAL_AUXILIARIES
        forms = self.verb.entry.forms
        return "s" not in forms and ("base" in forms or is_plural(self.subject))


def parse(tokens: Tokens) -> Clause | None:
    start = _subject_start(tokens)
    if start >= len(tokens):
        return None
    best: Clause | None = None
    embedded = False
    resume = start + 1
    for i in range(start + 1, len(tokens)):
        word = tokens[i].low
        if i < resume:
            continue
        if word in _EMBEDDING or word in (",", ";", ":", "and", "&", "but"):
            ends_clause = word == "but" or lows(tokens[i : i + 2]) in ([",", "and"], [",", "but"])
            if best and (best.weight >= LIKELY or (ends_clause and "," not in lows(tokens[:i]))):
                break
            embedded = word in _EMBEDDING or (embedded and word != ",")
            continue
        weight = _weight_after_subject(tokens, start, i)
        if embedded:
            if weight >= LIKELY:
                embedded, resume = False, _after_verb_group(tokens, i)
        elif weight >= POSSIBLE and (not best or weight > best.weight):
            best = Clause(tokens, start, i, weight)
            if weight > CLEAR:
                break
    # "The replica lags by a minute" needs a verb, and has no other.
    is_sentence = tokens[start].low in v.DETERMINERS or tokens[start].is_name
    if best and is_sentence and "s" in best.verb.entry.forms and best.rest:
        best = replace(best, weight=max(best.weight, LIKELY))
    if best and best.weight >= CLEAR and tokens[start].low not in _ORDERS:
        return best
    return _order(tokens, start) or best


def is_plural(phrase: Tokens) -> bool:
    head = phrase[: find(phrase, v.PREPOSITIONS | v.RELATIVES, 1)]
    return any(t.is_plural or t.low in ("they", "we", "you", "i") for t in head[-1:]) or (
        "and" in lows(head)
    )


def verb_weight(tokens: Tokens, i: int) -> int:
    """How much the word and what follows it look like a finite verb."""
    token = tokens[i]
    entry = token.entry
    if token.low in v.AUXILIARIES:
        return CERTAIN if token.text.islower() or i == 0 else 0
    if not _may_be_finite(tokens, i):
        return 0
    after = tokens[i + 1] if i + 1 < len(tokens) else _END
    has_object = after.low in v.DETERMINERS | v.PRONOUNS
    if not entry.forms & {"s", "base"}:
        if "participle" not in entry.forms or has_object:
            return CLEAR + has_object
        is_event = entry.lemma in v.INTRANSITIVE and after.low in v.PREPOSITIONS
        return LIKELY if is_event or after.is_name or after.is_number else POSSIBLE
    if entry.lemma in v.MOSTLY_VERBS:
        prior = 2
    elif not (entry.noun or entry.adjective):
        prior = 3
    else:
        prior = 1 if entry.lemma in v.OFTEN_VERBS else 0 if entry.known or "-" in token.low else -1
    # In "seat holds last ten minutes" the next word is the verb.
    has_complement = any(t.is_number or t.low in v.ARTICLES for t in tokens[i + 2 : i + 3])
    if token.is_plural and after.low in v.MOSTLY_VERBS and has_complement:
        return 0
    return prior + (3 if has_object else _fit(token, after, prior))


def _may_be_finite(tokens: Tokens, i: int) -> bool:
    entry = tokens[i].entry
    after = tokens[i + 1].low if i + 1 < len(tokens) else "."
    if after in v.AUXILIARIES or (after == "of" and entry.noun):
        return False
    return bool(entry.forms - {"ing", "participle"}) and not (i and tokens[i].is_name)


def _fit(verb: Token, after: Token, prior: int) -> int:
    if after.low in v.PARTICLES or (verb.entry.lemma, after.low) in v.VERB_PHRASES:
        return 2
    if after.is_punctuation or after.low in v.CONJUNCTIONS | v.RELATIVES - {"that"}:
        return -1 if prior < 3 else 0
    if after.is_function_word:
        return 1
    if after.is_adverb or after.is_number or after.is_name:
        return 2 if prior > 0 or not after.is_number else 1
    if after.entry.forms & {"s", "base"} and not (after.entry.noun or after.entry.adjective):
        return -2
    # A plural seldom modifies the next noun, as a singular does in "test files".
    if "s" in verb.entry.forms:
        is_object = after.is_plural or after.entry.adjective or not after.entry.noun
        is_compound = verb.low in v.PLURAL_MODIFIERS or after.entry.lemma in _COMMON_VERBS
        return 2 if is_object or not is_compound else 1
    return 1 if prior >= 2 else 0


def _weight_after_subject(tokens: Tokens, start: int, i: int) -> int:
    weight = verb_weight(tokens, i)
    before = tokens[i - 1]
    if before.low in v.PREPOSITIONS | v.ARTICLES | {"and", "or"}:
        return 0
    if weight == CERTAIN or not _may_be_finite(tokens, i):
        return weight
    stands_alone = before.low in ("this", "these", "those", "both", "each", "all")
    if (before.low in v.DETERMINERS and not stands_alone) or before.low.endswith(("'s", "s'")):
        return 0
    if before.is_number and (i - 1 == start or tokens[i - 2].is_function_word):
        return 0
    # An adverb that opens the clause is an adjective: "nightly job".
    is_modified = before.is_adverb and (i - 1 > start or before.is_function_word)
    if is_modified or before.low in v.PRONOUNS | v.RELATIVES | {"longer"}:
        return weight + 2
    if before.low == "," and find(tokens, v.RELATIVES, start) < i:
        return weight + 2
    forms = tokens[i].entry.forms
    if "base" in forms and "past" not in forms:
        subject = tokens[start:i]
        is_after_name = before.is_name and any(t.is_plural or t.low == "and" for t in subject)
        if before.is_plural:
            return weight + 1
        return weight if is_after_name or not tokens[i].entry.noun else min(weight - 2, LIKELY)
    if before.low in v.DETERMINERS:
        return weight - 1
    # A singular noun, then a word in -s, then a value: "the server ticks at 60 Hz".
    has_value = any(token.is_number for token in tokens[i + 1 : i + 3]) and not before.is_plural
    is_after_name = before.is_name and i - 1 > start
    is_terse = i - 1 == start and not before.is_plural and not tokens[i].entry.known
    return weight + ("s" in forms) * max(has_value, is_after_name, 2 * is_terse)


def _order(tokens: Tokens, start: int) -> Clause | None:
    first = tokens[start]
    if first.low in _ORDERS and start + 1 < len(tokens):
        if first.low in v.DO:
            return Clause(tokens, start, start, CLEAR)
        is_bare = "base" in tokens[start + 1].entry.forms
        return Clause(tokens, start, start + 1, CLEAR) if is_bare else None
    if "base" in first.entry.forms and verb_weight(tokens[start:], 0) >= CLEAR:
        return Clause(tokens, start, start, LIKELY)
    return None


def _subject_start(tokens: Tokens) -> int:
    if len(tokens) < 3:
        return 0
    first = tokens[0]
    if first.is_adverb and tokens[1].low == ",":
        return 2
    if first.low not in v.PREPOSITIONS | v.SUBORDINATORS | {"once"}:
        return 0
    comma = find(tokens, {","})
    if first.low not in v.PREPOSITIONS:
        return comma + 1
    if comma < find(tokens, v.AUXILIARIES | {"and"}) or comma < min(6, len(tokens)):
        return comma + 1
    article = find(tokens[:6], v.ARTICLES | v.PRONOUNS, 2)
    if article < len(tokens[:6]) and tokens[article - 1].low not in v.PREPOSITIONS:
        return article
    return 3 if tokens[1].low in v.DETERMINERS else 2


def _after_verb_group(tokens: Tokens, verb_at: int) -> int:
    """Where "must not be cached" or "is never retried" ends."""
    end = verb_at + 1
    last = tokens[verb_at].low
    for i in range(end, len(tokens)):
        token = tokens[i]
        if last not in v.AUXILIARIES | {"be", "been", "being"} or token.is_name:
            break
        wanted = {"base"} if last in v.MODALS | v.DO else {"participle", "ing"}
        if token.low in ("not", "never", "longer"):
            end = i + 1
        elif token.entry.forms & wanted or token.low in ("be", "been", "have"):
            end, last = i + 1, token.low
        elif not token.is_adverb and lows(tokens[i : i + 2]) != ["no", "longer"]:
            break
    return end
