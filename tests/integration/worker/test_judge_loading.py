"""When the real model is in memory, and which files it is loaded from."""

import shutil
import time

import numpy as np
import pytest
from huggingface_hub import constants

from wikifact.pinned_models import JUDGE
from wikifact.settings import Settings
from wikifact_worker.judges.local import loading
from wikifact_worker.judges.local.graph import WEIGHTS_FILE
from wikifact_worker.judges.local.nli import Nli
from wikifact_worker.judges.questions import JudgeUnavailable

PAIR = ("retries = 3", "A request is tried three times.")


def assert_alike(one, other):
    assert np.array_equal(one.states, other.states)
    assert one.logits == pytest.approx(other.logits, abs=1e-4)


def test_a_reading_is_the_same_mapped_packed_and_after_idling(monkeypatch):
    monkeypatch.setattr(loading, "PASSES_BEFORE_PACKING", 3)
    nli = Nli(Settings().cache)
    mapped = nli.read(*PAIR)
    assert [nli.loader.graph().packed for _ in range(2)] == [False, True]
    assert_alike(nli.read(*PAIR), mapped)
    with monkeypatch.context() as patch:
        patch.setattr(loading, "IDLE_SECONDS", 0.1)
        while not nli.loader.is_idle:
            time.sleep(0.05)
    assert_alike(nli.read(*PAIR), mapped)
    assert not nli.loader.graph().packed


def test_weights_that_are_damaged_under_a_running_judge_are_not_used(tmp_path, monkeypatch):
    sound = Nli(Settings().cache).loader.folder
    weights = shutil.copytree(sound, JUDGE.folder(tmp_path)) / WEIGHTS_FILE
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    nli = Nli(tmp_path)
    before = nli.read(*PAIR)
    with weights.open("r+b") as file:
        file.write(bytes(1000))
    shutil.copystat(sound / WEIGHTS_FILE, weights)
    with pytest.raises(JudgeUnavailable, match="Cannot download the judge's model"):
        nli.read(*PAIR)
    shutil.copyfile(sound / WEIGHTS_FILE, weights)
    assert_alike(nli.read(*PAIR), before)
    shutil.rmtree(weights.parent)
