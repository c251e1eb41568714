"""The wheel is the folders that pyproject.toml lists, so a copy of those stands in for it."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site-packages")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / package, folder / Path(package).name, ignore=ignored)
    return folder


def run_eval(installed, *arguments):
    env = os.environ | {"PYTHONPATH": str(installed), "WIKIFACT_HOME": str(installed / "home")}
    command = [sys.executable, "-m", "wikifact_cli", "eval", *arguments]
    return subprocess.run(command, cwd=installed, env=env, capture_output=True, text=True)


def test_the_wheel_holds_the_held_out_cases_and_nothing_that_serves_only_a_checkout(installed):
    evals = installed / "wikifact_evals"
    folders = {file.parent.relative_to(evals).as_posix() for file in evals.rglob("*.jsonl")}
    # Both halves of the cases of delivery fill the same wikis.
    assert folders == {"cases/delivery", "cases/heldout", "cases/real/heldout", "search/cases"}
    for module in installed.rglob("*.py"):
        source = module.read_text()
        assert "from evals" not in source, module
        assert "import playwright" not in source.replace("from ", "import "), module


def test_an_installed_eval_works_from_the_cases_that_it_has(installed):
    done = run_eval(installed, "cost")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("From the held-out cases.")
    assert "tokens in" in done.stdout


def test_an_installed_eval_says_that_the_tuning_cases_need_a_checkout(installed):
    done = run_eval(installed, "real", "--part", "tune")
    assert done.returncode
    assert "only in a checkout" in done.stderr
