"""A claim's sentences, and the closed classes of English words that tie statements together."""

import re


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
