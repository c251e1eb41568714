import os
import subprocess
import sys
from typing import get_args

import pytest
from pydantic import ValidationError

from model_server import ListedCosts
from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact_worker.judges import questions
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.remote.catalogue import LADDER, PRICES, cost_usd
from wikifact_worker.judges.remote.judge import instructions
from wikifact_worker.judges.settings import JudgeSettings, QuestionName


def test_the_default_judge_is_local_whatever_keys_lie_around(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    settings = JudgeSettings()
    assert (settings.judge, settings.judge_api_key) == ("local", None)


def test_every_setting_is_described():
    assert [name for name, f in JudgeSettings.model_fields.items() if not f.description] == []


def test_every_question_has_a_setting_name_and_a_prompt():
    classes = [value for value in vars(questions).values() if isinstance(value, type)]
    asked = {kind.name for kind in classes if hasattr(kind, "name")}
    assert asked == set(get_args(QuestionName))
    assert len({instructions(name) for name in asked}) == len(asked)


def test_lists_are_read_from_variables(monkeypatch):
    monkeypatch.setenv("WIKIFACT_JUDGE_MODEL_FOR", "support = org/big:7b, draft=small,")
    monkeypatch.setenv("WIKIFACT_JUDGE_EFFORT_FOR", "relation=high")
    monkeypatch.setenv("WIKIFACT_JUDGE_PRICES", "org/big:7b=0.2/0.8,small=0/0")
    settings = JudgeSettings()
    assert settings.judge_model_for == {"support": "org/big:7b", "draft": "small"}
    assert settings.judge_effort_for == {"relation": "high"}
    assert settings.judge_prices == {"org/big:7b": (0.2, 0.8), "small": (0, 0)}


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("judge_model_for", "suport=x", "'support'"),
        ("judge_model_for", "support", "NAME=VALUE"),
        ("judge_effort_for", "support=hard", "'medium'"),
        ("judge_prices", "m=1", "INPUT/OUTPUT"),
        ("judge_prices", "m=-1/2", "greater than or equal to 0"),
        ("daily_cap_usd", "nan", "finite"),
        ("judge_url", "localhost:8080", "http://"),
        ("judge_url", "http://me:hunter2@localhost", "WIKIFACT_JUDGE_API_KEY"),
        ("judge_api_key", "hunter2\nmore", "copy the key again"),
    ],
)
def test_a_bad_value_is_explained_without_showing_a_secret(name, value, told):
    with pytest.raises(ValidationError, match=told) as error:
        JudgeSettings(**{name: value})
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"judge": "model"}, "WIKIFACT_JUDGE_API_KEY"),
        ({"judge_api_key": "k", "judge_effort_for": "draft=none"}, "its lowest is `low`"),
        ({"judge": "escalate"}, "WIKIFACT_JUDGE_API_KEY"),
        ({"judge_provider": "openai", "judge_model": "m"}, "WIKIFACT_JUDGE_URL"),
        ({"judge_provider": "openai", "judge_url": "http://127.0.0.1:1"}, "WIKIFACT_JUDGE_MODEL"),
        ({"judge_api_key": "k", "judge_model_for": "draft=new"}, "WIKIFACT_JUDGE_PRICES=new="),
    ],
)
def test_a_combination_that_cannot_work_names_its_remedy(given, remedy, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    with pytest.raises(InvalidInput, match=remedy):
        build_judge(Settings(), JudgeSettings(**{"judge": "model"} | given), ListedCosts())


def test_a_served_model_loads_neither_the_sdk_nor_the_local_judge():
    script = """
import sys
from wikifact.settings import Settings
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.settings import JudgeSettings
build_judge(Settings(), JudgeSettings(), None)
print([m for m in ("anthropic", "onnxruntime", "wikifact_worker.judges.local") if m in sys.modules])
"""
    env = {
        "PATH": os.environ["PATH"],
        "WIKIFACT_JUDGE": "model",
        "WIKIFACT_JUDGE_PROVIDER": "openai",
        "WIKIFACT_JUDGE_MODEL": "m",
        "WIKIFACT_JUDGE_URL": "http://127.0.0.1:1/v1",
    }
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "[]\n"


def test_the_ladder_starts_small_and_never_gets_cheaper():
    assert LADDER[0] == ("claude-haiku-5-5", "low")
    prices = [PRICES[rung.model] for rung in LADDER]
    assert prices == sorted(prices)


def test_haiku_costs_fivefold_on_a_very_long_prompt():
    model = "claude-haiku-5-5"
    assert cost_usd(model, PRICES[model], 100_000, 0) == pytest.approx(0.01)
    assert cost_usd(model, PRICES[model], 200_000, 0) == pytest.approx(0.1)
