"""The subject that a statement needs in front of it to stand alone."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from wikifact.documents.inline import bare, word_count
from wikifact.domain.repos import repo_name

# A heading made only of these words names no subject.
_GENERIC = frozenset(
    """a about additional advanced agent agents ai an and api architecture background basic basics
    best claude code codebase common configuration contributing contribution conventions copilot
    core decision description details developer development do doc docs document documentation
    does faq features for gemini general get getting guide guidelines highlights how important
    index info information install installation installing instructions intro introduction is it
    key main manual md me metadata misc miscellaneous more note notes of options other our outcome
    overview practices project quick quickstart read readme reference repo repository rst rules
    settings setup start started summary the this tips to txt up usage use user using what why
    works""".split()
)
NEGATIVE = re.compile(
    r"\b(?:never|not|no|non|avoid\w*|forbidden|prohibited|banned|unsupported|without|anti|bad|dont"
    r"|out of scope|deprecated|никогда|не|нельзя|nie|nicht)\b|n['’]t|❌|🚫|禁止|不要",
    re.IGNORECASE,
)
_NUMBERING = re.compile(
    r"^(?:ADR[ -]?\d+\W+|(?:\d{1,2}\.)+(?:\d{1,2})? +(?=[^\W\d])|\d{4}[ -](?=\D))"
)
_DECORATION = re.compile(
    r"[\u2600-\u274b\u274d-\u27bf\ufe0f\U0001f300-\U0001f6aa\U0001f6ac-\U0001faff¶]"
)
LABEL_CHARS = 300


def label(heading: str) -> str:
    text = bare(_DECORATION.sub("", heading.replace("❌", "Not:" if len(heading) < 3 else "❌")))
    return _NUMBERING.sub("", text).rstrip(":：.… ")


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())}


def is_generic(heading: str) -> bool:
    return set(re.findall(r"[^\W_]+", heading.casefold())) <= _GENERIC and "❌" not in heading


@dataclass(frozen=True)
class Subject:
    """What a whole document is about."""

    project: str
    title: str

    @classmethod
    def of(cls, name: str, title: str, repo: str | None) -> "Subject":
        path = PurePosixPath(name.replace("\\", "/"))
        project = repo_name(repo).rpartition("/")[2] if repo else ""
        stem = path.stem if " " not in path.suffix else path.name
        title = label(title) or label(re.sub(r"[_-]", " ", stem))
        # "Foo: a fast bar" names Foo.
        if is_generic(stem) and (named := re.match(r"(\S+)(?::| [-–—]) ", title)):
            title = named[1]
        if not is_generic(title):
            is_front_page = path.stem.lower() == "readme" and word_count(title) <= 4
            if is_front_page or (project and _words(project) <= _words(title)):
                return cls(title, "")
            return cls(project, title)
        folder = "" if is_generic(path.parent.name) or name.startswith("/") else path.parent.name
        if project or folder:
            return cls(project, "" if folder.startswith(".") else folder)
        return cls("", "" if _words(title) <= {"readme", "index", "md"} else title)

    def claim(self, headings: list[str], leads: list[str], text: str, fragment: bool) -> str:
        """The text after whatever it does not already say. A fragment keeps its nearest heading."""
        body = ": ".join([*leads, bare(text)])
        said = _words(body)
        kept: list[str] = []
        for place, heading in reversed(list(enumerate(headings, 1))):
            needed = fragment and not leads and place == len(headings)
            if NEGATIVE.search(heading) or (
                (needed or not is_generic(heading)) and not _words(heading) <= said
            ):
                kept.insert(0, heading)
                said |= _words(heading)
        names_title = word_count(self.title) > 1 and self.title.casefold() in body.casefold()
        for name in (self.title, "" if names_title else self.project):
            if not _words(name) <= said:
                kept.insert(0, name)
                said |= _words(name)
        return f"{', '.join(kept)}: {body}" if kept else body
