"""How a claim is worded: its sentences, its function words, and how it differs from another.

The comparisons go by terms and know no grammar, so they hold in any language.
"""

import re

from wikifact.text.terms import content_words, terms

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_CODE_NAME = re.compile(r"`([^`\n]+)`|(\w*[^\W\d]\w*(?:[_/]\w+|\.[^\W\d]\w+)+|(?<!\S)\.\w+)")
# A paraphrase may spend this many words on each that it drops. Beyond that, a text has more to say.
_WORDS_FOR_ONE, _SPARE_WORDS = 2, 2

BULLET = re.compile(r"^[ \t]*+[-*•][ \t]++", re.MULTILINE)
_ENCLOSED = re.compile(
    r"""```.*?``` | ``.+?`` | `[^`]++` | "[^"]*+" | “[^“”]*+” | «[^«»]*+»
    | (?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))++['’](?!\w)
    | \((?:[^()]|\([^()]*+\))*+\) | \[[^\[\]]*+\] | \{[^{}]*+\}""",
    re.VERBOSE | re.DOTALL,
)
_UNCLOSED = re.compile(r"""[`"“”«»()\[\]{}]""")
_STOP = re.compile(r"(?<=[^\s.!?])[.!?]\s++(?=(\S++))|[。！？]\s*+(?=\S)")
_ABBREVIATION = re.compile(
    r"""(?<![\w/.-])(?:(?:[^\W\d]\.)++[^\W\d] | [A-Z] | Mrs? | Ms | Dr | Prof | St | Jr | Sr | Inc
    | Ltd | Co | Corp | No | (?i:vs|cf|etc|approx|incl|excl|esp|resp|fig|max|min))$""",
    re.VERBOSE,
)
_CODE = re.compile(r"`|\w[_./:=@]\w|[a-z][A-Z]|\w\(|(?<!\w)[-_@$./]{1,2}[^\W\d]")
_WORD = re.compile(r"[^\s,;:.!?](?:\S*[^\s,;:.!?])?")


def numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(text))


def overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def absent_words(text: str, other: str) -> list[str]:
    """The words of `text` that carry something which `other` does not have."""
    held = set(terms(other))
    return [word for word in dict.fromkeys(text.split()) if content_words(word) - held]


def is_contained(text: str, other: str) -> bool:
    return not absent_words(text, other)


def says_more(text: str, other: str) -> bool:
    """Does `text` plainly hold a detail that would be lost if only `other` were kept?"""
    added, dropped = absent_words(text, other), absent_words(other, text)
    if len(added) > _WORDS_FOR_ONE * len(dropped) + _SPARE_WORDS:
        return True
    # A figure or a name may be respelt, as 120 s is 2 minutes. It may not come from nowhere.
    detailed = any(numbers(word) or _CODE_NAME.search(word) for word in added)
    return detailed and not dropped


def exchanges_names(one: str, other: str) -> bool:
    """Does each name some code that the other does not, as two errors or two options do?"""
    return all(
        any(_CODE_NAME.search(word) for word in absent_words(text, rest))
        for text, rest in ((one, other), (other, one))
    )


def exchanges_words(one: str, other: str, values: str) -> bool:
    """Apart from these values, does each have a word that the other lacks, as two subjects do?"""

    def own(text: str, rest: str) -> bool:
        return any(not numbers(word) for word in absent_words(text, f"{rest} {values}"))

    return own(one, other) and own(other, one)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = word_set("the a an every each all any no some only")
AUXILIARIES = word_set(
    """is are was were has have had do does did can cannot could may might must shall should will
    would isn't aren't wasn't weren't hasn't haven't don't doesn't didn't can't won't"""
)
PREPOSITIONS = word_set(
    """of in on at by for from to with without into onto under over through via per as after before
    between within during across against behind inside outside about since until upon among"""
)
CONDITIONS = word_set(
    "if when whenever unless until once provided while where wherever without except after before"
)
CONNECTIVES = word_set(
    """and but or nor so yet whereas because although though then else otherwise instead however
    thus hence therefore afterwards rather which"""
)
PRONOUNS = word_set("it its they them their he him his she her this that these those")


def masked(text: str) -> str:
    """The text, at the same length, with `§` over code, quotations and brackets."""
    return _ENCLOSED.sub(lambda found: "§" * len(found[0]), text)


def is_balanced(text: str) -> bool:
    return not _UNCLOSED.search(masked(text))


def words(text: str) -> list[str]:
    """In lower case, without the punctuation around them. What is enclosed is no word."""
    return _WORD.findall(masked(text).lower().replace("’", "'"))


def names_code(text: str) -> bool:
    """Whether it holds something spelt as no word or number is: `run`, max_size, src/app.py."""
    return any(not re.fullmatch(r"\d.\d", found) for found in _CODE.findall(text))


def sentences(text: str) -> list[str]:
    """Cut only where a sentence surely ends, so that a piece may still hold two."""
    mask, found, start = masked(text), [], 0
    for stop in _STOP.finditer(mask):
        if stop[1]:
            opening = text[stop.start(1) : stop.end(1)]
            opens = opening[0].isupper() or names_code(opening) or opening in ("-", "*", "•")
            if not opens or _ABBREVIATION.search(mask, max(stop.start() - 12, 0), stop.start()):
                continue
        found.append(text[start : stop.end()].strip())
        start = stop.end()
    return [*found, text[start:].strip()]
