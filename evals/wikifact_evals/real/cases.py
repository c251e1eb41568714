"""The claims about real code, which hold references and no quotes, and the generated edits."""

import json
import random
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from wikifact.errors import InvalidInput
from wikifact_evals.case_files import Part, find_files, read_lines, sample
from wikifact_evals.real.sources import Reference, Release

PACKAGE = "plain-edits"
_OLD, _NEW = Release(PACKAGE, "1"), Release(PACKAGE, "2")

Value = bool | int | str
Values = dict[str, Value]


def _of_one_release(references: list[Reference]) -> list[Reference]:
    if len({reference.release for reference in references}) > 1:
        raise ValueError("a claim must cite one release, since it is made in one checkout")
    return references


References = Annotated[
    list[Reference],
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
    Field(min_length=1),
    AfterValidator(_of_one_release),
]


class SupportCase(BaseModel):
    id: str
    claim: str
    quote: References
    label: Literal["supported", "refuted", "insufficient"]
    category: str = ""

    @property
    def package(self) -> str:
        return self.quote[0].release.name


class RelationCase(BaseModel):
    """Both claims are true of the release that they cite."""

    id: str
    existing: str
    existing_quote: References
    incoming: str
    incoming_quote: References
    label: Literal["unrelated", "contradict", "repeat", "refine"]
    category: str = ""

    @property
    def package(self) -> str:
        return self.existing_quote[0].release.name


Case = TypeVar("Case", SupportCase, RelationCase)


@dataclass(frozen=True)
class RealCases:
    part: Part = "heldout"
    # A folder with support.jsonl and relation.jsonl, read in place.
    data: Path | None = None
    # The most rows of each kind from each package, drawn with a fixed seed.
    limit: int | None = None
    packages: tuple[str, ...] = ()

    def support(self) -> list[SupportCase]:
        return self._cases("support", SupportCase)

    def relation(self) -> list[RelationCase]:
        return self._cases("relation", RelationCase)

    def _cases(self, kind: str, model: type[Case]) -> list[Case]:
        files = find_files(kind, self.part, self.data, f"{kind}*.jsonl", folder="real")
        return self.choose(case for file in files for case in _read(file, model))

    def choose(self, given: Iterable[Case]) -> list[Case]:
        return sample(given, attrgetter("package"), self.packages, self.limit)


def _read(file: Path, model: type[Case]) -> Iterator[Case]:
    for number, row in read_lines(file):
        try:
            yield model.model_validate(row)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the row"
            raise InvalidInput(f"{file}:{number}: {where}: {first['msg']}") from None


class Setting(BaseModel):
    section: str
    key: str
    category: str
    # Two wordings of the claim, with {} for the value.
    claims: tuple[str, str]
    # Each value as a claim says it, and as the file holds it.
    values: Values


@dataclass(frozen=True)
class Edits:
    cases: list[RelationCase]
    files: dict[Release, dict[str, str]]


def plain_edits(seed: int = 0) -> Edits:
    """Edits each setting twice: once the claim keeps its wording, and once it is reworded."""
    listed = tomllib.loads(Path(__file__).with_name("edits.toml").read_text(encoding="utf-8"))
    settings = [Setting(**entry) for entry in listed["setting"]]
    chance = random.Random(seed)
    chance.shuffle(settings)
    names = cycle(_FORMATS)
    edits = Edits([], {_OLD: {}, _NEW: {}})
    for setting in settings:
        for wordings in ((setting.claims[0],) * 2, setting.claims):
            _add(edits, setting, wordings, next(names), chance)
    return edits


def _add(
    edits: Edits, setting: Setting, wordings: tuple[str, str], name: str, chance: random.Random
) -> None:
    case_id = f"edit-{len(edits.cases) + 1:03}"
    path = f"{case_id}/{name}"
    said = chance.sample(list(setting.values), 2)
    for release, words in zip((_OLD, _NEW), said, strict=True):
        values: Values = {"owner": "platform", setting.key: setting.values[words], "revision": 1}
        edits.files[release][path] = _FORMATS[name](setting.section, values)
    before, after = (edits.files[release][path].split("\n") for release in (_OLD, _NEW))
    [line] = [n for n, (old, new) in enumerate(zip(before, after, strict=True), 1) if old != new]
    old, new = (
        Reference(package=PACKAGE, version=release.version, path=path, start=line, end=line)
        for release in (_OLD, _NEW)
    )
    case = RelationCase(
        id=case_id,
        existing=wordings[0].format(said[0]),
        existing_quote=[old],
        incoming=wordings[1].format(said[1]),
        incoming_quote=[new],
        label="contradict",
        category=setting.category,
    )
    edits.cases.append(case)


def _python(section: str, values: Values) -> str:
    return "".join(f"{section.upper()}_{key.upper()} = {v!r}\n" for key, v in values.items())


def _yaml(section: str, values: Values) -> str:
    return yaml.safe_dump({section: values}, sort_keys=False)


def _toml(section: str, values: Values) -> str:
    return f"[{section}]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in values.items())


def _json(section: str, values: Values) -> str:
    return json.dumps({section: values}, indent=2) + "\n"


def _ini(section: str, values: Values) -> str:
    return f"[{section}]\n" + "".join(f"{key} = {_bare(v)}\n" for key, v in values.items())


def _env(section: str, values: Values) -> str:
    return "".join(f"{section.upper()}_{key.upper()}={_bare(v)}\n" for key, v in values.items())


def _bare(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


# Seven, an odd number, so that each format meets both kept and changed wordings.
_FORMATS: dict[str, Callable[[str, Values], str]] = {
    "config.py": _python,
    "values.yaml": _yaml,
    "settings.toml": _toml,
    "config.json": _json,
    "app.ini": _ini,
    ".env.example": _env,
    "settings.py": _python,
}
