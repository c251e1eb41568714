"""What a page says of itself: its front matter, and all else that is known without its text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml
from pydantic import BaseModel, Field

from wikifact.domain.fields import one_line
from wikifact.domain.pages import Heading, Metadata
from wikifact.domain.slugs import is_note, key

# Characters in a page's front matter.
FRONT_MATTER_CHARS = 20_000
_VALUE_CHARS = 2_000
_TEXTS = ("title", "summary", "collection", "target")
_LISTS = ("aliases", "sources", "learned_from")
_SPELLINGS = {"alias": "aliases", "order": "number", "source": "sources"}
_FIELD = re.compile(r"\s*[\"']?\w[\w -]{0,60}[\"']?\s*:(\s|$)")
_NUMBER = re.compile(r"\d{1,9}(?=(\.0+)?$)", re.ASCII)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Link(BaseModel):
    target: str
    heading: str | None = None
    line: int
    # A Markdown link to a .md file. It may mean a file outside the wiki, so it is never broken.
    loose: bool = False


class Mark(NamedTuple):
    text: str
    line: int


class PageMetadata(Metadata):
    headings: list[Heading] = Field(default_factory=list)
    links: list[Link] = Field(default_factory=list)
    facts: list[Mark] = Field(default_factory=list)
    # What is wrong with its front matter.
    faults: list[Mark] = Field(default_factory=list)

    @property
    def note(self) -> bool:
        return is_note(self.slug)

    @property
    def names(self) -> dict[str, int]:
        """Each key that finds it, with its rank: of two pages, the lower rank gets the name."""
        given = [self.slug, self.slug.rpartition("/")[2], self.title, *self.aliases]
        ranked = [(key(name), min(rank, 3)) for rank, name in enumerate(given)]
        return dict(ranked[:1] if self.note else reversed(ranked))


class Directory:
    """Finds pages by slug, file name, title or alias, in that order."""

    def __init__(self, metas: Iterable[PageMetadata]) -> None:
        self._best: dict[str, tuple[int, list[PageMetadata]]] = {}
        for meta in sorted(metas, key=lambda meta: meta.slug):
            for name, rank in meta.names.items():
                if name not in self._best or rank < self._best[name][0]:
                    self._best[name] = (rank, [])
                if rank == self._best[name][0]:
                    self._best[name][1].append(meta)

    def candidates(self, name: str) -> list[PageMetadata]:
        return self._best.get(key(name), (0, []))[1]

    def find(self, name: str) -> PageMetadata | None:
        return next(iter(self.candidates(name)), None)


@dataclass
class FrontMatter:
    # How many lines of the page it takes up.
    lines: int = 0
    fields: dict[str, Any] = field(default_factory=dict)
    faults: list[Mark] = field(default_factory=list)


def read_front_matter(lines: list[str]) -> FrontMatter:
    start = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if lines[start].strip() != "---":
        return FrontMatter()
    rest = range(start + 1, len(lines))
    end = next((n for n in rest if lines[n].rstrip() in ("---", "...")), None)
    if end is None:
        if _FIELD.match(next((lines[n] for n in rest if lines[n].strip()), "")):
            return FrontMatter(faults=[Mark("it has no closing --- line", start + 1)])
        return FrontMatter()
    front_matter = FrontMatter(lines=end + 1)
    # YAML forbids the tabs and fixed spaces that editors put in.
    text = "\n".join(line.rstrip() for line in lines[start + 1 : end])
    text = text.expandtabs(2).replace("\xa0", " ")
    if len(text) > FRONT_MATTER_CHARS:
        front_matter.faults.append(Mark(f"it is over {FRONT_MATTER_CHARS:,} characters", start + 1))
    else:
        _read_fields(text, start + 2, front_matter)
    return front_matter


def _read_fields(text: str, first: int, front_matter: FrontMatter) -> None:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        advice = "it is not valid YAML; quote a value that holds ': ' or starts with punctuation"
        front_matter.faults.append(Mark(advice, first + (mark.line if mark else 0)))
        return
    if not isinstance(root, yaml.MappingNode):
        if root is not None:
            front_matter.faults.append(Mark("it must be lines of `name: value`", first))
        return
    seen = set()
    for label, node in root.value:
        written = label.value if isinstance(label, yaml.ScalarNode) else ""
        name = re.sub(r"[ -]", "_", written.strip().lower())
        name = _SPELLINGS.get(name, name)
        if name not in (*_TEXTS, *_LISTS, "number"):
            continue
        try:
            if name in seen:
                raise ValueError("is given twice")
            seen.add(name)
            if (value := _value(name, node)) not in ("", []):
                front_matter.fields[name] = value
        except ValueError as error:
            front_matter.faults.append(Mark(f"{name} {error}", first + label.start_mark.line))


def _value(name: str, node: yaml.Node) -> object:
    if name in _LISTS:
        if isinstance(node, yaml.SequenceNode):
            items = [_text(item) for item in node.value]
        else:
            items = _text(node).split(",") if name == "aliases" else [_text(node)]
        return list(dict.fromkeys(filter(None, map(str.strip, items))))
    text = _text(node)
    if name != "number" or not text:
        return text
    if number := _NUMBER.match(text):
        return int(number[0])
    raise ValueError("must be a whole number of up to nine digits")


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ValueError("must be text; quote a value that holds brackets, braces or ': '")
    if len(node.value) > _VALUE_CHARS:
        raise ValueError(f"is over {_VALUE_CHARS:,} characters")
    if _UNSTORABLE.search(node.value):
        raise ValueError("holds an escape that is not text")
    if "{{fact:" in node.value:
        raise ValueError("cannot show a fact; put {{fact:ID}} in the body")
    return "" if node.tag.endswith(":null") else one_line(node.value)
