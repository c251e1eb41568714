"""A paragraph's sentences, and what each needs to stand alone: the one before it, or a subject."""

import re
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import pairwise
from pathlib import PurePosixPath

from wikifact.documents.markup import UNRESOLVED, Block, bare, prose, word_count
from wikifact.domain.fields import one_line
from wikifact.domain.repos import repo_name

_UNBREAKABLE = re.compile(
    r"``[^`]{1,500}``|`[^`]{1,500}`|\[[^\[\]]{0,300}\]|\([^()]{0,400}[^().!?]\)|<[^<>]{1,400}>"
    r"|~~[^~]{1,500}~~|\x02[^\x03]{1,500}\x03"
)
_STOP = re.compile(
    r"[.!?](?<![.!?]{2})[*_\"'”’»)\x05]{0,4}(?=\s+(\S))|[。！？][」』）*]{0,3}(?=\s*(\S))"
)
_ABBREVIATION = re.compile(
    r"(?<![\w/-])(?:(?i:e\.g|i\.e|vs|cf|a\.k\.a|aka|approx|incl|resp|fig|ca|z\. ?b|bzw|ggf"
    r"|т\. ?[ек]|напр|см)|Mrs?|Ms|Dr|St|Inc|No|Nr|U\.S|[A-Z]|z|d)$"
)
_LABELLED = re.compile(r"\s*[*_`]{0,2}\w[\w /()-]{0,30}[*_`]{0,2} ?[:=][*_]{0,2}(?:\s|$)")
_SELF = (
    r"(?:project|library|package|repo|repository|tool|service|app|module|crate|plugin|program"
    r"|framework)"
)
_LEANING = re.compile(
    r"(?:It|Its|They|Their|Them|He|She|These|Those|That|Such|Both|Either|Neither|Otherwise|Rather"
    r"|However|Instead|But|And|So|Then|Thus|Hence|Therefore|Consequently|Which|Where(?= CODE)"
    r"|Doing so|If (?:so|not),|(?:If|When|Once|Unless) (?:it|they|this|that|these|(?:not )?\w+ed,"
    r"|(?:not |un)?set|given|true|false|present)|In (?:particular|other words|contrast|addition"
    r"|(?:that|this|which|either|both|such) cases?)|As (?:a result|such)|Because of this"
    r"|For (?:this|that)|To (?:do|fix|avoid|enable|disable|change) (?:this|so|that|it)"
    r"|The (?:former|latter|same|reason|rest|others?|difference|(?i:(?:one |only )?exception))"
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

LABEL_CHARS = 300
# Of the headings before a claim. Its evidence holds them all.
PREFIX_WORDS = 7
# A heading's words make it needless only this early in a claim.
OPENING_WORDS = 10
# Stands as the owner of a folder outside git, whose name ("Downloads") is seldom a subject.
PLAIN_FOLDER = "folder"
NEGATIVE = re.compile(
    r"(?i)\b(?:never|not|no|non|avoid\w*|forbidden|prohibited|banned|disallowed|unsupported|anti"
    r"|bad|wrong|incorrect|donts?|out of scope|deprecated|никогда|не|нельзя|запрещ\w+|nie|niemals"
    r"|nicht|nunca|jamais)\b|n['’]ts?\b|[❌🚫⛔]|禁止|不要"
)
# A heading made only of these words names no subject.
_GENERIC = re.compile(
    r"(?i)(?:\W|_|\b(?:a|about|additional|advanced|agents?|ai|an|and|architecture|basics?|best"
    r"|claude|code|codebase|common|configuration|contributing|contribution|conventions|copilot"
    r"|core|cursor|decision|description|details|developers?|docs?|documents?|documentation|does"
    r"|faq|features|for|gemini|general|getting|guide|guidelines|highlights|how|important|index"
    r"|info|information|instructions|intro|introduction|is|it|key|main|manual|md|me|misc"
    r"|miscellaneous|more|notes?|of|other|our|outcome|overview|practices|project|quick|quickstart"
    r"|read|readme|reference|repo|repository|rules|start|started|summary|the|this|tips|to|topics"
    r"|usage|user|what|why|works|installation|setup|settings|options|development (?=guide"
    r"|rules))\b)*+"
)
# These say what kind of fact follows and not when it holds, as "Windows" or "Free plan" would.
_TOPIC = re.compile(
    r"(?i)(?:\W|\b(?:and|or|the|a|of|from|with|what|is|about|known|supported|system|basic|main"
    r"|limits?|limitations|requirements|prerequisites|dependencies|compatibility|versions?"
    r"|platforms?|support|status|downloads?|install(?:ing|ation)?|build(?:ing)?|compil(?:ation"
    r"|ing)|using|running|defaults?|behaviou?r|design|concepts?|caveats|warnings?|caution|gotchas"
    r"|commands?|facts|purpose|scope|specification|background|licen[cs](?:e|ing)|security"
    r"|performance|functionality|recommendations|considerations)\b)++"
)
_NUMBERING = re.compile(
    r"^(?:(?:ADR|Step|Option|Part)[ -]?\d+\W+(?=\w)|(?:\d{1,2}[.)])+(?:\d{1,2})? +(?=[^\W\d])"
    r"|0\d{2,3}[ -](?=\D))"
)
_DECORATION = re.compile(r"(?![❌🚫⛔])[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff¶]")
_TAGLINE = re.compile(r"(?:[:,]| [-–—|]{1,2}) .*")


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    end: int

    def joined(self, other: "Sentence") -> "Sentence":
        runs_on = is_closed(self.text) or self.text.endswith((":", "：", ",", ";"))
        between = " " if runs_on else "; " if other.text[:1].islower() else ". "
        start, end = min(self.start, other.start), max(self.end, other.end)
        return Sentence(self.text + between + other.text, start, end)


def split(block: Block, source: str) -> list[Sentence]:
    """Each has its own quote if the source divides as the words do, or else the whole block's."""
    texts = sentences_of(block.text)
    spans = _spans(source[block.start : block.end])
    if len(spans) != len(texts):
        spans = [(0, block.end - block.start)] * len(texts)
    placed = zip(texts, spans, strict=True)
    return [Sentence(text, block.start + start, block.start + end) for text, (start, end) in placed]


def sentences_of(text: str) -> list[str]:
    return [one_line(text[start:end]) for start, end in _spans(text)]


def _spans(text: str) -> list[tuple[int, int]]:
    text = text.replace("\r\n", " \n").replace("\r", "\n")
    return [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in pairwise([0, *sorted({*_ends(text), len(text)})])
        if text[start:end].strip()
    ]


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
    listed = not _STOP.search(f"{masked} X") and all(
        len(line) < 60 and not line.lstrip()[:1].islower() and line.rstrip()[-1:] not in ",:"
        for line in lines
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


def is_closed(text: str) -> bool:
    return bool(re.search(r"(?<!\.)[.!?。！？][\"'”’)\x05]*$", text[-6:]))


def label(heading: str) -> str:
    return (
        _NUMBERING.sub("", bare(_DECORATION.sub("", heading))).rstrip(":：.…-=*# ").lstrip("-=*# ")
    )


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
    shared = set(_stems(heading)) & set(_stems(project))
    return bool(project) and not shared and not _names(heading, project)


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
        title = label("" if UNRESOLVED in title else title) or label(re.sub(r"[_-]", " ", stem))
        if stem.lower() == "readme":
            # The tagline can also come first, as in "Fast books for all: ledger".
            if project and _names(title, project) and not _names(_TAGLINE.sub("", title), project):
                title = project
            title = re.sub(r"(?i)\breadme(?: for)?\b", "", _TAGLINE.sub("", title)).strip()
            if not is_generic(title) and not path.parent.name:
                short = word_count(title) <= 4 or not project
                return cls(title, alias=project) if short else cls(project)
        if not is_generic(title):
            return cls(project, _TAGLINE.sub(lambda end: end[0] * (not is_generic(end[0])), title))
        # Site generators keep their pages in these.
        unnamed = name.startswith("/") or re.fullmatch(r"\..*|source|src|content", path.parent.name)
        folder = "" if unnamed else path.parent.name
        if not is_generic(folder):
            return cls(project, folder)
        return cls(project, "" if project or word_count(title) < 2 else title)

    def _is_topic(self, heading: str) -> bool:
        own = _stems(f"{self.project} {self.alias}")
        rest = [word for word in heading.split() if "".join(_stems(word)) not in own]
        return bool(_TOPIC.fullmatch(" ".join(rest)))

    def claim(self, headings: list[str], lead_ins: list[str], text: str, fragment: bool) -> str:
        """The text after whatever it does not already say. A fragment keeps its nearest heading."""
        # A name inside a command, a path or an address does not make it the subject.
        said = re.sub(r"(?<!\S)[^\s/]*/\S*/\S*", "", " | ".join([*lead_ins, prose(text)]))
        whole, said = said, " ".join(said.split()[:OPENING_WORDS])
        if name := re.match(r"\x02([^\x03\s]+)\x03", text):
            whole, said = f"{name[1]} {whole}", f"{name[1]} {said}"
        alone = not fragment and any(own and _names(said, own) for own in astuple(self))
        path = [
            heading
            for place, heading in enumerate(headings, 1)
            if not (self._is_topic(heading) and (alone or place < len(headings) - 1))
        ]
        kept: list[str] = []
        for place, heading in reversed(list(enumerate([self.title, *path]))):
            needed = fragment and not lead_ins and place == len(path) > 0
            # The nearest heading is the subject, so only a claim that opens with it has it.
            opening = " ".join(said.split()[: len(heading.split())])
            known = " | ".join([said, *kept]) if kept or not place else opening
            repeated = _repeats(known, heading)
            repeated = repeated or (heading == self.project and _names(whole, heading))
            if NEGATIVE.search(heading) or ((needed or not is_generic(heading)) and not repeated):
                kept.insert(0, heading)
        for heading in sorted(kept[:-1], key=len, reverse=True):
            others = " ".join([whole, *(other for other in kept if other != heading)])
            if word_count(" ".join(kept)) > PREFIX_WORDS and _adds_little(heading, others):
                kept.remove(heading)
        said = " | ".join([whole, *kept])
        first = text.partition(" ")[0]
        if fragment and not lead_ins and not _names(first, self.project):
            # In a few loose words, a name such as Requests is as likely to be the common noun.
            said = " | ".join(kept)
        if self.project and not any(n and _names(said, n) for n in (self.project, self.alias)):
            kept.insert(0, self.project)
        return ": ".join(filter(None, [", ".join(kept), *map(bare, lead_ins), bare(text)]))


def _adds_little(heading: str, others: str) -> bool:
    """Whether the rest has most of its words, and all names and numbers that could narrow it."""
    held = set(_stems(others))
    words = [word for word in heading.split() if len(word) > 3 or not word.islower()]
    telling = (word for word in words if not is_generic(word) and not _TOPIC.fullmatch(word))
    lacking = [word for word in telling if not set(_stems(word)) <= held]
    # Where each word has a capital, a name shows by the preposition before it.
    title_case = all(word[0].isupper() for word in words)
    before = r"\b(?i:on|for|in|to|from|with|without|under|before|after) " if title_case else " "
    named = any(
        re.search(rf"\d|\w[A-Z_./]|{UNRESOLVED}", word)
        or (word[0].isupper() and re.search(before + re.escape(word), heading))
        for word in lacking
    )
    return 2 * len(lacking) < len(words) and not named and not NEGATIVE.search(heading)
