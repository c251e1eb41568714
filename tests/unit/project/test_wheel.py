"""The wheel, built and installed beside only the packages that it asks for."""

import json
import re
import subprocess
import sys
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from agent_api import CLAUDE, AgentApi, claude_environment
from wikifact.github import needs

ROOT = Path(__file__).parents[3]
# Only with the extra `models` or `dev`.
NOT_IN_THE_BASE = {
    "wikifact_embedder.export",
    "wikifact_embedder.original",
    "wikifact_evals.search.fitting",
}


def closure(requirements):
    """The distributions that an installer would bring for these."""
    found, waiting = set(), [(Requirement(one), "") for one in requirements]
    while waiting:
        wanted, extra = waiting.pop()
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        for extra in ("", *wanted.extras):
            if (key := (canonicalize_name(wanted.name), extra)) not in found:
                found.add(key)
                waiting += [(Requirement(r), extra) for r in distribution(key[0]).requires or ()]
    return {name for name, _ in found}


class Installed:
    def __init__(self, folder, wheel):
        self.folder, self.home = folder, folder / "user"
        self.home.mkdir()
        venv.create(folder, symlinks=True)
        install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", wheel]
        subprocess.run([sys.executable, "-m", "pip", "--python", folder, *install], check=True)
        [self.packages] = folder.glob("lib/python*/site-packages")

    def link(self, names):
        for name in names:
            found = distribution(name)
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (self.packages / top).exists():
                    (self.packages / top).symlink_to(found.locate_file(top))

    def run(self, program, *arguments, env=None):
        env = env or {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        command = [self.folder / "bin" / program, *arguments]
        options = {"cwd": self.home, "env": env, "capture_output": True, "text": True}
        return subprocess.run(command, stdin=subprocess.DEVNULL, **options)

    def output(self, *command, env=None):
        done = self.run(*command, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    made = Installed(tmp_path_factory.mktemp("tool"), wheel)
    [metadata] = made.packages.glob("wikifact-*.dist-info/METADATA")
    made.base = closure(re.findall(r"(?m)^Requires-Dist: (.*)", metadata.read_text()))
    made.link(made.base)
    return made


def test_the_base_install_has_no_torch_and_imports_all_of_itself(installed):
    assert not {"torch", "sentence-transformers", "transformers"} & installed.base
    files = (
        path.relative_to(installed.packages)
        for path in installed.packages.glob("wikifact*/**/*.py")
    )
    modules = {".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in files}
    modules = {name for name in modules - NOT_IN_THE_BASE if not name.endswith("__main__")}
    installed.output("python", "-c", "\n".join(f"import {name}" for name in sorted(modules)))


def test_the_wheel_holds_the_held_out_cases_and_nothing_that_serves_only_a_checkout(installed):
    evals = installed.packages / "wikifact_evals"
    folders = {file.parent.relative_to(evals).as_posix() for file in evals.rglob("*.jsonl")}
    # Both halves of the cases of delivery fill the same wikis.
    assert folders == {"cases/delivery", "cases/heldout", "cases/real/heldout", "search/cases"}
    for module in installed.packages.glob("wikifact*/**/*.py"):
        source = module.read_text()
        assert "from evals" not in source, module
        assert "import playwright" not in source.replace("from ", "import "), module


def test_the_image_is_built_from_all_that_the_wheel_holds(wheel):
    let_in = re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text())
    names = [name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name]
    tops = {name.split("share/wikifact/")[-1].split("/")[0] for name in names}
    assert tops <= {Path(path).name for path in let_in}


def test_an_installed_eval_works_from_the_cases_that_it_has(installed):
    output = installed.output("wikifact", "eval", "cost")
    assert output.startswith("From the held-out cases.")
    assert "tokens in" in output


def test_an_installed_eval_says_that_the_tuning_cases_need_a_checkout(installed):
    done = installed.run("wikifact", "eval", "real", "--part", "tune")
    assert done.returncode
    assert "only in a checkout" in done.stderr


def test_the_plugin_comes_from_the_package_with_its_version_and_goes_with_it(installed, tmp_path):
    (installed.folder / "bin" / "claude").symlink_to(CLAUDE)
    with AgentApi({}) as api:
        env = claude_environment(tmp_path, api) | {"PATH": f"{installed.folder}/bin:/usr/bin:/bin"}

        def plugins():
            listed = json.loads(installed.output("claude", "plugin", "list", "--json", env=env))
            return [one for one in listed if one["id"] == "wikifact@wikifact"]

        installed.output("wikifact", "plugin", env=env)
        [plugin] = plugins()
        assert plugin["version"] == installed.output("wikifact", "--version").strip()
        # Read in place, from a path without the version of Python or of WikiFact.
        folder = installed.folder / "share" / "wikifact" / "plugin"
        assert (plugin["enabled"], plugin["readFromFolder"]) == (True, str(folder))
        assert {path.relative_to(folder) for path in folder.rglob("*")} == {
            path.relative_to(ROOT / "plugin") for path in (ROOT / "plugin").rglob("*")
        }
        said = installed.output("wikifact", "uninstall", "--yes", env=env)
        assert plugins() == []
    assert said.endswith(f"{installed.folder}/bin/python -m pip uninstall wikifact\n")


def test_the_page_check_runs_with_what_the_workflow_installs_and_uses_it_all(wheel, tmp_path):
    bare = Installed(tmp_path, wheel)
    listed = bare.output("python", "-I", "-m", "wikifact.github.needs").splitlines()
    assert {Requirement(line).name for line in listed} == needs.NAMES
    bare.link(closure(listed))
    (bare.home / "a.md").write_text("---\ntitle: A\n---\n# A\n\nSee [[b]], at 10.1.2.3.\n")
    done = bare.run(
        "python", "-X", "importtime", "-m", "wikifact_cli", "pages", "check", "--public", "."
    )
    assert "a.md:6: error: unsafe" in done.stdout, done.stderr[-2000:]

    loaded = set(re.findall(r"(?m)\| +(\w+)", done.stderr))
    for name in needs.NAMES:
        assert loaded & {f.parts[0].partition(".")[0] for f in distribution(name).files}, name
    # Imports inside functions too, which this page may not reach.
    graph = grimp.build_graph("wikifact", include_external_packages=True, cache_dir=None)
    outside = graph.find_upstream_modules("wikifact.github.check")
    assert {name.partition(".")[0] for name in outside} - sys.stdlib_module_names <= loaded
