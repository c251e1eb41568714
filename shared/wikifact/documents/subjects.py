"""The subject that a statement needs in front of it to stand alone."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath

from wikifact.documents.inline import bare, prose, word_count
from wikifact.domain.repos import repo_name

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

    def claim(self, headings: list[str], leads: list[str], text: str, fragment: bool) -> str:
        """The text after whatever it does not already say. A fragment keeps its nearest heading."""
        # A name inside a command, a path or an address does not make it the subject.
        said = re.sub(r"(?<!\S)[^\s/]*/\S*/\S*", "", " | ".join([*leads, prose(text)]))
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
            needed = fragment and not leads and place == len(headings)
            if NEGATIVE.search(heading) or (
                (needed or not is_generic(heading)) and not _repeats(said, heading)
            ):
                kept.insert(0, heading)
                said += f" | {heading}"
        first = text.partition(" ")[0]
        if fragment and not leads and not _names(first, self.title or self.project):
            # In a few loose words, a name such as Requests is as likely to be the common noun.
            said = " | ".join(kept)
        named = self.alias and _names(said, self.alias)
        for name in () if named else (self.title, self.project):
            if name and not _names(said, name):
                kept.insert(0, name)
                said += f" | {name}"
        # A short lead-in is one more heading.
        while leads and word_count(leads[0]) <= 3 and not NEGATIVE.search(leads[0]):
            kept, leads = [*kept, leads[0]], leads[1:]
        return ": ".join(filter(None, [", ".join(kept), *leads, bare(text)]))
