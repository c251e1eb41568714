"""The evaluation's own arithmetic and plumbing. The figures themselves are benchmarks."""

import json

import pytest
from typer.testing import CliRunner

from model_server import ModelServer, Say, cautious
from wikifact_evals.accuracy.results import TARGETS, Result
from wikifact_evals.accuracy.scenarios import SCENARIOS, Scenarios
from wikifact_evals.case_files import Cases
from wikifact_evals.cli import app
from wikifact_evals.measuring import wilson


def test_the_interval_matches_published_values():
    assert wilson(8, 10) == pytest.approx((0.490, 0.943), abs=0.001)
    assert wilson(0, 20) == pytest.approx((0, 0.161), abs=0.001)


def test_a_doubted_claim_counts_neither_as_active_nor_as_rejected():
    ends = ["active", "doubted", "rejected", "rejected"]
    results = [Result("support", "s", "c", "refuted", got, False, "") for got in ends]
    shares = {t.name: share.value for t in TARGETS if (share := t.share(results))}
    assert list(shares.values()) == [0.25, 0.5]


def test_no_held_out_case_is_among_those_tuned_on():
    for kind, field in (("support", "claim"), ("relation", "incoming"), ("claims", "text")):
        held, tuned = ({r[field] for r in Cases(part).rows(kind)} for part in ("heldout", "tune"))
        assert held
        assert held.isdisjoint(tuned)


def test_a_run_reports_each_judge_on_data_read_in_place(tmp_path):
    rows = [
        {"claim": "The sky is blue.", "evidence": "The sky is blue.", "label": "supported"},
        {"claim": "The sky is red.", "evidence": "The sky is blue.", "label": "supported"},
    ]
    (tmp_path / "support.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)))
    arguments = ["--part=none", f"--data={tmp_path}", "--only=support", "--judge=nli"]

    [run] = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)["runs"]
    assert [result["got"] for result in run["results"]] == ["active", "rejected"]
    assert "50.0% (1/2; 9%–91%) missed" in CliRunner().invoke(app, arguments).stdout


def test_the_ladder_stops_at_the_cheapest_model_that_passes():
    labels = {row["claim"]: row["label"] for row in Cases(limit=4).rows("support")}

    def reply(request):
        if request.body["model"] == "claude-haiku-5-5" or request.question != "support":
            return cautious(request)
        return Say(
            {"reason": "Scripted.", "verdict": labels[request.blocks["claim"]], "sure": True}
        )

    with ModelServer(reply) as server:
        arguments = ["ladder", "--only=support", "--limit=4"]
        result = CliRunner().invoke(app, arguments, env=server.env())

    assert "WIKIFACT_JUDGE_MODEL_FOR=support=claude-sonnet-5-6\n" in result.stdout
    assert "WIKIFACT_JUDGE_EFFORT_FOR=support=low\n" in result.stdout
    assert "claude-opus-5-6" not in {request.body["model"] for request in server.received}


def test_each_scenario_reads_its_result_from_a_real_stack(stack, tmp_path):
    old, new = "The timeout is 30 s.", "The timeout is 60 s."
    line = {"kind": "file", "ref": "settings.py:1", "text": "timeout_seconds = 60"}
    pair = {"existing": "Billing uses Postgres.", "incoming": "The logo is blue."}
    facts = [
        {"key": "a", "text": old, "rests_on": []},
        {"key": "b", "text": "A call ends within 30 s.", "rests_on": ["a"]},
    ]
    change = {"change": {"claim": new, "evidence": line}, "replaced": "a", "still_true": []}
    update = {"old": old, "new": new, "question": "timeout", "new_answer": "60"}
    files = {
        "claims": {"text": "I think it is slow.", "label": "belief"},
        "support": {"claim": old, "evidence": line, "label": "refuted"},
        "relation": {**pair, "label": "unrelated"},
        "cascade": {"facts": facts, **change},
        "updates": {**update, "group": "timeout", "relation": "value"},
    }
    for kind, row in files.items():
        (tmp_path / f"{kind}.jsonl").write_text(json.dumps(row))

    scenarios = Scenarios(stack, Cases("none", tmp_path))
    ends = [result.got for name in SCENARIOS for result in getattr(scenarios, name)()]
    assert ends == ["belief", "rejected", "both active", "falls", "active", "updated"]
