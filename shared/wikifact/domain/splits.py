"""An unsure split is no split: each part stands alone and says only what the whole claim said.

This reads structure, not meaning, so it also refuses some sound splits. Keeping a claim whole loses
nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from wikifact.domain import limits
from wikifact.errors import InvalidInput
from wikifact.text import wording
from wikifact.text.terms import content_words, terms

MAX_PARTS = limits.CLAIM_SENTENCES
_LEAST_WORDS = 3
_NEGATION = re.compile(
    r"(?<![\w-])(?:not|no|never|cannot|none|nothing|nobody|neither|nor)(?![\w-])|n['’]t\b", re.I
)
_JOINT = re.compile(
    r"(?:[,;:](?!\S)|\n[ \t]*+[-*•] |(?<!\S)(?:and|but|whereas)(?!\S)|(?<=[,;]) )++"
)
# A negation reaches over "and" and over a comma, but not over one of these.
_FIRM_JOINT = re.compile(r"[;\n]|, and|but|whereas")
# An alternative, a comparison or a reason binds a sentence together as a condition does.
_QUALIFIERS = wording.CONDITIONS | wording.word_set("or than because so otherwise")
_QUALIFIER = re.compile(rf"(?<!\S)(?:{'|'.join(sorted(_QUALIFIERS))})(?!\S)[^,;]*+", re.I)
_LEAD = re.compile(rf"(?i:{'|'.join(sorted(wording.PREPOSITIONS))}) [^,;]*+|[^,;]*?:(?=\s)")


def check_length(claim: str) -> None:
    """An item of a list counts as a sentence."""
    items = filter(str.strip, wording.BULLET.split(claim))
    heading = bool(re.search(r":\s*\n\s*[-*•]\s", claim))
    if (count := sum(len(wording.sentences(item)) for item in items) - heading) > MAX_PARTS:
        raise InvalidInput(too_long(count))


def too_long(count: int) -> str:
    return (
        f"the claim holds {count} sentences, over the limit of {MAX_PARTS};"
        " send one fact a claim, or the whole text to ingest"
    )


def split_problem(claim: str, parts: Sequence[str]) -> str | None:
    """Why the claim must be kept whole, or None if these parts may stand for it."""
    if not 2 <= len(parts) <= MAX_PARTS:
        return f"a split has 2 to {MAX_PARTS} parts"
    if not all(0 < len(part) <= limits.CLAIM_CHARS for part in parts):
        return "a part is empty or too long"
    if any(map(_is_fragment, parts)):
        return "a part does not stand alone"
    sentences = wording.sentences(claim)
    if [part.split() for part in parts] == [sentence.split() for sentence in sentences]:
        return None
    return next(_rewording_problems(claim, sentences, parts), None)


def _is_fragment(part: str) -> bool:
    words = wording.words(part)
    # Scripts without spaces have many terms to a word.
    if not words or max(len(words), len(content_words(part)) // 2) < _LEAST_WORDS:
        return True
    leans = words[0].partition("'")[0] in wording.PRONOUNS | wording.CONNECTIVES
    breaks_off = words[-1] in wording.CONNECTIVES | {"the", "a", "an"} or part[-1] in ",;:"
    return leans or breaks_off or not wording.is_balanced(part)


def _rewording_problems(claim: str, sentences: list[str], parts: Sequence[str]) -> Iterator[str]:
    said = [_meaning(part) for part in parts]
    uses = Counter(word for words in said for word in words)
    # The words that no other part has show where in the claim a part came from.
    own = [{word for word in words if uses[word] == 1} for words in said]
    clauses = [clause for sentence in sentences for clause in _clauses(sentence)]

    if uses.keys() - set(terms(claim)):
        yield "a part adds a word or a number"
    if not all(own):
        yield "a part says nothing of its own"
    for clause in map(_meaning, clauses):
        if not any(clause <= words for words in said):
            yield "the parts lose or rearrange some of the claim"

    negations = [(_meaning(clause), _negations(clause)) for clause in clauses]
    # A list's heading governs every item.
    scopes = [claim] if ":\n" in wording.masked(claim) else sentences
    qualified = [(_meaning(scope), _qualifiers(scope)) for scope in scopes]
    numbered, openings = _words_before_numbers(claim), _openings(sentences)
    for part, mine in zip(parts, own, strict=True):
        if _negations(part) != sum(count for words, count in negations if words & mine):
            yield "a part drops or gains a negation"
        wanted = {word for words, qualifiers in qualified if words & mine for word in qualifiers}
        has = {*terms(part), *wording.words(part)}
        if wanted - has or _QUALIFIERS.intersection(wording.words(part)) - wanted:
            yield "a part drops or gains a condition"
        if numbered.intersection(wording.words(part)) - _words_before_numbers(part):
            yield "a part drops a number"
        first = wording.words(part)[0]
        if _meaning(first) & mine and first not in openings | wording.DETERMINERS:
            yield "a part loses its subject"


def _meaning(text: str) -> set[str]:
    return content_words(text) - {"not", "no", "never"}


def _negations(text: str) -> int:
    return len(_NEGATION.findall(wording.masked(text)))


def _clauses(sentence: str) -> Iterator[str]:
    """The stretches that one part must hold whole."""
    mask, start = wording.masked(sentence), 0
    negated_at = [found.start() for found in _NEGATION.finditer(mask)]
    for joint in _JOINT.finditer(mask):
        is_negated = bool(negated_at) and negated_at[0] < joint.start()
        if not is_negated or _FIRM_JOINT.search(joint[0]):
            yield sentence[start : joint.start()]
            start = joint.end()
            negated_at = [at for at in negated_at if at >= start]
    yield sentence[start:]


def _qualifiers(sentence: str) -> set[str]:
    """The words of its conditions and its opening phrase, which may govern any of it."""
    mask = wording.masked(sentence)
    spans = [*_QUALIFIER.finditer(mask), *filter(None, [_LEAD.match(mask)])]
    found = {word for span in spans for word in _meaning(sentence[span.start() : span.end()])}
    return found | _QUALIFIERS.intersection(wording.words(sentence))


def _words_before_numbers(text: str) -> set[str]:
    """Words that a number follows wherever they occur, as "Python" in "Python 3.7"."""
    pairs = [(word, after[:1].isdigit()) for word, after in pairwise([*wording.words(text), ""])]
    always = {word for word, numbered in pairs if numbered}
    always -= {word for word, numbered in pairs if not numbered}
    return {word for word in always - wording.PREPOSITIONS if _meaning(word)}


def _openings(sentences: list[str]) -> set[str]:
    """Words where a statement can start. After a plain "and" or comma, a verb may come next."""
    found: set[str] = set()
    for sentence in sentences:
        mask = wording.masked(sentence)
        found.update(wording.words(sentence)[:1])
        for joint in _JOINT.finditer(mask):
            word = "".join(mask[joint.end() :].split(maxsplit=1)[:1])
            is_name = word[:1].isupper() or wording.names_code(word)
            if re.search("[;\n]|whereas", joint[0]) or (is_name and _FIRM_JOINT.search(joint[0])):
                found.update(wording.words(word))
    return found
