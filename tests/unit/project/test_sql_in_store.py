"""SQL runs only in the store."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PRODUCT = ("shared", "gateway", "worker", "embedder", "console", "cli", "infra")
STORE = ROOT / "shared/wikifact/store"
# These ask a server about itself, before there is a database of WikiFact's on it.
BEFORE_THE_SCHEMA = {
    ROOT / "infra/wikifact_infra/postgres.py",
    ROOT / "infra/wikifact_infra/backing.py",
}


def runs_sql(node):
    match node:
        # A Redis pipeline's `execute` takes no argument.
        case ast.Call(func=ast.Attribute(attr="execute" | "executemany"), args=[_, *_]):
            return True
        case ast.Call(func=ast.Attribute(attr="cursor")):
            return True
        case ast.ImportFrom(module="wikifact.store.database", names=names):
            return any(alias.name == "statements" for alias in names)
    return False


def lines_with_sql(file):
    return [node.lineno for node in ast.walk(ast.parse(file.read_text())) if runs_sql(node)]


@pytest.mark.parametrize("folder", PRODUCT)
def test_no_module_outside_the_store_runs_sql(folder):
    files = set((ROOT / folder).glob("wikifact*/**/*.py"))
    assert files
    outside = [file for file in files - BEFORE_THE_SCHEMA if not file.is_relative_to(STORE)]
    assert [f"{file}:{line}" for file in outside for line in lines_with_sql(file)] == []


@pytest.mark.parametrize("file", [STORE / "facts.py", *sorted(BEFORE_THE_SCHEMA)])
def test_sql_is_seen_where_it_runs(file):
    assert lines_with_sql(file)
