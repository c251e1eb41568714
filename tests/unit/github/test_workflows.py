"""The shipped workflows: their script against a stand-in for GitHub, and their shell with git."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from github_server import BOT, REPOSITORY, TOKEN, GitHub
from wikifact.domain.validation import build
from wikifact.errors import Conflict, InvalidInput
from wikifact.github import workflows
from wikifact.github.workflows import merging
from wikifact_cli.commands import github as commands_github

BRANCH = "agent-edit/home-20260101000000"
SOURCE = "git+https://git.example.com/wikifact.git@0123abc"
FILES = workflows.files(workflows.Parameters(source=SOURCE))
PAGES = yaml.safe_load(FILES[".github/workflows/wikifact-pages.yml"])
MANY = {f"pages/p{n:03}.md": f"Page {n}\n" for n in range(200)}


@pytest.fixture
def github(monkeypatch, tmp_path):
    with GitHub() as server:
        variables = {
            "GITHUB_API_URL": server.url,
            "GITHUB_GRAPHQL_URL": f"{server.url}/graphql",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_OUTPUT": str(tmp_path / "output"),
            "GITHUB_SERVER_URL": server.url,
            "GITHUB_RUN_ID": "5",
            "FOLDER": "pages",
            "OWNERS": "",
            "no_proxy": "127.0.0.1",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        server.push({"pages/home.md": "Home\n", "pages/old.md": "Old\n", "src/app.py": "code\n"})
        server.push({"pages/home.md": "Changed\n"}, BRANCH)
        yield server


@pytest.mark.parametrize(
    "files",
    [
        {},
        MANY,
        {"pages/old.md": None, "pages/ops/New name.MD": "Old\n"},
        {"pages/.wikifact/facts/f_7k2m9q4x0abc.json": "{}"},
    ],
    ids=["one", "many", "renamed", "new fact"],
)
def test_the_owners_change_to_pages_gets_a_squash_auto_merge(github, files):
    github.push(files, BRANCH)
    merging.merge(github.open_pull(BRANCH))
    assert github.pull(1)["auto_merge"]["merge_method"] == "squash"


@pytest.mark.parametrize(
    "files",
    [
        {"src/app.py": "other\n"},
        {"src/app.py": None},
        {"src/app.py": None, "pages/app.md": "code\n"},
        {"pages/old.md": None, "docs/old.md": "Old\n"},
        {**MANY, "zz.sh": "on the third page of files"},
        {"pages/.wikifact/rules.json": "{}"},
        {"pages/.wikifact/facts/run.sh": ""},
        {"pages/.github/x.md": "x"},
        {"pages/_note.md": "x"},
        {"pages/x.md.sh": "x"},
        {"pages-old/x.md": "x"},
        {".github/workflows/wikifact-pages.yml": "x"},
    ],
    ids=lambda files: list(files)[-1],
)
def test_anything_but_pages_gets_none(github, files):
    github.push(files, BRANCH)
    assert "more than pages" in merging.merge(github.open_pull(BRANCH))
    assert (github.pull(1)["auto_merge"], github.pull(1)["merged"]) == (None, False)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda pull: pull.update(draft=True), "draft"),
        (lambda pull: pull.update(user={"login": "acme-too"}), "author"),
        (lambda pull: pull["head"].update(repo={"id": 2}), "fork"),
        (lambda pull: pull["head"].update(repo=None), "fork"),
        (lambda pull: pull["base"].update(ref="release"), "not the default branch"),
        (lambda pull: pull.update(state="closed"), "not open"),
    ],
)
def test_it_goes_by_the_pull_request_as_it_is_now(github, change, why):
    event = github.open_pull(BRANCH)
    change(github.pulls[1])
    assert why in merging.merge(event)
    assert github.pull(1)["auto_merge"] is None


def test_files_that_github_does_not_list_count_against_it(github):
    github.push(MANY, BRANCH)
    github.files_limit = 100
    assert "not all of its files" in merging.merge(github.open_pull(BRANCH))


@pytest.mark.parametrize("moment", ["GET /pulls/1/files", "POST /graphql", "PUT /pulls/1/merge"])
def test_a_head_that_moves_is_never_merged(github, moment):
    github.waits_for_checks = "PUT" not in moment
    github.before[moment] = lambda: github.push({"pages/late.md": "Unchecked\n"}, BRANCH)
    try:
        said = merging.merge(github.open_pull(BRANCH))
    except merging.Refused as refusal:
        said = str(refusal)
    assert re.search("moved|was modified", said)
    assert (github.pull(1)["auto_merge"], github.pull(1)["merged"]) == (None, False)


def test_it_is_turned_off_again_when_the_pull_request_stops_qualifying(github):
    merging.merge(github.open_pull(BRANCH))
    github.push({"src/app.py": "other\n"}, BRANCH)
    for task in (merging.hold, merging.merge):
        github.pulls[1]["auto_merge"] = {"enabled_by": BOT}
        task(github.pull(1))
        assert github.pull(1)["auto_merge"] is None


@pytest.mark.parametrize(("author", "by"), [("acme", "acme"), ("dependabot[bot]", BOT["login"])])
def test_an_auto_merge_that_others_turned_on_stays(github, author, by):
    chosen = {"enabled_by": {"login": by}}
    merging.hold(github.open_pull(BRANCH, user={"login": author}, auto_merge=chosen))
    assert github.pull(1)["auto_merge"] == chosen


def test_an_organization_names_who_stands_for_it(github, monkeypatch):
    monkeypatch.setenv("OWNERS", "first Second")
    assert "is on" in merging.merge(github.open_pull(BRANCH, user={"login": "second"}))


def signalled(tmp_path, source, branch=BRANCH):
    """What `hold` names to the later jobs. As for a fork, the event lists no pull request."""
    run = {"head_repository": source, "head_branch": branch, "pull_requests": []}
    (tmp_path / "event.json").write_text(json.dumps({"workflow_run": run}))
    (tmp_path / "output").write_text("")
    merging.begin()
    return (tmp_path / "output").read_text().removeprefix("pull=")


@pytest.mark.parametrize(
    "refusal",
    [
        "Auto merge is not allowed for this repository",
        "Pull request Protected branch rules not configured for this branch",
    ],
)
@pytest.mark.parametrize("result", ["success", "failure", "cancelled"])
def test_without_auto_merge_only_a_commit_that_passed_is_merged(
    github, tmp_path, monkeypatch, refusal, result
):
    github.no_auto_merge = refusal
    head, passed = github.open_pull(BRANCH)["head"]["sha"], result == "success"
    monkeypatch.setenv("PULL", signalled(tmp_path, github.about))
    monkeypatch.setenv("RESULT", result)
    merging.finish()
    last = "success" if passed else "failure"
    assert github.statuses == [(head, "check", "pending"), (head, "check", last)]
    assert github.pull(1)["merged"] == passed


def test_a_push_during_the_check_is_neither_passed_nor_merged(github, tmp_path, monkeypatch):
    github.no_auto_merge = "Auto merge is not allowed for this repository"
    checked = github.open_pull(BRANCH)["head"]["sha"]
    monkeypatch.setenv("PULL", signalled(tmp_path, github.about))
    monkeypatch.setenv("RESULT", "success")
    github.push({"pages/late.md": "Unchecked\n"}, BRANCH)
    assert "has moved" in merging.finish()
    assert ({sha for sha, *_ in github.statuses}, github.pull(1)["merged"]) == ({checked}, False)


def test_a_signal_leads_to_the_pull_request_of_its_own_repository_and_branch(github, tmp_path):
    fork, odd = {"id": 2, "owner": {"login": "visitor"}}, "a&b#c+d"
    github.push({"pages/odd.md": "Odd\n"}, odd)
    github.open_pull(BRANCH, base={"ref": "release", "repo": github.about})
    github.open_pull(BRANCH, auto_merge={"enabled_by": BOT})
    github.open_pull(BRANCH, head={"ref": BRANCH, "repo": fork})
    github.open_pull(odd)
    signals = [(github.about, BRANCH), (fork, BRANCH), (github.about, odd)]
    assert [json.loads(signalled(tmp_path, *one))["number"] for one in signals] == [2, 3, 4]
    assert github.pull(2)["auto_merge"] is None
    assert signalled(tmp_path, None) == signalled(tmp_path, github.about, "main") == ""


def test_only_a_workflow_without_rights_comes_from_the_pull_request():
    flows = [yaml.safe_load(text) for name, text in FILES.items() if name.endswith(".yml")]
    # YAML reads the key `on` as true.
    assert not any("pull_request_target" in flow[True] for flow in flows)
    [signal] = [flow for flow in flows if "pull_request" in flow[True]]
    assert [job["permissions"] for job in signal["jobs"].values()] == [{}]
    assert PAGES[True] == {"workflow_run": {"workflows": [signal["name"]], "types": ["completed"]}}


def test_the_written_script_merges_what_waits_for_nothing_and_says_a_failure(
    github, tmp_path, monkeypatch
):
    commands_github.workflows(tmp_path, SOURCE)
    github.open_pull(BRANCH)
    monkeypatch.setenv("PULL", signalled(tmp_path, github.about))
    monkeypatch.setenv("RESULT", "success")
    # -S: without any installed package.
    line = [sys.executable, "-I", "-S", tmp_path / ".github/wikifact/merging.py", "merge"]
    github.fail("POST /graphql", 403, "Resource not accessible by integration")
    failed = subprocess.run(line, capture_output=True, text=True)
    assert (failed.returncode, "not accessible" in failed.stderr) == (1, True)
    github.before.clear()
    github.waits_for_checks = False
    subprocess.run(line, check=True)
    assert (github.pulls[1]["merge_method"], list(github.refs)) == ("squash", ["main"])


def test_only_branches_with_nothing_left_on_them_are_deleted(github):
    names = [f"agent-edit/{n}" for n in ("merged", "pushed-to", "built-on", "open", "closed")]
    for position, name in enumerate([*names, "feature"]):
        github.push({f"pages/{position}.md": name}, name)
        github.open_pull(name)
    for number in (1, 2, 3, 6):
        github.merge(number)
    github.push({"pages/more.md": "More\n"}, names[1])
    github.pulls[5]["state"] = "closed"
    github.open_pull(BRANCH, base={"ref": names[2], "repo": github.about})
    before = set(github.refs)
    merging.cleanup()
    assert before - set(github.refs) == {names[0]}


def test_no_text_reaches_a_shell_and_only_the_script_runs_with_write_rights():
    for flow in (yaml.safe_load(text) for name, text in FILES.items() if name.endswith(".yml")):
        assert flow["permissions"] == {}
        for job in flow["jobs"].values():
            assert not any("${{" in step.get("run", "") for step in job["steps"])
            if "write" in job["permissions"].values():
                checkout, script = job["steps"]
                assert checkout["with"]["ref"] == "${{ github.event.repository.default_branch }}"
                assert script["run"].startswith("python3 -I .github/wikifact/merging.py ")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_finds_nothing(tmp_path):
    commands_github.workflows(tmp_path, SOURCE, "docs/the wiki's", ["one", "app[bot]"])
    written = sorted(tmp_path.glob(".github/workflows/*.yml"))
    done = subprocess.run(["actionlint", *written], capture_output=True, text=True, cwd=tmp_path)
    assert (len(written), done.returncode, done.stdout) == (3, 0, "")


def test_parameters_stay_text_and_changed_files_are_kept(tmp_path):
    odd = 'wikifact @ file:///a b/"#x\\1.whl'
    commands_github.workflows(tmp_path, odd)
    written = tmp_path / ".github/workflows/wikifact-pages.yml"
    with pytest.raises(Conflict, match="--force"):
        commands_github.workflows(tmp_path, SOURCE)
    assert yaml.safe_load(written.read_text())["env"]["SOURCE"] == odd
    secret = "git+https://me:hunter2hunter2@git.example.com/w"
    for source in ("${{ secrets.X }}/a", "a/\nb", secret, "wikifact", "wikifact>=0.4"):
        with pytest.raises(InvalidInput):
            build(workflows.Parameters, {"source": source})


@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not on PATH")
def test_the_check_job_holds_a_pull_request_to_the_rules_of_its_base(tmp_path):
    origin, workspace = tmp_path / "origin", tmp_path / "workspace"
    env = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "FOLDER": "pages",
        "NUMBER": "7",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
    }

    def shell(script, folder):
        line = ["bash", "-e", "-c", script]
        return subprocess.run(line, cwd=folder, env=env, capture_output=True, text=True)

    (origin / "pages/.wikifact").mkdir(parents=True)
    made = shell(
        """
        commit() { git add -A; git -c user.name=t -c user.email=t@example.com commit -qm x; }
        git init -qb main; echo '{"public": true}' > pages/.wikifact/rules.json; commit
        git switch -qc change; rm pages/.wikifact/rules.json
        printf 'See [[later]].\\nAt 10.1.2.3\\n' > pages/home.md; commit
        git update-ref refs/pull/7/head HEAD; git rev-parse HEAD
        git switch -q main; git branch -qD change; echo Later > pages/later.md; commit
        git clone -q --no-local . ../workspace
        """,
        origin,
    )
    env["HEAD_SHA"] = made.stdout.strip()
    pull = {"title": "$(touch ran) on db.internal", "body": None}
    (tmp_path / "pull.json").write_text(json.dumps(pull))
    steps = {step.get("name"): step.get("run") for step in PAGES["jobs"]["check"]["steps"]}
    laid = shell(steps["Lay out the files as they would be after the merge"], workspace)
    assert laid.returncode == 0, made.stderr + laid.stderr
    assert (tmp_path / "output").read_text() == "changed=true\n"
    checked = shell(steps["Check the pages"], tmp_path / "merged")
    assert checked.returncode == 1, checked.stderr
    errors = re.findall(r"(?m)^(.*): error: (\w+)", checked.stdout)
    assert errors == [("(description):1", "unsafe"), ("pages/home.md:2", "unsafe")]
    assert not (tmp_path / "merged/ran").exists()
