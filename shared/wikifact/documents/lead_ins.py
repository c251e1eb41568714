"""Lead-ins: the words that a list, a table or a code block continues."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from wikifact.documents.markup import CODE, Block, bare, prose, word_count
from wikifact.documents.sentences import NEGATIVE, is_closed

NEAREST = 4
_TERM = re.compile(r"((?:\x02[^\x03]{0,150}\x03|[^\x02]){1,120}?)(?::| [-–—]{1,2}) +(?=\S)")
# As in a reference: `size` {number} The largest upload.
_NAME = re.compile(r"(\x02[^\x03]{1,150}\x03) +(?=[{(A-Z])")
_NO_TERM = re.compile(r"note|important|warning|caution|tip|nb", re.IGNORECASE)
_ANNOUNCES = re.compile(r"\b(?:the following|as follows|of these|below)\b", re.IGNORECASE)
_FORWARD = re.compile(r",? (?:like (?:this|so)|as follows|as (?:shown )?below)$")
_UNFINISHED = re.compile(
    r"\b(?:below|these|this|that|here|is|are|be|with|using|use|run|running|add|to|by|as|of|in|via"
    r"|and|or|from|like|includes?|including|do|try|it|so|because|you|command)$|\bthe following\b"
    r"|^(?:to|if|for|when|using|with)\b[^,]*$",
    re.IGNORECASE,
)
_RESUMES = re.compile(
    r"(?:and|or|which|to|in|for|then|will|would|should|gives|prints|if|when|where|with|as|but|so"
    r"|is|from|instead|before|after) "
)
_PROCEDURE = re.compile(
    r"\b(?:steps?|procedure|process|in order|lifecycle|how to|runbook)\b|^to \w", re.IGNORECASE
)
_CONNECTIVE = re.compile(r"^(?:Or|And|Also|Now|Next|Finally|Alternatively|Additionally),? (\w)")


# Levels order blocks by nesting: an item's first block, then the rest of it, then its sub-items.
def level(block: Block) -> int:
    return below(block) if block.kind == "row" else within(block) - bool(block.marker)


def within(block: Block) -> int:
    return 2 * block.depth


def below(block: Block) -> int:
    return 2 * block.depth + 1


@dataclass
class _Lead:
    text: str
    level: int
    skipped: bool
    # How many more blocks it governs, if not all at its level.
    left: int | None
    # The nearest negation among it and the lead-ins above it.
    negation: str


class LeadIns:
    """The lead-ins that govern the block being read, outermost first."""

    def __init__(self) -> None:
        self._open: list[_Lead] = []

    def reach(self, block: Block) -> None:
        while self._open and (self._open[-1].level > level(block) or self._open[-1].left == 0):
            self._open.pop()
        if self._open and self._open[-1].left:
            self._open[-1].left -= 1

    def push(self, text: str, at: int, skipped: bool = False, once: bool = False) -> None:
        text = bare(text).rstrip(".:")
        inner = []
        while self._open and (self._open[-1].level > at or self._open[-1].left == 0):
            inner.append(self._open.pop())
        above = self._open[-1].negation if self._open else ""
        negation = text if NEGATIVE.search(text) else above
        self._open.append(_Lead(text, at, skipped, 1 if once else None, negation))
        self._open += [lead for lead in reversed(inner) if lead.left != 0]

    def governs(self, at: int) -> bool:
        return bool(self._open) and self._open[-1].level >= at - 1

    @property
    def skipping(self) -> bool:
        return bool(self._open) and self._open[-1].skipped

    @property
    def negated(self) -> bool:
        return bool(self._open and self._open[-1].negation)

    def texts(self) -> list[str]:
        far = [self._open[-NEAREST - 1].negation] if len(self._open) > NEAREST else []
        return [text for text in (*far, *(lead.text for lead in self._open[-NEAREST:])) if text]


def term(block: Block, text: str) -> str:
    """What an item or a paragraph is about, if it opens like `--port` - … or **Cache:** …"""
    if not (block.marker or block.text.startswith(("**", "__", "`"))):
        return ""
    found = _TERM.match(text)
    if not found or word_count(found[1]) > 6:
        found = _NAME.match(text)
    if not found or _NO_TERM.fullmatch(bare(found[1])):
        return ""
    return found[1] if word_count(found[1]) <= (6 if found[1].startswith(CODE) else 4) else ""


def opens(text: str, block: Block, following: Block) -> bool:
    """Whether the block that follows completes this, the last sentence of its block."""
    if level(following) < within(block):
        return False
    if following.kind == "text" and level(following) == within(block):
        short = bool(block.marker) and word_count(text) <= 4 and not is_closed(text)
        return short or text.endswith((":", "："))
    return not is_closed(text) or bool(_ANNOUNCES.search(prose(text)))


def without_opening(text: str) -> str:
    text = re.sub(r",? e\.?g$", "", text.rstrip(":：.,… "))
    text = _CONNECTIVE.sub(lambda found: found[1].upper(), text)
    return _FORWARD.sub("", text)


def is_complete(text: str) -> bool:
    """Whether a lead-in says something without what it introduces."""
    firm = re.search(r"\d|\b(?:must|requires?|default|supports?|only|not|never)\b", text)
    enough = word_count(text) >= 5 if CODE in text else firm and word_count(text) >= 8
    return bool(enough) and not _UNFINISHED.search(prose(text))


def is_statement(text: str) -> bool:
    """Whether an item with sub-items is more than their label: it gives a value."""
    valued = word_count(text) >= 4 and any(map(str.isdigit, text))
    return valued and not text.endswith(":") and not _UNFINISHED.search(prose(text))


def continues_code(before: Block, block: Block, text: str) -> bool:
    """Whether a paragraph opens with the rest of a sentence that a code block interrupted."""
    # Names such as pip open whole sentences in lower case, but seldom a lead-in.
    midway = resumes(text) or (re.match("[a-z]+ ", text) and text.endswith(":"))
    return before.kind == "code" and not block.marker and bool(midway)


def resumes(text: str) -> bool:
    return bool(_RESUMES.match(text))


def breaks_off(text: str) -> bool:
    return bool(re.search(r" (?:at|the|an?|of|to|with|from|is|are|see|using|by)$", prose(text)))


def is_procedure(lead: str) -> bool:
    """Without such a lead-in or heading, a numbered list mostly holds separate rules."""
    return bool(_PROCEDURE.search(lead))


def is_short_item(item: Block, at: int, lead: str, render: Callable[[str], str]) -> bool:
    if item.kind != "text" or level(item) != at or len(item.text) > 200:
        return False
    text = render(item.text)
    # Steps say little apart, and their order is part of what they say.
    most = (20 if is_procedure(lead) else 8) if item.marker == "number" else 4
    return word_count(text) <= most and not _TERM.match(text) and item.marker != "term"
