"""Reads the model-labelled claims about real code. They hold references, and no quotes."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from wikifact.errors import InvalidInput
from wikifact_evals.accuracy.cases import Part
from wikifact_evals.real.sources import Reference

_OWN = Path(__file__).parents[1] / "cases" / "real"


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
        if self.data and not self.data.is_dir():
            raise InvalidInput(f"--data must be a folder of .jsonl files, and {self.data} is none")
        files = sorted((_OWN / self.part).glob(f"{kind}-*.jsonl"))
        files += sorted(self.data.glob(f"{kind}*.jsonl")) if self.data else []
        return self.choose(case for file in files for case in _read(file, model))

    def choose(self, given: Iterable[Case]) -> list[Case]:
        by_package = defaultdict(list)
        for case in given:
            if not self.packages or case.package in self.packages:
                by_package[case.package].append(case)
        return [case for cases in by_package.values() for case in self._sample(cases)]

    def _sample(self, cases: list[Case]) -> list[Case]:
        if self.limit is None or len(cases) <= self.limit:
            return cases
        return random.Random(0).sample(cases, self.limit)


def _read(file: Path, model: type[Case]) -> list[Case]:
    cases = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig").split("\n"), 1):
        if line.strip():
            try:
                cases.append(model.model_validate_json(line))
            except ValidationError as error:
                first = error.errors()[0]
                where = ".".join(map(str, first["loc"])) or "the row"
                raise InvalidInput(f"{file}:{number}: {where}: {first['msg']}") from None
    return cases
