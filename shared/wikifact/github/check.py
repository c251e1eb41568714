"""Validates a folder of pages by the index that is kept beside it. Nothing here does I/O.

Each fact has a file of its own, so two pull requests that show new facts do not conflict.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict

from wikifact.domain.pages import Problem, ShownFact
from wikifact.pages import validation
from wikifact.pages.parsing import parse_page
from wikifact.safety.public import Rules, findings, redacted
from wikifact.safety.secrets import mask

FOLDER = ".wikifact"
RULES = f"{FOLDER}/rules.json"
FACTS = f"{FOLDER}/facts"
_FACT_PATH = re.compile(rf"{re.escape(FACTS)}/(f_[0-9a-z]{{1,62}})\.json")

DESCRIPTION = "(description)"


class RulesFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    public: bool
    salt: str = ""
    denied: list[str] = []

    def rules(self) -> Rules:
        return Rules(self.public, self.salt, frozenset(self.denied))


def rules_file(rules: Rules) -> str:
    # The salt serves only a deny-list.
    salt = rules.salt if rules.denied else ""
    return _json(RulesFile(public=rules.public, salt=salt, denied=sorted(rules.denied)))


def fact_files(facts: Iterable[ShownFact], rules: Rules) -> dict[str, str]:
    """By path. A fact that breaks the rules is listed without its text."""
    files = {}
    for fact in facts:
        text = mask(fact.text) if fact.text and not findings(fact.text, rules) else None
        files[f"{FACTS}/{fact.id}.json"] = _json(fact.model_copy(update={"text": text}))
    return files


def fact_at(path: str) -> str | None:
    found = _FACT_PATH.fullmatch(path)
    return found[1] if found else None


def _json(value: BaseModel) -> str:
    return value.model_dump_json(indent=2, exclude_defaults=True) + "\n"


@dataclass
class Contents:
    """Paths are within the folder."""

    # By slug, each page's path and source.
    pages: dict[str, tuple[str, str]] = field(default_factory=dict)
    facts: dict[str, ShownFact] = field(default_factory=dict)
    rules: Rules = field(default_factory=Rules)
    # The words in each file of the index of facts.
    entries: dict[str, str] = field(default_factory=dict)
    # Files that could not be read, each with the reason.
    unread: dict[str, str] = field(default_factory=dict)


class Remark(BaseModel):
    path: str
    line: int
    kind: str
    message: str
    # Only these fail the check.
    error: bool


class Checked(BaseModel):
    pages: int
    public: bool
    remarks: list[Remark]


def check(folder: Contents, base: Contents | None = None, description: str = "") -> Checked:
    """With a `base`, only what is added to it is an error, and its rules hold too."""
    base = base or Contents()
    retired = {name: fact for name, fact in base.facts.items() if fact.status == "retired"}
    facts = {**base.facts, **folder.facts, **retired}
    every_rules = [rules for rules in dict.fromkeys([base.rules, folder.rules]) if rules.public]
    before, after = _structure(base, facts), _structure(folder, facts)
    new = set(map(id, validation.added(before, after)))
    remarks = [
        _remark(folder.pages[p.page][0], p.line, p.kind, p.message, p.error and id(p) in new)
        for p in after
    ]
    for path, why in folder.unread.items():
        remarks.append(_remark(path, 1, "unreadable", why, base.unread.get(path) != why))
    unsafe: dict[tuple[str, int, str], Remark] = {}
    for rules in every_rules:
        held = Counter((path, match) for path, _, _, match in _unsafe(base, rules, ""))
        for path, line, message, match in _unsafe(folder, rules, description):
            held[path, match] -= 1
            unsafe[path, line, message] = _remark(
                path, line, "unsafe", message, held[path, match] < 0
            )
    remarks = sorted([*remarks, *unsafe.values()], key=lambda r: (r.path, r.line))
    for remark in remarks:
        for rules in every_rules:
            remark.path = redacted(remark.path, rules)
            remark.message = redacted(remark.message, rules)
        remark.path, remark.message = mask(remark.path), mask(remark.message)
    return Checked(pages=len(folder.pages), public=bool(every_rules), remarks=remarks)


def _remark(path: str, line: int | None, kind: str, message: str, error: bool) -> Remark:
    if kind == "unknown_fact":
        message = f"{message.split()[0]} is not in the index of facts, {FACTS}"
    return Remark(path=path, line=line or 1, kind=kind, message=message, error=error)


def _structure(contents: Contents, facts: dict[str, ShownFact]) -> list[Problem]:
    pages = [parse_page(slug, source) for slug, (_, source) in contents.pages.items()]
    return validation.validate(pages, facts, Rules())


def _unsafe(
    contents: Contents, rules: Rules, description: str
) -> Iterator[tuple[str, int, str, str]]:
    """The path, line, message and match of each finding."""
    for slug, (path, source) in contents.pages.items():
        for problem, match in validation.unsafe(slug, source, rules):
            yield path, problem.line or 1, problem.message, match
    for path, text in {**contents.entries, DESCRIPTION: description}.items():
        for found in findings(text, rules):
            yield path, found.line if path == DESCRIPTION else 1, str(found), found.match
