"""Splits a terse note at its commas: "retry limit 5, backoff 2s, dlq enabled"."""

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.fragments import (
    SUBJECTLESS,
    WHOLE,
    Fragment,
    Shape,
    is_setting,
    read,
)
from wikifact_worker.judges.local.claims.stance import QUESTION, is_afterthought, stance_of
from wikifact_worker.judges.local.claims.tokens import COLON, Tokens, cut_at, find, lows

_JOINTS = v.words(", and & but")
_FILLERS = v.words("also and plus but btw fyi")
_POINTING = v.words("it its they them their that this these those there which theirs same")
_STAGES = v.words("prod production staging dev development local ci test qa")
_LIMITS = v.words("limit retries attempts tries")
_NEGATIONS = v.words("not no never isn't doesn't")
_SCOPING = v.CONDITIONS - {"once"} | v.RELATIVES | v.words("because so where whether")


def split_note(tokens: Tokens, labelled: bool = False) -> list[Tokens]:
    """The note's statements. Under a label, one with no subject is about the label."""
    (_, head), *pieces = cut_at(tokens, _JOINTS)
    last = read(head)
    # A hedge or a question mark at either end covers the whole note.
    if not pieces or stance_of(head) or stance_of(tokens[-1:]) == QUESTION:
        return [tokens]
    if is_afterthought(pieces[-1][1]) or not _can_open(last, read(pieces[0][1]), labelled):
        return [tokens]
    parts, anchor, in_list = [head], last, False
    for link, raw in pieces:
        piece = read(without_filler(raw))
        stance = stance_of(piece.tokens)
        if stance and not is_lasting(anchor):
            return [tokens]
        if not stance and (filled := _with_other_value(parts[-1], piece.tokens)):
            parts.append(filled)
            continue
        is_apart = bool(stance) or (
            find(parts[-1], _SCOPING) == len(parts[-1])
            and not (in_list and piece.shape not in (Shape.CLAUSE, Shape.PREDICATE))
            and are_apart(last, piece, lows(link)[-1] in ("and", "&"), labelled)
        )
        whole = piece.tokens if stance else standing_alone(piece, anchor, labelled)
        if is_apart and whole:
            parts.append(whole)
            anchor = piece if piece.topic and whole == piece.tokens else anchor
            last, in_list = piece, False
        else:
            parts[-1] += link + raw
            in_list = piece.shape is Shape.NAME
    return parts


def without_filler(tokens: Tokens) -> Tokens:
    while len(tokens) > 1 and tokens[0].low in _FILLERS:
        tokens = tokens[1:]
    return tokens[:-1] if len(tokens) > 2 and tokens[-1].low in ("btw", "fyi") else tokens


def is_lasting(fragment: Fragment) -> bool:
    """Beside a status note, "tests passed" is more of the same, but "port is 80" is a fact."""
    if fragment.shape is Shape.CLAUSE:
        verb = fragment.tokens[len(fragment.subject) :][:2]
        if any(token.entry.lemma in ("pass", "fail") for token in verb):
            return False
        return not any(t.entry.forms & {"ing", "past"} for t in verb[:1]) and not (
            verb[0].low in v.BE and verb[-1].entry.forms & {"ing"}
        )
    return fragment.shape is Shape.PAIR and any(map(is_setting, fragment.subject))


def are_apart(left: Fragment, right: Fragment, is_weak: bool, labelled: bool = False) -> bool:
    """Are they two statements? A weak joint, such as "and" or "+", more often joins two nouns."""
    if Shape.TAIL in (left.shape, right.shape) or _corrects(left, right):
        return False
    # "ports 80, 443 open" goes on with a list of numbers.
    is_series = any(t.is_plural and not is_setting(t) for t in left.tokens[-2:-1])
    if is_series and left.tokens[-1].text.isdigit() and right.tokens[0].text.isdigit():
        return False
    if right.shape is Shape.NAME:
        is_profile = left.shape in (Shape.PAIR, Shape.AMOUNT) and not is_weak
        return is_profile and len(right.tokens) > 1 and (labelled or bool(left.topic))
    if left.shape is Shape.NAME:
        return not is_weak and right.shape in WHOLE | SUBJECTLESS
    has_link = find(left.tokens, v.PREPOSITIONS) < len(left.tokens)
    has_verb = left.shape in (Shape.CLAUSE, Shape.PREDICATE, Shape.ORDER)
    # "bucket for logs and traces is obs" has one subject.
    if is_weak and left.shape is Shape.PLACED and left.tokens[-1].is_plural:
        return right.shape is Shape.PLACED and (
            "for" not in lows(left.tokens) or "for" in lows(right.tokens)
        )
    if is_weak and right.shape is not Shape.CLAUSE:
        kinds = {left.shape, right.shape}
        is_parallel = len(kinds) == 1 or kinds == {Shape.STATE, Shape.PASSIVE}
        is_parallel |= kinds <= {Shape.STATE, Shape.PLACED, Shape.CLAUSE} and has_link
        is_parallel |= kinds <= {Shape.STATE, Shape.PAIR, Shape.AMOUNT} and (
            labelled or Shape.AMOUNT not in kinds
        )
        if not is_parallel and not (has_verb and right.shape is Shape.PREDICATE):
            return False
    match right.shape:
        case Shape.PLACED:
            # In "stores users, orders in postgres" the place belongs to both nouns.
            return has_link or not has_verb or not left.tokens[-1].is_plural
        case Shape.PAIR:
            return not (left.shape is not Shape.PAIR and _are_versions(left, right))
        case Shape.AMOUNT:
            # "delays are 1 s, 5 s" lists values of one thing.
            return right.tokens[-1].low != left.tokens[-1].low
        case Shape.PASSIVE:
            # In "uses pnpm 9, pinned in package.json" it describes the object.
            return labelled or not has_verb or has_link or find(left.tokens, v.BE) < 6
    return True


def standing_alone(piece: Fragment, anchor: Fragment, labelled: bool = False) -> Tokens | None:
    """The piece with the subject that it borrows, or None when that is unclear."""
    tokens = piece.tokens
    if lows(tokens[-2:]) == ["after", "that"] and find(anchor.subject, _LIMITS) < len(
        anchor.subject
    ):
        return tokens[:-1] + anchor.tokens
    # With no verb before it, there is no object that "it" could stand for.
    if (
        anchor.subject
        and anchor.shape is not Shape.CLAUSE
        and lows(tokens[-1:]) in (["it"], ["them"])
    ):
        tokens = tokens[:-1] + anchor.subject
    if find(tokens, _POINTING) < len(tokens):
        return None
    if tokens and tokens[0].low == "not" and anchor.shape is Shape.CLAUSE:
        return None
    if labelled and not anchor.subject:
        return tokens
    if piece.shape in (Shape.PREDICATE, Shape.PASSIVE):
        if anchor.shape is Shape.NAME:
            return (*anchor.tokens, COLON, *tokens)
        subject = anchor.subject if anchor.shape is not Shape.PAIR else anchor.topic
        if labelled and anchor.shape is Shape.PAIR:
            return tokens
        return (subject or anchor.subject) + tokens if anchor.subject else None
    if piece.shape is Shape.AMOUNT and anchor.shape is Shape.CLAUSE and tokens[0].is_number:
        verb, *rest = anchor.tokens[len(anchor.subject) :]
        if verb.entry.lemma in v.STATIVE | v.HAVE and rest and rest[0].is_number:
            return (*anchor.subject, verb, *tokens)
    is_bare_setting = piece.subject and not piece.topic and piece.shape is not Shape.PLACED
    is_attribute = piece.shape is Shape.AMOUNT or is_bare_setting
    topic = anchor.tokens if anchor.shape is Shape.NAME else anchor.topic
    # "english only" is itself an attribute of something else.
    is_topic = anchor.shape is not Shape.STATE or len(anchor.tokens) > 2
    if is_attribute and topic and is_topic and not labelled:
        return (*topic, COLON, *tokens)
    return tokens


def _with_other_value(last: Tokens, piece: Tokens) -> Tokens | None:
    """After "sample rate 0.1 in prod", "1.0 in staging" is "sample rate 1.0 in staging"."""
    is_by_stage = len(piece) == 2 and {last[0].low, piece[0].low} <= _STAGES
    if is_by_stage and len(last) > 2 and last[-1].is_number and piece[1].is_number:
        return (piece[0], *last[1:-1], piece[1])
    if len(piece) < 3 or not piece[0].is_number or find(last, _SCOPING | _JOINTS) < len(last):
        return None
    at = find(piece[:3], v.PREPOSITIONS - {"of"})
    if at >= min(3, len(piece) - 1):
        return None
    twins = (i for i in range(1, len(last) - at - 1) if last[i + at].low == piece[at].low)
    return next((last[:i] + piece for i in twins if last[i].is_number), None)


def _can_open(head: Fragment, following: Fragment, labelled: bool) -> bool:
    # Before a plural verb the head may be the first of several subjects.
    is_singular = following.shape is Shape.CLAUSE and not following.subject[-1].is_plural
    is_singular &= not v.PLURAL_AUXILIARIES & set(lows(following.tokens))
    is_said = len(head.tokens) > 2 and (
        following.shape in (Shape.PAIR, Shape.PREDICATE) or is_singular
    )
    is_profile = head.shape is Shape.NAME and (labelled or is_said)
    return head.shape in WHOLE | SUBJECTLESS or is_profile


def _corrects(left: Fragment, right: Fragment) -> bool:
    """A correction is judged as one claim: "dont use pip, use uv"."""
    is_denied = find(left.tokens, _NEGATIONS | {"don't", "deprecated"}) < len(left.tokens)
    if not is_denied or find(right.tokens, _NEGATIONS) < len(right.tokens):
        is_choice = left.shape is Shape.ORDER and len(left.tokens) < 3
        is_choice &= right.tokens[0].low in ("avoid", "never")
        return is_choice or "instead" in lows(right.tokens)
    verbs = {token.entry.lemma for token in left.tokens}
    return right.tokens[0].entry.lemma in verbs or right.tokens[0].low == "use"


def _are_versions(left: Fragment, right: Fragment) -> bool:
    """In "runs on debian 12, rhel 9" the second is one more item of a list."""
    name, number = right.tokens[0], right.tokens[-1]
    is_version = len(right.tokens) == 2 and not is_setting(name) and not number.text[-1].isalpha()
    is_named = any(not t.is_function_word and not is_setting(t) for t in left.tokens[-2:-1])
    return is_version and is_named and left.tokens[-1].is_number
