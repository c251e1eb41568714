"""Notes in the form "Label: one thing; another", and lists of settings with no verb."""

from dataclasses import dataclass, replace

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import CLEAR, LIKELY, is_plural, parse, verb_weight
from wikifact_worker.judges.local.claims.coordination import (
    Split,
    Unsafe,
    as_statement,
    split_sentence,
)
from wikifact_worker.judges.local.claims.fragments import Shape, read
from wikifact_worker.judges.local.claims.notes import split_note
from wikifact_worker.judges.local.claims.predicates import is_passive, verb_position
from wikifact_worker.judges.local.claims.stance import is_afterthought, stance_of
from wikifact_worker.judges.local.claims.tokens import BULLET, COLON, Token, Tokens, find, lows

_LABEL_WORDS = 8
# These head a list and are not what its items are about.
_HEADINGS = v.words("notes facts gotchas findings learnings conventions details summary info")


@dataclass(frozen=True)
class Label:
    name: Tokens
    # It stands alone on its line, so it covers all the lines under it.
    heads_a_list: bool

    def statements(self, item: Tokens, last: Tokens | None) -> list[Tokens]:
        """The item as statements about the label. `last` is the one before, under this label."""
        prefix = (*self.name, COLON)
        if last and (is_afterthought(item) or item[0].low in ("not", "then", "otherwise")):
            raise Unsafe
        if stance_of((*prefix, Token("x"))):
            return [prefix + item]
        if lows(item[1:2]) == [":"]:
            return [prefix + item]
        if predicate := self._predicate(item):
            return [self.name + predicate]
        clause = parse(item)
        if clause and clause.weight >= LIKELY:
            previous = parse(self._bare(last)) if last else None
            return [prefix + (as_statement(clause, previous).tokens if previous else item)]
        # Under "Required variables:" the items make one list, and none is the whole truth.
        if last and ((len(item) < 2 and "=" not in item[0].text) or self._names_a_list()):
            raise Unsafe
        items = [item] if self._names_a_list() else list_items(item, labelled=True)
        return [prefix + one for one in items]

    def items(self, unit: Tokens) -> list[Tokens]:
        return [unit] if self._names_a_list() else split_note(unit, labelled=True)

    def split(self, statement: Tokens) -> Split:
        bare = self._bare(statement)
        prefix = statement[: len(statement) - len(bare)]
        inner = split_sentence(bare)
        return Split([prefix + part for part in inner.parts], inner.sure)

    def _bare(self, statement: Tokens) -> Tokens:
        size = len(self.name)
        return statement[size + 1 :] if lows(statement[size : size + 1]) == [":"] else statement

    def _names_a_list(self) -> bool:
        clause = parse(self.name)
        return bool(clause and clause.weight >= CLEAR)

    def _predicate(self, item: Tokens) -> Tokens | None:
        is_heading = self.name[-1].low in _HEADINGS
        if is_heading or self._names_a_list() or self.name[0].low in v.PREPOSITIONS:
            return None
        if item[0].low in ("it", "they") and len(item) > 1:
            return item[1:]
        at, clause = verb_position(item), parse(item)
        lowered = (replace(item[0], text=item[0].low, space=" "), *item[1:])
        if is_passive(item) and item[at + 1 :] and "," not in lows(item[at + 1 : at + 3]):
            return (Token("are" if is_plural(self.name) else "is"), *lowered)
        if item[at].entry.noun and read(item).shape is not Shape.PREDICATE:
            return None
        weight = verb_weight(item[at:], 0)
        is_finite = "s" in item[at].entry.forms or item[at].low in v.AUXILIARIES - {"do", "don't"}
        has_subject = clause and clause.verb_at > at and clause.weight >= weight
        return (
            lowered
            if is_finite
            and weight >= LIKELY + item[at].entry.plural * (len(item) < 3)
            and not has_subject
            else None
        )


def with_heading_as_label(tokens: Tokens) -> Tokens:
    """A short first line with no verb, above bullets, is a label that lacks its colon."""
    end = find(tokens, {BULLET})
    heading = tokens[:end]
    if not 0 < end < min(len(tokens), _LABEL_WORDS) or any(t.is_punctuation for t in heading):
        return tokens
    clause = parse(heading)
    return tokens if clause and clause.weight >= LIKELY else (*heading, COLON, *tokens[end:])


def take_label(unit: Tokens) -> tuple[Label, Tokens] | None:
    colon = find(unit, {":"})
    if not 0 < colon < min(len(unit), _LABEL_WORDS + 1):
        return None
    name, item = unit[:colon], unit[colon + 1 :]
    clause = parse(name)
    if item and ("," in lows(name) or (clause and clause.weight >= CLEAR) or ":" in lows(item)):
        return None
    return Label(name, heads_a_list=not item), item


def list_items(unit: Tokens, labelled: bool = False) -> list[Tokens]:
    """Cuts "redis on 6380, postgres on 5433" where each item pairs a name with a value."""
    items, rest = [], unit
    while rest:
        end = find(rest, {","})
        items.append(rest[:end])
        rest = rest[end + 1 :]
    if len(items) < 2 or not all(items):
        return [unit]
    for item in items:
        clause = parse(item)
        if (clause and clause.weight >= LIKELY) or item[0].low in v.FUNCTION_WORDS - {"no"}:
            return [unit]
    # In "tested on chrome 120, firefox 121" every item belongs to the opening words.
    if find(items[0], v.PREPOSITIONS) < len(items[0]) and len(split_note(unit, labelled)) == 1:
        return [unit]
    if not labelled and any(read(item).shape is Shape.PREDICATE for item in items[1:]):
        return [unit]
    pairs = [_is_pair(item) and (labelled or not item[0].is_number) for item in items]
    is_profile = labelled and sum(pairs) > 1 and all(len(item) > 1 for item in items)
    return items if all(pairs) or is_profile else [unit]


def _is_pair(item: Tokens) -> bool:
    if any("=" in token.text.strip("=") or token.text in ("=", ":") for token in item):
        return True
    return len(item) > 1 and any(token.is_number for token in item)
