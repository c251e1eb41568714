"""What a start says of sizes and progress."""

import shutil
import time

import pytest
from huggingface_hub import constants

from wikifact import pinned_models
from wikifact.errors import DiskFull
from wikifact.pinned_models import JUDGE
from wikifact.settings import Settings
from wikifact_infra import first_start
from wikifact_infra.display import Display

OWN_SERVERS = {"WIKIFACT_DATABASE_URL": "postgresql:///db", "WIKIFACT_REDIS_URL": "redis://cache"}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return Settings(home=tmp_path / "home", cache=tmp_path / "cache")


def with_free(count, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=count)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


def test_a_first_start_names_each_download_with_its_size(settings, capsys, monkeypatch):
    with_free(3 * 10**9, monkeypatch)
    first_start.announce(settings, {})
    said = capsys.readouterr().err
    assert "PostgreSQL and Redis, from conda-forge: 55 MB to download" in said
    assert f"the judge's model, {JUDGE.name}: 879 MB to download" in said


def test_a_second_attempt_names_what_is_left(settings):
    (folder := settings.cache / "models" / f"{JUDGE.conversion}.download").mkdir(parents=True)
    with (folder / JUDGE.files[0].hash).open("wb") as file:
        file.truncate(800 * 10**6)
    assert first_start.lines(settings, {})[-1].endswith(": 79 MB to download")


def test_what_the_settings_do_not_use_is_not_named(settings):
    lines = first_start.lines(settings, OWN_SERVERS | {"WIKIFACT_JUDGE": "model"})
    assert not [line for line in lines if "judge" in line or "PostgreSQL" in line]


def test_a_warm_start_says_nothing_and_needs_no_room(settings, capsys, monkeypatch):
    with_free(0, monkeypatch)
    for model in pinned_models.BY_NAME.values():
        model.folder(settings.cache).mkdir(parents=True, exist_ok=True)
    first_start.announce(settings, OWN_SERVERS)
    assert capsys.readouterr().err == ""


def test_a_disk_that_is_too_small_is_refused_with_the_sizes(settings, monkeypatch):
    with_free(10**9, monkeypatch)
    with pytest.raises(DiskFull, match=r"GB are needed .*judge's model 1\.6 GB.* 1\.0 GB are free"):
        first_start.announce(settings, {})


def test_a_pipe_gets_each_step_once_and_then_a_line_now_and_then(capsys, monkeypatch):
    clock = iter(range(100))
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: next(clock))
        display = Display()
        for percent in range(20):
            display.show({"worker": f"downloading: {percent}% of 9 MB"})
        display.show({"worker": "converting"})
    assert capsys.readouterr().err.splitlines() == [
        "[  1 s] worker: downloading: 0% of 9 MB",
        "[ 16 s] worker: downloading: 15% of 9 MB",
        "[ 21 s] worker: converting",
    ]
