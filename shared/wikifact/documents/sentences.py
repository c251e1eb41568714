"""A paragraph's sentences, and what each needs to stand alone: the one before it, or a subject."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath

from wikifact.documents.markup import Block, bare, prose, word_count
from wikifact.documents.noise import is_concrete
from wikifact.domain import limits
from wikifact.domain.repos import repo_name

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

LABEL_CHARS = 300
# Stands as the owner of a folder outside git, whose name ("Downloads") is seldom a subject.
PLAIN_FOLDER = "folder"
NEGATIVE = re.compile(
    r"\b(?:never|not|no|non|avoid\w*|forbidden|prohibited|banned|disallowed|unsupported|anti|bad"
    r"|wrong|incorrect|donts?|out of scope|deprecated|никогда|не|нельзя|запрещ\w+|nie|niemals"
    r"|nicht|nunca|jamais)\b|n['’]ts?\b|[❌🚫⛔]|禁止|不要",
    re.IGNORECASE,
)
# A heading made only of these words names no subject.
_GENERIC = re.compile(
    r"(?:\W|_|\b(?:a|about|additional|advanced|agents?|ai|an|and|architecture|basics?|best|claude"
    r"|code|codebase|common|configuration|contributing|contribution|conventions|copilot|core"
    r"|decision|description|details|developers?|docs?|documents?|documentation|does|faq|features"
    r"|for|gemini|general|getting|guide|guidelines|highlights|how|important|index|info|information"
    r"|instructions|intro|introduction|is|it|key|main|manual|md|me|misc|miscellaneous|more|notes?"
    r"|of|other|our|outcome|overview|practices|project|quick|quickstart|read|readme|reference|repo"
    r"|repository|rules|start|started|summary|the|this|tips|to|topics|usage|user|what|why|works"
    r"|installation|setup|settings|options|development (?=guide|rules))\b)*+",
    re.IGNORECASE,
)
# These say what kind of fact follows and not when it holds, as "Windows" or "Free plan" would.
_TOPIC = re.compile(
    r"(?:\W|\b(?:and|or|the|a|of|from|with|what|is|about|known|supported|system|basic|main|limits?"
    r"|limitations"
    r"|requirements|prerequisites|dependencies|compatibility|versions?|platforms?|support|status"
    r"|downloads?|install(?:ing|ation)?|build(?:ing)?|compil(?:ation|ing)|using|running|defaults?"
    r"|behaviou?r"
    r"|design|concepts?|caveats|warnings?|caution|gotchas|commands?|facts|purpose|scope"
    r"|specification|background"
    r"|licen[cs](?:e|ing)|security|performance|functionality|recommendations|considerations)\b)++",
    re.IGNORECASE,
)
_NUMBERING = re.compile(
    r"^(?:(?:ADR|Step|Option|Part)[ -]?\d+\W+(?=\w)|(?:\d{1,2}\.)+(?:\d{1,2})? +(?=[^\W\d])"
    r"|0\d{2,3}[ -](?=\D))"
)
_DECORATION = re.compile(r"(?![❌🚫⛔])[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff¶]")
_TAGLINE = re.compile(r"(?:[:,]| [-–—|]{1,2}) .*")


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


def label(heading: str) -> str:
    return _NUMBERING.sub("", bare(_DECORATION.sub("", heading))).strip(":：.…-=*# ")


def is_generic(heading: str) -> bool:
    return bool(_GENERIC.fullmatch(heading)) and not NEGATIVE.search(heading)


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())]


def _names(text: str, name: str) -> bool:
    """Whatever the case, number and punctuation: "Node.js" names nodejs."""
    wanted, words = "".join(_stems(name)), _stems(text)
    return f" {' '.join(_stems(name))} " in f" {' '.join(words)} " or any(
        wanted == first + second for first, second in pairwise(words)
    )


def _repeats(text: str, heading: str) -> bool:
    """Whether the text has all of the heading's words. Numbers mean something only in place."""
    words = set(_stems(heading)) - {"a", "an", "the", "of", "and"}
    scattered = not any(map(str.isdigit, heading)) and words <= set(_stems(text))
    return scattered or _names(text, heading)


def project_of(repo: str | None) -> str:
    owner, _, project = repo_name(repo or "").rpartition("/")
    return "" if owner == PLAIN_FOLDER or is_generic(project) else project


def is_section_name(heading: str, project: str) -> bool:
    """Whether a front page's first heading, one of several alike, is unlike its project's name."""
    return (
        bool(project)
        and not set(_stems(heading)) & set(_stems(project))
        and (not _names(heading, project))
    )


@dataclass(frozen=True)
class Subject:
    """What a whole document is about. A front page's title is just the project's name."""

    project: str
    title: str = ""
    alias: str = ""

    @classmethod
    def of(cls, name: str, title: str, repo: str | None) -> "Subject":
        path = PurePosixPath(name.replace("\\", "/"))
        project = project_of(repo)
        stem = path.name if " " in path.suffix else path.name.partition(".")[0]
        title = label(title) or label(re.sub(r"[_-]", " ", stem))
        if stem.lower() == "readme":
            # The tagline can also come first, as in "Fast books for all: ledger".
            if project and _names(title, project) and not _names(_TAGLINE.sub("", title), project):
                title = project
            title = re.sub(r"(?i)\breadme(?: for)?\b", "", _TAGLINE.sub("", title)).strip()
            if not is_generic(title) and not path.parent.name:
                short = word_count(title) <= 4 or not project
                return cls(title, alias=project) if short else cls(project)
        if not is_generic(title):
            return cls(project, title)
        folder = "" if name.startswith("/") or path.parent.name[:1] == "." else path.parent.name
        if not is_generic(folder):
            return cls(project, folder)
        return cls(project, "" if project or word_count(title) < 2 else title)

    @property
    def _own_names(self) -> tuple[str, str, str]:
        return self.project, self.title, self.alias

    def _is_topic(self, heading: str) -> bool:
        own = _stems(f"{self.project} {self.alias}")
        rest = [word for word in heading.split() if "".join(_stems(word)) not in own]
        return bool(_TOPIC.fullmatch(" ".join(rest)))

    def claim(self, headings: list[str], lead_ins: list[str], text: str, fragment: bool) -> str:
        """The text after whatever it does not already say. A fragment keeps its nearest heading."""
        # A name inside a command, a path or an address does not make it the subject.
        said = re.sub(r"(?<!\S)[^\s/]*/\S*/\S*", "", " | ".join([*lead_ins, prose(text)]))
        if opening := re.match(r"\x02([^\x03\s]+)\x03", text):
            said += f" | {opening[1]}"
        alone = not fragment and any(name and _names(said, name) for name in self._own_names)
        headings = [
            heading
            for place, heading in enumerate(headings, 1)
            if not (self._is_topic(heading) and (alone or place < len(headings) - 1))
        ]
        kept: list[str] = []
        for place, heading in reversed(list(enumerate(headings, 1))):
            needed = fragment and not lead_ins and place == len(headings)
            if NEGATIVE.search(heading) or (
                (needed or not is_generic(heading)) and not _repeats(said, heading)
            ):
                kept.insert(0, heading)
                said += f" | {heading}"
        first = text.partition(" ")[0]
        if fragment and not lead_ins and not _names(first, self.title or self.project):
            # In a few loose words, a name such as Requests is as likely to be the common noun.
            said = " | ".join(kept)
        named = self.alias and _names(said, self.alias)
        for name in () if named else (self.title, self.project):
            if name and not _names(said, name):
                kept.insert(0, name)
                said += f" | {name}"
        # A short lead-in is one more heading.
        while lead_ins and word_count(lead_ins[0]) <= 3 and not NEGATIVE.search(lead_ins[0]):
            kept, lead_ins = [*kept, lead_ins[0]], lead_ins[1:]
        return ": ".join(filter(None, [", ".join(kept), *lead_ins, bare(text)]))
