"""Words and punctuation. Quotes, code and brackets are single tokens, so nothing splits them."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.lexicon import Entry, look_up

BULLET = "\n-"
_PUNCTUATION = frozenset(",;:.!?")
_TOKEN = re.compile(
    r"""(?P<bullet>(?:\A|\n)[ \t]*+(?:[-*•]|\d{1,2}[.)])(?=[ \t]))
    | \b(?i:it(?=['’]s\b)|they(?=['’]re\b))
    | \b(?i:e\.g|i\.e|vs|approx|incl|excl|cf|resp|mrs?|dr|prof|st|fig|[ap]\.m(?!\.[ ](?-i:[A-Z])))\.
    | \b(?:etc|Inc|Ltd|Co|Corp|Jr|Sr|No|max|min|sec|ca)\.(?=[ ][a-z\d(]|,)
    | (?: ```(?s:.*?)``` | `[^`]++` | (?<!\d)"[^"]*+" | “[^“”]*+” | «[^«»]*+»
        | (?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))++['’](?!\w)
        | \((?:[^()]|\([^()]*+\))*+\) | \[(?:[^\[\]]|\[[^\[\]]*+\])*+\]
        | \{(?:[^{}]|\{[^{}]*+\})*+\}
        | [^\s,;:.!?] | [,;:.!?]++(?=\S) )++
    | [,;:.!?]++""",
    re.VERBOSE,
)
_CONTRACTIONS = {word.replace("'", ""): word for word in v.AUXILIARIES if "'" in word}
_NUMBER = re.compile(r"[~<>$€£]?\d")


@dataclass(frozen=True)
class Token:
    text: str
    space: str = " "

    @cached_property
    def low(self) -> str:
        word = self.text.lower().replace("’", "'")
        return _CONTRACTIONS.get(word, word)

    @cached_property
    def entry(self) -> Entry:
        return look_up(self.low)

    @property
    def is_punctuation(self) -> bool:
        return self.text == BULLET or set(self.text) <= _PUNCTUATION

    @property
    def is_number(self) -> bool:
        return self.low in v.NUMBERS or bool(_NUMBER.match(self.text))

    @property
    def is_name(self) -> bool:
        """Capitalised, quoted, or spelt as no English word is."""
        is_word = self.text.islower() and self.low.replace("-", "").replace("'", "").isalpha()
        return not (is_word or self.is_punctuation or self.is_number or self.is_function_word)

    @property
    def is_function_word(self) -> bool:
        return self.low in v.FUNCTION_WORDS

    @property
    def is_adverb(self) -> bool:
        return self.low in v.ADVERBS or (self.entry.adverb and self.low.endswith("ly"))

    @property
    def is_plural(self) -> bool:
        return self.entry.plural or bool(re.fullmatch("[A-Z]{2,}s", self.text))


Tokens = tuple[Token, ...]
COLON = Token(":", "")


def tokenise(text: str) -> Tokens:
    tokens: list[Token] = []
    done = 0
    for found in _TOKEN.finditer(text):
        word, space = found[0], text[done : found.start()]
        done = found.end()
        if found["bullet"]:
            tokens.append(Token(BULLET, ""))
        elif not space and word in ("'s", "’s", "'re", "’re"):
            tokens.append(Token("is" if word.endswith("s") else "are"))
        else:
            tokens.append(Token(word, space if tokens else " "))
    return tuple(tokens)


def render(tokens: Tokens) -> str:
    return "".join(
        (t.space if t.is_punctuation else t.space or " ") + t.text for t in tokens
    ).strip()


def as_sentence(tokens: Tokens) -> str:
    text = render(tokens)
    # Only a dictionary word is capitalised: the case of a name is part of the name.
    if tokens and tokens[0].entry.known and text[0].islower():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!", "```")) else text + "."


def mid_sentence(tokens: Tokens) -> Tokens:
    first = tokens[0]
    text = first.low if first.low in v.DETERMINERS else first.text
    return (replace(first, text=text, space=" "), *tokens[1:])


def lows(tokens: Tokens) -> list[str]:
    return [token.low for token in tokens]


def find(tokens: Tokens, wanted: frozenset[str] | set[str], start: int = 0) -> int:
    """The position of the first wanted word, or the length when there is none."""
    return next((i for i in range(start, len(tokens)) if tokens[i].low in wanted), len(tokens))


def cut_at(tokens: Tokens, marks: frozenset[str] | set[str]) -> list[tuple[Tokens, Tokens]]:
    """Each stretch between marks, after the marks that precede it. The first has none."""
    pieces: list[tuple[Tokens, Tokens]] = []
    link_at = start = 0
    for i, token in enumerate(tokens):
        if token.low in marks:
            if i > start or not pieces:
                pieces.append((tokens[link_at:start], tokens[start:i]))
                link_at = i
            start = i + 1
    return [*pieces, (tokens[link_at:start], tokens[start:])]
