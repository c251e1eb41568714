"""What is kept beside the pages, so that they can be checked with no database.

Each fact has a file of its own, so two pull requests that show new facts do not conflict.
"""

import re
from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from wikifact.pages.views import ShownFact
from wikifact.safety.public import Rules, findings
from wikifact.safety.secrets import mask

FOLDER = ".wikifact"
RULES = f"{FOLDER}/rules.json"
FACTS = f"{FOLDER}/facts"
_FACT_PATH = re.compile(rf"{re.escape(FACTS)}/(f_[0-9a-z]{{1,62}})\.json")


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
