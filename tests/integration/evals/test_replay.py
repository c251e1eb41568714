"""The oracle, plumbing and arithmetic of `wikifact eval replay`. It asserts no accuracy."""

import json
from dataclasses import replace

import pytest

from wikifact_evals.real import replay_report
from wikifact_evals.real.oracle import Oracle
from wikifact_evals.real.replay import REPOSITORIES, Outcome, Replay, Step
from wikifact_evals.real.sources import Sources
from wikifact_evals.scratch import git

PYTHON = """\
THEME = "dark"
PORT = 25
class Mailer:
    def send(
        self, retries: int = 3
    ) -> None:
        # First:
        pass
"""
TYPESCRIPT = """\
const THEME = 'dark';
export const PORT = 25;
class Mailer {
    send(
        retries = 3,
    ) {
        const local = 1;
    }
}
"""
RUST = """\
const THEME: &str = "dark";
const PORT: u16 = 25;
impl Mailer {
    fn new() -> Self {
        Self { retries: 3 }
    }
}
"""


def oracle_of(folder, suffix, text):
    (folder / f"mail{suffix}").write_text(text)
    return Oracle(folder, ".", suffix)


@pytest.mark.parametrize(
    ("suffix", "code", "default", "lines"),
    [
        (".py", PYTHON, "In `Mailer.send`, `retries` defaults to 3.", (4, 6)),
        (".ts", TYPESCRIPT, "In `Mailer.send`, `retries` defaults to 3.", (4, 6)),
        (".rs", RUST, "In `Mailer::new`, `retries` defaults to 3.", (5, 5)),
    ],
    ids=["python", "typescript", "rust"],
)
def test_the_oracle_tells_true_from_false_from_ambiguous(tmp_path, suffix, code, default, lines):
    claims = {one.claim: one for one in oracle_of(tmp_path, suffix, code).claims()}
    port, retries = claims["`PORT` is set to 25."], claims[default]
    assert (retries.start, retries.end) == lines
    assert not any("local" in text for text in claims)

    def after(old, new):
        return oracle_of(tmp_path, suffix, code.replace(old, new))

    assert all(map(after("'", '"').holds, claims.values()))
    assert after("25", "465").holds(port) is False
    assert after("PORT", "HOST").holds(port) is False
    assert after("25", "port()").holds(port) is None
    assert after("Mailer", "Base").holds(retries) is None
    assert after("25", "((").holds(port) is None
    (tmp_path / f"other{suffix}").write_text(code.replace("25", "26"))
    twice = oracle_of(tmp_path, suffix, code)
    assert twice.holds(port) is None
    assert port not in twice.claims()


def test_a_run_verifies_after_each_change(stack, tmp_path):
    clone = tmp_path / "tiny"
    (clone / "src").mkdir(parents=True)
    git(clone, "init", "--initial-branch=trunk")
    commits = []
    for code in (PYTHON, PYTHON.replace("PORT = 25\n", "")):
        (clone / "src/mail.py").write_text(code)
        git(clone, "add", "--all")
        git(clone, "commit", "--message", "Edit")
        commits.append(git(clone, "rev-parse", "HEAD"))
    old, new = commits
    tiny = replace(REPOSITORIES[0], name="a/tiny", folder="src", old=old, new=new, history_ends=new)
    replay = Replay(stack, Sources(tmp_path / "cache", tmp_path), limit=5, commits=5)

    steps = replay.run(["layout", "history"], [tiny], [])

    assert [step.change for step in steps] == ["formatter", "move", "rename", "commit"]
    formatter, move, _, commit = steps
    assert formatter.check_passed is not None
    assert any(one.quote_differs for one in formatter.outcomes)
    assert {one.kind for one in move.outcomes if not one.is_true} == {"location"}
    [deleted] = [one for one in commit.outcomes if not one.is_true]
    assert (deleted.ref, deleted.was_active, deleted.is_active) == ("src/mail.py:2", True, False)
    assert commit.commit == new
    assert json.loads(replay_report.as_json(steps, replay.missing))["missing"] == []

    lacking = replace(tiny, formatter=("no-such-formatter",))
    assert [step.change for step in replay.run(["layout"], [lacking], [])] == ["move", "rename"]
    assert "no-such-formatter is not on the PATH" in replay_report.as_text([], replay.missing, 0)


def test_a_fact_counts_when_it_changes_and_never_while_ambiguous():
    def outcome(name, truths, states):
        return Outcome(name, "constant", "a.py:1", *truths, *states)

    outcomes = [
        outcome("caught", (True, False), (True, False)),
        outcome("missed", (True, False), (True, True)),
        outcome("missed earlier", (False, False), (True, True)),
        outcome("needless", (True, True), (True, False)),
        outcome("needless too", (True, True), (True, False)),
        outcome("doubted earlier", (True, False), (False, False)),
        outcome("ambiguous", (True, None), (True, False)),
    ]
    steps = [Step("a/b", "commit", "c" * 40, outcomes, questions=4)]

    precision, recall = replay_report.figures(steps)
    [counts] = replay_report.counts(steps)

    assert (precision.share.hits, precision.share.total, precision.met) == (1, 3, False)
    assert (recall.share.hits, recall.share.total, recall.met) == (1, 2, None)
    assert (counts.ambiguous, counts.ambiguous_doubted, counts.questions) == (1, 1, 4)
    assert replay_report.as_text(steps, [], failures=1).count("needless") == 1
