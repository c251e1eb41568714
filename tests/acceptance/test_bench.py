"""The search benchmark, at its smallest."""

import json

import typer
from typer.testing import CliRunner

from wikifact_evals.bench import cli, run
from wikifact_evals.bench.corpus import Corpus
from wikifact_evals.bench.searching import Figure


def bench(*words):
    app = typer.Typer()
    app.command()(cli.command)
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_facts_and_queries_are_seeded_and_distinct():
    corpus = Corpus(3_000)
    assert corpus.texts[:500] == Corpus(500).texts
    assert len(set(corpus.texts)) == 3_000
    queries = corpus.queries(100, 500) + corpus.queries(3_000, 500)
    assert len(set(queries)) == 1_000
    assert queries[:500] == Corpus(100).queries(100, 500)


def test_a_figure_says_whether_it_meets_its_target():
    assert "MISSED" in Figure(name="ratio", value=1.2, at_most=1).text()
    assert Figure(name="errors", value=0, at_most=0).met
    assert Figure(name="recall", value=0.9, at_least=0.97).met is False
    assert Figure(name="rate", value=3).met is None


def test_sizes_that_are_not_numbers_are_refused():
    result = bench("--sizes", "10k")
    assert (result.exit_code, "--sizes" in result.output) == (2, True)


def test_the_benchmark_measures_a_running_stack(monkeypatch):
    monkeypatch.setattr(run, "_AFTER_A_CLAIM_SECONDS", 0)
    rows = [f"--row={row}" for row in cli.Row if row != cli.Row.START]
    small = ["--sizes=100", "--queries=20", "--clients=3", "--seconds=1", "--no-mem0"]
    report = json.loads(bench(*rows, *small, "--json").stdout)
    values = {figure["name"]: figure["value"] for figure in report["figures"]}
    assert values["100 facts: vector recall@10"] == 1
    assert values["3 clients for 1 s: errors"] == 0
    assert values["Floor: one empty MCP call, p50"] > 0
    assert (
        0 < values["100 facts: search over MCP, p50"] <= values["100 facts: search over MCP, p95"]
    )
    assert values["Idle memory: the stack"] * 1_000 > values["Idle memory: worker"] > 0
    assert values["Memory when new: the stack"] * 1_000 > values["Memory when new: worker"] > 0
    assert "Worker judging: p95 against idle" in values
