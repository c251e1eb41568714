"""The demo's facts, with quotes from the installed source."""

import tomllib
from importlib import resources

from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import ImportedFact, Submission

WIKI = "demo"
STALE = "The gateway's default port is 8080."
DEPENDENT = "Agents reach the MCP endpoint at http://127.0.0.1:8080/mcp."

_FILE = tomllib.loads(resources.files(__package__).joinpath("facts.toml").read_text())


def facts() -> list[ImportedFact]:
    true = [ImportedFact(text=row["text"], evidence=[_quoted(row)]) for row in _FILE["facts"]]
    planted = Evidence(kind="user", ref="the demo, wrong on purpose", text=STALE)
    return [
        *true,
        ImportedFact(text=STALE, key="stale", evidence=[planted]),
        ImportedFact(text=DEPENDENT, rests_on=["stale"]),
    ]


def correction() -> Submission:
    row = _FILE["correction"]
    return Submission(claim=row["text"], evidence=[_quoted(row)])


def _quoted(row: dict[str, str]) -> Evidence:
    _folder, package, inside = row["file"].split("/", 2)
    source = resources.files(package).joinpath(inside).read_text(encoding="utf-8")
    line = source.count("\n", 0, source.index(row["quote"])) + 1
    return Evidence(kind="file", ref=f"{row['file']}:{line}", text=row["quote"])
