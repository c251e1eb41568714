"""How `./run` makes its environment, with a stand-in for the installers that it calls."""

import importlib.util
import platform
import shutil
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture
def on_a_mac(tmp_path, monkeypatch):
    return script_on(tmp_path, monkeypatch, "Darwin", "arm64", "14.0")


def script_on(tmp_path, monkeypatch, system, machine, version):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "libc_ver", lambda: (version, ""))
    monkeypatch.setattr(platform, "mac_ver", lambda: (version, "", machine))
    for name in ("run", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "plugin", tmp_path / "plugin")
    loader = SourceFileLoader("run", str(tmp_path / "run"))
    run = importlib.util.module_from_spec(importlib.util.spec_from_loader("run", loader))
    loader.exec_module(run)
    run.conda_answers, run.installs_on = True, {"python 3.11.* pip"}

    def succeeds(*command):
        if "--editable" in command:
            return run.PYTHON.read_text() in run.installs_on
        if "venv" in command:
            make(command[-1], "the system's")
        elif "pytorch-cpu" in command:
            return False
        elif "-I" in command and run.conda_answers:
            make(command[3], " ".join(command[5:]))
        return run.conda_answers or "-I" not in command

    def make(folder, python):
        (folder / "bin").mkdir(parents=True)
        (folder / "bin" / "pip").touch()
        (folder / "bin" / "python").write_text(python)

    run.succeeds = succeeds
    return run


def test_a_mac_gets_its_python_from_conda_forge(on_a_mac):
    on_a_mac.prepare_environment()
    assert on_a_mac.PYTHON.read_text() == "python 3.11.* pip"


def test_arm_without_a_cpu_torch_still_gets_its_python_from_conda_forge(tmp_path, monkeypatch):
    run = script_on(tmp_path, monkeypatch, "Linux", "aarch64", "glibc")
    assert run.platform_limit() is None
    run.prepare_environment()
    assert run.PYTHON.read_text() == "python 3.11.* pip"


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (("Darwin", "x86_64", "15.1"), "Apple silicon"),
        (("Darwin", "arm64", "13.6"), "macOS 14"),
        (("Linux", "x86_64", ""), "glibc"),
        (("Linux", "armv7l", "glibc"), "armv7l"),
    ],
)
def test_a_machine_that_cannot_work_is_told_before_any_download(
    tmp_path, monkeypatch, machine, cause
):
    run = script_on(tmp_path, monkeypatch, *machine)
    with pytest.raises(SystemExit, match=f"{cause}.*docker compose"):
        run.main(["demo"])
    assert not run.ENV.exists()


def test_an_environment_that_pip_never_filled_is_not_used_again(on_a_mac):
    on_a_mac.conda_answers = False
    with pytest.raises(SystemExit, match="pip failed"):
        on_a_mac.prepare_environment()
    on_a_mac.conda_answers = True
    on_a_mac.prepare_environment()
    assert on_a_mac.PYTHON.read_text() == "python 3.11.* pip"


def test_a_failed_upgrade_keeps_the_environment_that_worked(on_a_mac):
    on_a_mac.prepare_environment()
    (on_a_mac.ENV / "installed").touch()
    on_a_mac.CONSTRAINTS.write_text("newer==2\n")
    on_a_mac.installs_on = set()
    for _ in range(2):
        with pytest.raises(SystemExit, match="pip failed"):
            on_a_mac.prepare_environment()
    assert (on_a_mac.ENV / "installed").exists()
