"""The demo's facts, with quotes from the installed source."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import ImportedFact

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


def correction() -> tuple[str, Evidence]:
    row = _FILE["correction"]
    return row["text"], _quoted(row)


@contextmanager
def source_folder() -> Iterator[Path]:
    """The quoted files, laid out as in the repository, wherever WikiFact is installed."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "wikifact")
        for row in (*_FILE["facts"], _FILE["correction"]):
            (folder / row["file"]).parent.mkdir(parents=True, exist_ok=True)
            (folder / row["file"]).write_text(_source(row), encoding="utf-8")
        yield folder


def _source(row: dict[str, str]) -> str:
    _folder, package, inside = row["file"].split("/", 2)
    return resources.files(package).joinpath(inside).read_text(encoding="utf-8")


def _quoted(row: dict[str, str]) -> Evidence:
    source = _source(row)
    line = source.count("\n", 0, source.index(row["quote"])) + 1
    return Evidence(kind="file", ref=f"{row['file']}:{line}", text=row["quote"])
