"""The task file: facts to seed the wiki with, and tasks with the checks that mark them."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from wikifact.domain.evidence import Evidence
from wikifact.domain.fields import ClaimText, Label
from wikifact.errors import InvalidInput
from wikifact.text.decoding import decode


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SeedFact(_Entry):
    key: Label
    text: ClaimText
    evidence: Evidence


class Check(_Entry):
    """A pattern to look for in a file, or in the final answer. Nothing is ever run."""

    matches: re.Pattern[str]
    file: str | None = None

    def found(self, answer: str, files: Mapping[str, str]) -> bool:
        text = answer if self.file is None else files.get(self.file, "")
        return self.matches.search(text) is not None


class Stale(Check):
    """The key of a fact that is wrong on purpose, and how to spot its value being repeated."""

    fact: str


class Task(_Entry):
    id: Label
    group: Label = "other"
    prompt: str = Field(min_length=1)
    expect: list[Check] = Field(min_length=1)
    forbid: list[Check] = []
    stale: Stale | None = None

    def repeats_stale(self, answer: str, files: Mapping[str, str]) -> bool:
        return self.stale is not None and self.stale.found(answer, files)

    def passed(self, answer: str, files: Mapping[str, str]) -> bool:
        return (
            all(check.found(answer, files) for check in self.expect)
            and not any(check.found(answer, files) for check in self.forbid)
            and not self.repeats_stale(answer, files)
        )


class TaskFile(_Entry):
    facts: list[SeedFact] = Field(min_length=1)
    tasks: list[Task] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        keys = Counter(fact.key for fact in self.facts)
        for names in (keys, Counter(task.id for task in self.tasks)):
            name, uses = names.most_common(1)[0]
            if uses > 1:
                raise ValueError(f"{name!r} is used twice; give each entry its own name")
        for task in self.tasks:
            if task.stale and task.stale.fact not in keys:
                raise ValueError(f"task {task.id!r} names {task.stale.fact!r}, which is no fact")
        return self


def load_tasks(path: Path) -> TaskFile:
    try:
        return TaskFile.model_validate(tomllib.loads(decode(path.read_bytes())))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InvalidInput(f"In {path}, {place}: {first['msg']}.") from None
    except InvalidInput as error:
        raise InvalidInput(f"{path} {error}") from None
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot read {path} as a TOML task file: {error}") from None
