"""A paragraph's sentences, each joined to the one before it if it cannot be read without it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from wikifact.documents.blocks import Block
from wikifact.documents.inline import prose, word_count
from wikifact.documents.noise import is_concrete
from wikifact.domain import limits

# Markup can make a claim's source a few times as long as the claim.
SOURCE_CHARS = 3 * limits.CLAIM_CHARS
JOINED_CHARS = 700

_UNBREAKABLE = re.compile(
    r"``[^`]{1,500}``|`[^`]{1,500}`|\[[^\[\]]{0,300}\]|\([^()]{0,400}[^().!?]\)|<[^<>]{1,400}>"
    r"|~~[^~]{1,500}~~"
)
_STOP = re.compile(
    r"[.!?](?<![.!?]{2})[*_\"'”’»)]{0,4}(?=\s+(\S))|[。！？][」』）*]{0,3}(?=\s*(\S))"
)
_ABBREVIATION = re.compile(
    r"(?<![\w/-])(?:(?i:e\.g|i\.e|vs|cf|a\.k\.a|aka|approx|incl|resp|fig|ca"
    r"|z\. ?b|bzw|ggf|т\. ?[ек]|напр|см)"
    r"|Mrs?|Ms|Dr|St|Inc|No|Nr|U\.S|[A-Z]|z|d)$"
)
_LABELLED = re.compile(r"\s*[*_`]{0,2}\w[\w /()-]{0,30}[*_`]{0,2} ?[:=][*_]{0,2}\s")
_SELF = (
    r"(?:project|library|package|repo|repository|tool|service|app|module|crate|plugin|program"
    r"|framework)"
)
_LEANING = re.compile(
    r"(?:It|Its|They|Their|Them|He|She|These|Those|That|Such|Both|Either|Neither|Otherwise"
    r"|Rather|However|Instead|But|And|So|Then|Thus|Hence|Therefore|Consequently|Which"
    r"|Where(?= CODE)"
    r"|Doing so|If (?:so|not),|(?:If|When|Once|Unless) (?:it|they|this|that|these|(?:not )?\w+ed,"
    r"|(?:not |un)?set|given|true|false|present)|In (?:particular|other words|contrast|addition"
    r"|(?:that|this|which|either|both|such) cases?)|As (?:a result|such)|Because of this"
    r"|For (?:this|that)|To (?:do|fix|avoid|enable|disable|change) (?:this|so|that|it)"
    r"|The (?:former|latter|same|reason|rest|others?|difference|(?:one |only )?exception)"
    r"|Another|Similarly|Likewise|Conversely|Moreover|Furthermore|Useful|Exceptions?:"
    r"|Only (?:exception|useful|used|available|applies|works)|Defaults?(?: to|:| is| value)"
    r"|The default(?: value)? is|(?:May|Can|Must) be"
    rf"|This(?! {_SELF}\b)|Он|Она|Оно|Они|Это|Его|Её|Их|Иначе|Однако|Er|Es|Sie|Dies|Diese[rs]?"
    r"|Il|Elle|Cela|Esto)(?![\w-])|它|这|それ|これ|\(.*\)\.?$"
)
_POINTS_BACK = re.compile(
    rf"^(?:\S+ ){{1,9}}?(?:these|those|this(?! {_SELF}\b)|therefore|thus|however|the same)\b"
    r"|^(?:\S+ ){1,5}?(?:it|them|they|such|instead)\b|\b(?:do so|as well|too|that|there)\.?$"
)
_EMPTY_IT = re.compile(r"It(?: is|['’]s) (?:\w+ ){1,3}(?:to|that)\b")
_CLOSED = re.compile(r"(?<!\.)[.!?。！？][\"'”’)\x05]*$")
_DEFINES = re.compile(r"((?:\S+ ){1,4}?)is an? ")


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    end: int

    def joined(self, other: "Sentence", between: str = " ") -> "Sentence":
        return Sentence(self.text + between + other.text, self.start, other.end)


def split(block: Block, render: Callable[[str], str]) -> list[Sentence]:
    found = []
    start = 0
    for end in sorted({*_ends(block.text), len(block.text)}):
        source = block.text[start:end]
        at = block.start + end - len(source.lstrip())
        source, start = source.strip(), end
        if len(source) <= SOURCE_CHARS and (text := render(source.removesuffix("\\"))):
            found.append(Sentence(text, at, at + len(source)))
    return found


def _ends(source: str) -> Iterator[int]:
    masked = _UNBREAKABLE.sub(lambda found: "X" * len(found.group()), source)
    for stop in _STOP.finditer(masked):
        before = masked[max(stop.start() - 12, 0) : stop.start()]
        # Names such as pip open sentences in lower case.
        doubtful = (stop[1] or "").islower() and re.search(r"(?:\.\w+|\betc|\b\w{1,2}|\W)$", before)
        if stop[2] or not (doubtful or _ABBREVIATION.search(before)):
            yield stop.end()
    # Notes often hold one statement a line, with no full stop.
    lines = source.split("\n")
    listed = not source.rstrip("*_").endswith((".", ":", "。")) and all(
        not line.lstrip()[:1].islower() and not line.rstrip().endswith(",") for line in lines
    )
    end = 0
    labelled = False
    for line in lines:
        label = _LABELLED.match(line)
        if end and masked[end - 1] == "\n" and (listed or (label and labelled)):
            yield end
        labelled = labelled or bool(label)
        end += len(line) + 1


def leans(text: str) -> bool:
    """Whether it opens by pointing to something said before."""
    words = prose(text)
    return bool(_LEANING.match(words)) and not _EMPTY_IT.match(words)


def points_back(text: str) -> bool:
    return bool(_POINTS_BACK.search(prose(text)))


def gives_default(text: str) -> bool:
    return bool(re.match(r"(?:The d|D)efault", text))


def survives_alone(text: str) -> bool:
    """Whether a pronoun with nothing to lean on is likely to mean the section's subject."""
    return text.startswith(("It ", "Its ", "They ", "Default")) and is_concrete(text)


def opens_section(text: str) -> bool:
    """Whether, with nothing before it, it points to its heading."""
    return bool(
        re.match(r"(?:It|Its|They|Their|This|These|Default\w*|If \w+|When \w+|\w+ be)\b", text)
    )


def is_closed(text: str) -> bool:
    return bool(_CLOSED.search(text[-6:]))


def with_antecedent(sentence: Sentence, before: Sentence) -> Sentence | None:
    """Only after "X is a Y" is it certain what "It" means, as X and Y are the same thing."""
    defined = _DEFINES.match(before.text)
    if defined and sentence.text.startswith("It ") and not leans(before.text):
        return Sentence(defined[1] + sentence.text[3:], sentence.start, sentence.end)
    return None


def is_far_from(lead: Sentence, before: Sentence) -> bool:
    """Whether "It offers:" follows so much that it has gone back to the section's subject."""
    far = len(before.text) > 120 or not is_closed(before.text)
    return lead.text.startswith("It ") and word_count(lead.text) <= 4 and far
