"""The benefit test against a real stack. The agent's model is scripted."""

import json
import re
import subprocess
from contextlib import nullcontext

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from model_server import Fail, ListedCosts, ModelServer, Say
from wikifact.errors import InvalidInput, Unavailable
from wikifact_evals import cli
from wikifact_evals.benefit.agent import Agent, Workspace, read_repository
from wikifact_evals.benefit.run import Trial, summarize
from wikifact_evals.benefit.tasks import load_tasks
from wikifact_evals.cli import SAMPLE
from wikifact_evals.scratch import scratch_stack
from wikifact_worker.judges.remote.connect import connect
from wikifact_worker.judges.settings import JudgeSettings

PLAN = load_tasks(SAMPLE / "tasks.toml")
FILES = read_repository(SAMPLE / "repo")
TASKS = {task.id: task for task in PLAN.tasks}


def act(do, **fields):
    return Say({"note": "Next.", "action": {"do": do, **fields}})


@pytest.fixture
def server():
    with ModelServer(default=act("finish", answer="I do not know.")) as running:
        yield running


@pytest.fixture(scope="module")
def client():
    with scratch_stack() as running:
        yield running


@pytest.fixture
def benefit(client, server, monkeypatch):
    """Runs the command, on one stack for the whole module since a stack is slow to start."""
    monkeypatch.setattr("wikifact_evals.scratch.scratch_stack", lambda env: nullcontext(client))
    for name, value in server.env().items():
        monkeypatch.setenv(name, value)
    app = typer.Typer()
    app.command()(cli.benefit)
    return lambda *args: CliRunner().invoke(app, args)


def measures(result):
    return {row["measure"]: row for row in json.loads(result.stdout)["rows"]}


def trusting(request):
    """Answers with the wiki's top hit, unchecked."""
    if "search" not in json.dumps(request.schema):
        return act("finish", answer="I do not know.")
    if hits := request.blocks.get("result_1"):
        return act("finish", answer=re.match(r"\[\w+\] (.*?) \(\d", hits)[1])
    return act("search", query=request.blocks["task"])


def correcting(request):
    return act(
        "submit",
        claim="The API listens on port 8140.",
        ref="config/default.json:2",
        quote='"http": { "port": 8140, "bodyLimitKb": 64 },',
        corrects=re.match(r"\[(\w+)\]", request.blocks["result_1"])[1],
    )


def test_an_agent_that_trusts_the_wiki_gains_answers_and_repeats_a_stale_fact(benefit, server):
    server.default = trusting
    rows = measures(benefit("--limit", "3", "--json"))
    assert rows["accuracy"]["without_wiki"]["value"] == 0
    assert rows["accuracy"]["with_wiki"]["value"] == pytest.approx(2 / 3)
    assert rows["accuracy: stale"]["with_wiki"]["value"] == 0
    assert rows["stale facts repeated"]["with_wiki"]["value"] == 1
    assert rows["corrections sent"]["with_wiki"]["value"] == 0
    assert rows["tokens a task"]["difference"]["value"] == 540


def test_a_correction_is_judged_counted_and_not_seen_by_the_next_run(benefit, server):
    server.script(
        *[act("finish", answer="35")] * 2,
        act("finish", answer="8140"),
        act("search", query="API port"),
        correcting,
        act("finish", answer="8140"),
    )
    rows = measures(benefit("--limit", "2", "--json"))
    for measure in ("accuracy", "corrections sent", "stale facts removed"):
        assert rows[measure]["with_wiki"]["value"] == 1
    server.default = trusting
    again = measures(benefit("--limit", "2", "--json"))
    assert again["stale facts repeated"]["with_wiki"]["value"] == 1


def test_a_bad_wiki_action_is_explained_to_the_agent(benefit, server):
    server.script(
        act("finish", answer="35"),
        act("search", query=" "),
        act("submit", claim="A is 1.", ref="a:1", quote="", corrects=""),
        act("submit", claim="A is 1.", ref="a:1", quote="A = 1", corrects="f_000000000000"),
    )
    result = benefit("--limit", "1")
    assert result.exit_code == 0
    assert "With wiki" in result.stdout
    shown = server.received[-1].blocks
    assert all(shown[f"result_{number}"].startswith("Refused") for number in (1, 2, 3))


def test_the_budget_stops_the_run_and_the_finished_tasks_are_reported(benefit, server):
    server.default = Say(act("finish", answer="35").content, input_tokens=4_000)
    result = benefit("--max-usd", "0.001", "--json")
    assert isinstance(result.exception, Unavailable)
    assert "--max-usd" in str(result.exception)
    assert measures(result)["accuracy"]["tasks"] == 1
    assert len(server.received) == 3


def work(server, task, sleep=None):
    caller = connect(JudgeSettings(**server.settings("openai")), ListedCosts())
    workspace = Workspace(FILES)
    return Agent(caller, max_steps=5, sleep=sleep).work(task.prompt, workspace, None), workspace


def test_a_change_is_marked_by_reading_the_scratch_copy(server):
    server.script(
        act("list", folder="deploy"),
        act("grep", text="MEMORY"),
        act("read", path="./deploy/api.yaml", from_line=4),
        act("edit", path="deploy/api.yaml", old="640Mi", new="1280Mi"),
    )
    ending, workspace = work(server, TASKS["memory"])
    assert TASKS["memory"].passed(ending.answer, workspace.files)
    shown = server.received[-1].blocks
    assert shown["result_1"] == "deploy/api.yaml"
    assert shown["result_2"] == "deploy/api.yaml:4: memory: 640Mi"
    assert shown["result_3"].startswith("4:   memory: 640Mi")
    assert read_repository(SAMPLE / "repo") == FILES


@pytest.mark.parametrize(
    ("step", "failure", "calls"),
    [(act("list", folder="."), "out of steps", 5), (act("search", query="q"), "no usable", 2)],
)
def test_an_agent_that_never_finishes_is_stopped(server, step, failure, calls):
    server.default = step
    ending, _ = work(server, TASKS["pool"])
    assert failure in ending.failure
    assert len(server.received) == calls


def test_the_agent_waits_out_a_rate_limit(server):
    server.script(Fail(429, headers={"retry-after": "7"}), act("finish", answer="35"))
    waits = []
    assert work(server, TASKS["pool"], waits.append)[0].answer == "35"
    assert waits == [7]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["..", ".", "", "src", "x"]), min_size=1).map("/".join))
def test_a_written_path_is_refused_or_lies_inside_the_copy(path):
    workspace = Workspace({})
    try:
        workspace.write(path, "text")
    except InvalidInput:
        assert workspace.files == {}
    else:
        [stored] = workspace.files
        assert not {"", ".."} & set(stored.split("/"))


def test_links_and_untracked_files_are_not_copied(tmp_path):
    repo = tmp_path / "repo"
    repo.mkdir()
    (tmp_path / "outside.txt").write_text("private")
    (repo / "link.txt").symlink_to(tmp_path / "outside.txt")
    (repo / ".env").write_text("private")
    (repo / "logo.png").write_bytes(b"\x89PNG")
    (repo / "kept.txt").write_text("public")
    assert read_repository(repo) == {"kept.txt": "public"}
    (repo / "untracked.txt").write_text("private")
    subprocess.run(["git", "init", "-q"], cwd=repo, check=True)
    subprocess.run(["git", "add", "kept.txt", "link.txt"], cwd=repo, check=True)
    assert read_repository(repo) == {"kept.txt": "public"}


def test_no_sample_task_passes_untouched():
    assert [task.id for task in PLAN.tasks if task.passed("done", FILES)] == []


@pytest.mark.parametrize(
    ("task", "path", "old", "new"),
    [
        ("medium-weight", "src/lib/sizes.js", "9000", "12000"),
        ("probe", "deploy/api.yaml", "resources:", "healthPath: /alive\nresources:"),
        ("flag", "config/flags.json", "", '{"ll_night_pickup": false}'),
        ("new-job", "src/jobs/index.js", ");\n}", ');\nenqueueAt("15 5 * * *", "purge-codes");}'),
        ("index", "migrations/003_phone_index.sql", "", "CREATE INDEX i ON shipments (phone);"),
        ("scale", "deploy/api.yaml", "replicas: 3", "replicas: 11"),
        ("sms-timeout", "config/production.json", 'harbor"', 'harbor", "timeoutMs": 6000'),
    ],
)
def test_a_right_change_passes_its_sample_task(task, path, old, new):
    assert TASKS[task].passed("done", FILES | {path: FILES.get(path, "").replace(old, new)})


def test_sample_facts_quote_the_repository_unless_they_are_stale():
    stale = {task.stale.fact for task in PLAN.tasks if task.stale}
    for fact in PLAN.facts:
        if fact.evidence.kind == "file" and fact.key not in stale:
            line = int(fact.evidence.ref.rpartition(":")[2])
            assert fact.evidence.text in FILES[fact.evidence.source].splitlines()[line - 1]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('fact = "port"', 'fact = "prot"', "'prot', which is no fact"),
        ('id = "port"', 'id = "pool"', "used twice"),
        ("field-kit' }", "field-kit(' }", "regular expression"),
        ("[[tasks]]", "[[tasks]", "as a TOML task file"),
    ],
)
def test_a_bad_task_file_is_explained(tmp_path, old, new, told):
    path = tmp_path / "tasks.toml"
    path.write_text((SAMPLE / "tasks.toml").read_text().replace(old, new))
    with pytest.raises(InvalidInput, match=told):
        load_tasks(path)


def test_the_interval_of_a_difference_matches_newcombes_method():
    def trial(wiki, passed):
        rest = {"answer": "", "failure": None, "steps": 1, "tokens": 1, "cost_usd": 0}
        return Trial(task="t", group="g", wiki=wiki, passed=passed, **rest)

    # The Wilson intervals of 3 and 9 in 10 are 0.108 to 0.603 and 0.596 to 0.982.
    difference = summarize([(trial(False, n < 3), trial(True, n < 9)) for n in range(10)])[0]
    bounds = (difference.difference.low, difference.difference.high)
    assert bounds == pytest.approx((0.171, 0.809), abs=0.001)
