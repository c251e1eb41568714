"""Reads a stretch of a terse note, where articles and "is" are left out: "dlq enabled"."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import CLEAR, LIKELY, Clause, parse, verb_weight
from wikifact_worker.judges.local.claims.predicates import is_passive, verb_position
from wikifact_worker.judges.local.claims.tokens import Token, Tokens, lows

_ASSIGNMENT = re.compile(r"[A-Za-z_][\w.-]*=[^=]")
_SIGNS = v.ARROWS | {"=", ":", ">=", "<=", "<", ">", "@"}
_LINKS = (v.PREPOSITIONS - {"of", "than", "like"}) | v.words("every thru w/o")
_STATES = v.words(
    """on off only optional mandatory nightly daily hourly weekly monthly yearly quarterly public
    private read-only readonly immutable stateless idempotent unique nullable async manual automatic
    case-sensitive case-insensitive append-only true false unsupported everywhere
    unlimited utc local global strict default"""
)
_OPENS_STATEMENT = v.DETERMINERS - {"this", "these", "those", "both", "either"} | {"only"}
_ORDERS = v.words("never always don't avoid prefer use")
_CONTINUES = v.words(
    """e.g. i.e. eg ie etc including incl incl. excluding such rather else otherwise mostly usually
    especially unlike same see vs vs. aka namely hence meaning plus using depending due thanks
    according regardless based cuz bc b/c tho w/o thru i.e e.g once next last previously formerly"""
)


class Shape(Enum):
    CLAUSE = auto()  # "queries live in sql/"
    ORDER = auto()  # "never commit the lockfile"
    PAIR = auto()  # "backoff 2s", "region: eu"
    STATE = auto()  # "originals kept in glacier", "dlq enabled"
    PLACED = auto()  # "api on fly"
    PREDICATE = auto()  # "runs on lambda"
    PASSIVE = auto()  # "signed with hmac"
    AMOUNT = auto()  # "3 retries", "no autoscaling"
    NAME = auto()  # "dark mode"
    TAIL = auto()  # "not 80", "unless it is cached"


WHOLE = frozenset({Shape.CLAUSE, Shape.ORDER, Shape.PAIR, Shape.STATE, Shape.PLACED})
SUBJECTLESS = frozenset({Shape.PREDICATE, Shape.PASSIVE, Shape.AMOUNT})


@dataclass(frozen=True)
class Fragment:
    tokens: Tokens
    shape: Shape
    subject: Tokens = ()

    @property
    def topic(self) -> Tokens:
        """What the subject is a setting of: "webhook" in "webhook timeout"."""
        words = self.subject
        return words[: next((i for i, t in enumerate(words) if is_setting(t)), len(words))]


def is_assignment(token: Token) -> bool:
    return bool(_ASSIGNMENT.match(token.text))


def is_setting(token: Token) -> bool:
    return token.low in v.SETTINGS


def read(tokens: Tokens) -> Fragment:
    if not tokens:
        return Fragment(tokens, Shape.TAIL)
    first = tokens[0]
    if is_assignment(first) and len(tokens) == 1:
        return Fragment(tokens, Shape.PAIR)
    if len(tokens) > 2 and tokens[1].low in _SIGNS:
        return Fragment(tokens, Shape.PAIR, tokens[:1])
    if (
        len(tokens) > 3
        and tokens[2].low in _SIGNS
        and first.low not in _CONTINUES | v.SUBORDINATORS
    ):
        return Fragment(tokens, Shape.PAIR, tokens[:2])
    if first.low == "no" and tokens[-1].low in ("exceptions", "more", "less", "exception"):
        return Fragment(tokens, Shape.TAIL)
    if first.low in _ORDERS and len(tokens) > 1:
        is_order = tokens[1].entry.forms & {"base"} or first.low not in ("never", "always")
        if is_order:
            return Fragment(tokens, Shape.ORDER)
    if shape := _without_subject(tokens):
        return Fragment(tokens, shape)
    if first.low in _CONTINUES or (first.is_function_word and first.low not in _OPENS_STATEMENT):
        return Fragment(tokens, Shape.TAIL)
    fragment = _with_subject(tokens)
    # "..., a hard dependency" and "..., leaving old rows in place" describe what came before.
    is_aside = first.low in v.ARTICLES or (
        first.entry.lemma in v.MOSTLY_VERBS and "ing" in first.entry.forms
    )
    is_said = fragment.shape in (Shape.CLAUSE, Shape.PAIR, Shape.STATE)
    return Fragment(tokens, Shape.TAIL) if is_aside and not is_said else fragment


def _without_subject(tokens: Tokens) -> Shape | None:
    at = verb_position(tokens)
    verb, rest = tokens[at], tokens[at + 1 :]
    if verb.low in _CONTINUES or (tokens[0].low == "not" and "participle" not in verb.entry.forms):
        return None
    if not rest:
        return Shape.PASSIVE if verb.low in _STATES - v.FUNCTION_WORDS else None
    if verb.low in v.AUXILIARIES - {"was", "were"}:
        return Shape.PREDICATE
    if len(rest) == 1 and rest[0].low in v.PREPOSITIONS - {"on"}:
        return Shape.TAIL
    if verb.low in _STATES - v.FUNCTION_WORDS - v.SETTINGS | {"stale"} and rest[0].low in _LINKS:
        return Shape.PASSIVE
    takes_value = "participle" in verb.entry.forms or verb.low == "valid"
    if is_passive(tokens) or (takes_value and _is_value(rest[0])):
        return Shape.PASSIVE
    # "logs older than 7d" is a noun with its qualifier.
    if "than" in lows(rest[1:2]) and rest[0].low not in ("more", "less", "fewer"):
        return Shape.TAIL
    if "s" not in verb.entry.forms or verb.is_name or verb.low in v.SETTINGS - {"retries"}:
        return None
    clause = parse(tokens)
    has_subject = clause and clause.verb_at > at and clause.weight >= LIKELY and clause.is_plural
    if verb.entry.lemma in v.MOSTLY_VERBS and rest[0].entry.noun:
        has_subject = has_subject and rest[0].entry.lemma in v.MOSTLY_VERBS | v.OFTEN_VERBS
    is_described = rest[0].low in _STATES - {"on", "only"} or is_passive(rest)
    if verb.entry.noun and (has_subject or is_described or _is_participle(rest[0], rest[1:])):
        return None
    is_verb = (
        verb.entry.lemma in v.MOSTLY_VERBS
        or (verb.entry.known and not verb.entry.noun)
        or (verb.entry.lemma, rest[0].low) in v.VERB_PHRASES
        or (
            not rest[0].is_function_word
            and rest[0].low != "next"
            and verb_weight(tokens[at:], 0) >= CLEAR
        )
        or rest[0].low in v.ARTICLES
    )
    return Shape.PREDICATE if is_verb else None


def _clause(tokens: Tokens) -> Clause | None:
    """The grammar's reading, unless its verb is a plural noun: "vm images built by packer"."""
    clause = parse(tokens)
    if not clause or not clause.rest or not clause.verb.is_plural:
        return clause
    is_placed = not clause.verb.entry.known and clause.rest[0].low == "in"
    return None if is_placed or (len(clause.rest) > 1 and is_passive(clause.rest)) else clause


def _with_subject(tokens: Tokens) -> Fragment:
    clause = _clause(tokens)
    if clause and clause.subject and clause.weight >= CLEAR and _is_phrase(clause.subject):
        return Fragment(tokens, Shape.CLAUSE, clause.subject)
    is_counted = tokens[0].is_number or tokens[0].low == "no"
    for i, token in enumerate(tokens[1:7], 1):
        if token.low in v.SUBORDINATORS | v.RELATIVES | v.CONJUNCTIONS:
            break
        if shape := _shape_at(token, tokens[i + 1 :]):
            if is_counted and (i == 1 or shape is not Shape.STATE):
                break
            if clause and clause.subject and clause.weight >= LIKELY and clause.verb_at < i:
                return Fragment(tokens, Shape.CLAUSE, clause.subject)
            return Fragment(tokens, shape, tokens[:i])
    if clause and clause.weight >= LIKELY and not is_counted:
        if clause.is_order:
            return Fragment(tokens, Shape.ORDER)
        if clause.rest:
            return Fragment(tokens, Shape.CLAUSE, clause.subject)
    if is_counted and len(tokens) > 1:
        is_spelt = tokens[0].low in v.NUMBERS and tokens[-1].entry.adverb
        is_linked = tokens[1].is_function_word and tokens[1].low not in v.PARTICLES
        return Fragment(tokens, Shape.TAIL if is_linked or is_spelt else Shape.AMOUNT)
    if clause and clause.rest and clause.subject and clause.subject[-1].is_plural:
        return Fragment(tokens, Shape.CLAUSE, clause.subject)
    if len(tokens) > 1 and is_setting(tokens[-2]) and not is_setting(tokens[-1]):
        return Fragment(tokens, Shape.PAIR, tokens[:-1])
    return Fragment(tokens, Shape.NAME)


def _shape_at(token: Token, rest: Tokens) -> Shape | None:
    """The shape of a fragment whose subject would end before this token."""
    if (token.low in _SIGNS and rest) or _is_value(token) or is_assignment(token):
        return Shape.PAIR
    if token.low in _LINKS and rest:
        return Shape.STATE if token.low == "every" else Shape.PLACED
    if token.low == "default" and rest:
        return None
    if token.low in _STATES or token.low in ("not", "never", "always"):
        return Shape.STATE
    return Shape.STATE if _is_participle(token, rest) else None


def _is_participle(token: Token, rest: Tokens) -> bool:
    forms = token.entry.forms
    is_plain = "participle" in forms and ("base" not in forms or is_passive((token, *rest)))
    return is_plain and ("base" not in forms or bool(rest))


def _is_value(token: Token) -> bool:
    return token.is_number or bool(re.match(r"[/:]\w|~/|v\d|\w+://", token.text))


def _is_phrase(subject: Tokens) -> bool:
    return not any(token.low in _SIGNS | v.SUBORDINATORS for token in subject)
