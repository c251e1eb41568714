"""Makes a clause stand alone by naming what its pronouns point back to."""

from dataclasses import replace

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import Clause, is_plural
from wikifact_worker.judges.local.claims.tokens import Token, Tokens, find, lows, mid_sentence

_THE = Token("the")
_POINTING = v.words("this that these those")
_POSSESSIVE = v.words("its their his her")
_PERSONAL = v.words("it they he she")
_PLURAL = v.words("they their them")
# A subject that begins with one of these names no particular thing.
QUANTIFIERS = v.words("no none nobody nothing neither only some few not either there most many")
_LEANING = v.words("otherwise then else afterwards such instead hence thus therefore so same")
_PARTITIVE = v.words("both each either neither one all some none others most latter former rest")
_SURROUNDINGS = v.words("repo repository project codebase monorepo team wiki year week month")
_JUDGMENTS = v.words("safe unsafe possible impossible necessary important best fine likely")
_PHRASE_END = v.FUNCTION_WORDS - v.DETERMINERS | {",", ";", ":", "."}


def resolve(clause: Clause, previous: Clause) -> Tokens | None:
    """The clause with its references spelt out, or None when one of them is unclear."""
    subject = clause.subject
    if clause.tokens[0].low in _LEANING or {"that", "this", "case", "it"} & set(lows(clause.lead)):
        return None
    predicate = clause.tokens[clause.start + len(subject) :]
    named = _name_subject(clause, previous) if subject else subject
    if named is None:
        return None
    same_subject = lows(named) == lows(previous.subject)
    resolved = name_objects(predicate, previous, same_subject)
    if resolved is None:
        return None
    return clause.lead + (mid_sentence(named) if clause.lead and named else named) + resolved


def name_objects(predicate: Tokens, previous: Clause, same_subject: bool) -> Tokens | None:
    # "Also" points back too, and says nothing once the statement stands alone.
    if (also := find(predicate[:2], {"also"})) < len(predicate[:2]) and len(predicate) > 1:
        predicate = predicate[:also] + predicate[also + 1 :]
    end = find(predicate, v.SUBORDINATORS | v.RELATIVES | {"and", "but", ","})
    for i, token in enumerate(predicate[:end]):
        if token.low in ("there", "this", "latter", "former") and (
            token.low != "this" or i + 1 == end or predicate[i + 1].is_function_word
        ):
            return None
        if token.low not in ("it", "them"):
            continue
        plural = token.low == "them"
        if lows(predicate[i - 1 : i]) == ["of"]:
            return None
        if any(t.entry.noun and t.is_plural == plural for t in predicate[2:i]):
            break
        antecedent = _object(previous, plural, direct=not same_subject)
        if not antecedent and not same_subject:
            fits = previous.is_plural == plural and _is_nameable(previous.subject)
            antecedent = definite(previous.subject) if fits else _object(previous, plural, False)
        if not antecedent:
            return None
        return predicate[:i] + mid_sentence(antecedent) + predicate[i + 1 :]
    return predicate


def last_phrase(tokens: Tokens) -> Tokens:
    """The noun phrase that the tokens end with."""
    start = len(tokens)
    while start and tokens[start - 1].low not in _PHRASE_END:
        start -= 1
        if tokens[start].low in v.DETERMINERS:
            break
    return definite(tokens[start:])


def definite(phrase: Tokens) -> Tokens:
    if phrase and phrase[0].low in ("a", "an"):
        return (_THE, *phrase[1:])
    return (_THE, *phrase) if phrase and phrase[0].is_number and len(phrase) > 1 else phrase


def _name_subject(clause: Clause, previous: Clause) -> Tokens | None:
    subject = clause.subject
    first = subject[0].low
    if first in _PERSONAL and len(subject) == 1:
        return subject if _is_placeholder(clause) else _antecedent(first, previous)
    if first in _POSSESSIVE:
        if not (owner := _antecedent(first, previous)):
            return None
        is_awkward = owner[-1].is_name and owner[-1].low.endswith(("s", "`", '"'))
        if is_awkward or find(owner, v.PREPOSITIONS | v.RELATIVES) < len(owner):
            return (_THE, *subject[1:], Token("of"), *mid_sentence(owner))
        ending = "'" if owner[-1].is_plural else "'s"
        return (*owner[:-1], replace(owner[-1], text=owner[-1].text + ending), *subject[1:])
    if first in _POINTING:
        return _pointed_at(subject, previous)
    if subject[-1].low in _PARTITIVE | {"other", "ones"} or (
        subject[-1].is_number and not subject[1:]
    ):
        return None
    if subject[-1].low in ("it", "them"):
        owner = _antecedent(subject[-1].low, previous)
        return subject[:-1] + mid_sentence(owner) if owner else None
    return subject


def _antecedent(pronoun: str, previous: Clause) -> Tokens | None:
    plural = pronoun in _PLURAL
    if previous.is_plural == plural and _is_nameable(previous.subject):
        return previous.subject
    found = _object(previous, plural, direct=False)
    return None if found and any(token.is_number for token in found) else found


def _is_nameable(subject: Tokens) -> bool:
    return bool(subject) and subject[0].low not in QUANTIFIERS | {"i"}


def _object(clause: Clause, plural: bool, direct: bool) -> Tokens | None:
    """The clause's direct object or, failing that, the object of its only preposition."""
    rest = clause.rest
    if rest and rest[0].low in v.PREPOSITIONS and not direct:
        rest = rest[1:]
    elif clause.verb.low in v.BE:
        return None
    phrase = rest[: find(rest, _PHRASE_END)]
    if not phrase or is_plural(phrase) != plural or lows(rest[len(phrase) :][:1]) == ["of"]:
        return None
    return definite(phrase)


def _pointed_at(subject: Tokens, previous: Clause) -> Tokens | None:
    if len(subject) == 1:
        return _antecedent("they", previous) if subject[0].low in ("these", "those") else None
    noun = subject[-1].low
    if noun in _SURROUNDINGS and subject[0].low == "this":
        return subject
    for phrase in (previous.subject, previous.rest):
        if (at := find(phrase, {noun})) < len(phrase):
            return last_phrase(phrase[: at + 1])
    # "orders_daily runs at night. This DAG ...": a lone name is what the noun describes.
    names = [token for token in previous.tokens if token.is_name and not token.entry.known]
    return previous.subject if tuple(names) == previous.subject else None


def _is_placeholder(clause: Clause) -> bool:
    """The "it" of "it is safe to rerun" and "it takes an hour to build" stands for nothing."""
    rest = clause.rest
    if clause.subject[0].low != "it":
        return False
    if clause.verb.low in ("seems", "appears", "looks"):
        return lows(rest[:1]) in (["that"], ["like"])
    is_judgment = clause.main_verb.low in v.BE and bool(rest) and rest[0].low in _JUDGMENTS
    return is_judgment and lows(rest[1:2]) in (["to"], ["that"])
