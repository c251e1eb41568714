"""Quotes that move to other files and symbols, and changes around them."""

import shutil
from datetime import UTC, datetime

import pytest

from checkout_rig import Place
from wikifact.domain.verification import Quote, names_old_path
from wikifact.errors import InvalidInput
from wikifact_cli.verify.against import check_branch
from wikifact_cli.verify.report import Report, as_annotations, as_text
from wikifact_cli.verify.run import check_quotes

RETRY = (
    'def retry(job):\n    log("retrying")\n    return job.run(attempts=3, backoff=EXPONENTIAL)\n'
)
OTHER = "def other():\n    return 1\n\n\n"
RUN = "return job.run(attempts=3, backoff=EXPONENTIAL)"


class Project:
    """One quote, which learns from each check what the wiki would."""

    def __init__(self, root, kind):
        self.place, self.kind = Place(root / "shop"), kind
        if kind != "plain":
            self.place.git("init", "-b", "main")

    def save(self, files):
        return (self.place.write if self.kind == "plain" else self.place.commit)(files)

    def start(self, files, text, ref, claim="It is so."):
        stamp = {"commit": self.save(files), "repo": "shop", "branch": None}
        state = {"vanished": False, "anchored": True, "checked": True, "kind": "file"}
        self.quote = Quote(
            fact_id="f_1", position=0, text=text, ref=ref, claim=claim, **stamp | state
        )
        first = self.check()
        assert (first.found, first.question) == ("present", None)
        learnt = {"symbol": first.anchor.symbol, "fingerprint": first.fingerprint}
        self.quote = self.quote.model_copy(update=learnt)

    def check(self):
        place = self.place
        if self.kind == "shallow":
            shutil.rmtree(place.root.with_name("clone"), ignore_errors=True)
            place = place.clone("--depth=1")
        return check_quotes([self.quote], place.root, "shop", {"main"}).checks[0]

    def after(self, files):
        self.save(files)
        return self.check()


@pytest.fixture(params=["git", "shallow", "plain"])
def project(request, tmp_path):
    return Project(tmp_path, request.param)


@pytest.fixture
def repo(tmp_path):
    return Project(tmp_path, "git")


@pytest.mark.parametrize("left", [OTHER, None], ids=["file remains", "file is gone"])
def test_a_function_is_followed_to_another_file_and_nothing_is_asked(project, left):
    project.start({"a.py": OTHER + RETRY}, RUN, "a.py:7")
    check = project.after({"a.py": left, "lib/b.py": "import os\n" + RETRY})
    assert (check.found, check.now_at, check.question) == ("moved", "lib/b.py:4", None)


def test_a_claim_that_names_the_old_path_is_asked_about(project):
    project.start({"scaffold.py": RETRY}, RUN, "scaffold.py:3", "Retrying is in `scaffold.py`.")
    check = project.after({"scaffold.py": None, "sansio/scaffold.py": RETRY})
    assert check.now_at == "sansio/scaffold.py:3"
    assert check.question.startswith("the claim names scaffold.py")


@pytest.mark.parametrize(
    ("claim", "named"),
    [
        ("It is in app.py.", True),
        ("See src/shop for it.", True),
        ("`shop.app.retry` retries.", True),
        ("The `app` module retries.", True),
        ("The app retries, once app.run() is called.", False),
        ("webapp.py imports it from src/.", False),
    ],
)
def test_a_claim_names_a_path_only_by_spelling_it(claim, named):
    assert names_old_path(claim, "src/shop/app.py", "src/core/base.py") is named


def test_a_line_under_another_heading_is_asked_about(project):
    page = "## Required\n\n- Python\n{}\n## Optional\n\n- Sphinx\n{}"
    project.start({"a.md": page.format("", "- Redis 7\n")}, "- Redis 7", "a.md:8")
    assert project.after({"a.md": page.format("", "- Redis 7\n- Celery\n")}).question is None
    check = project.after({"a.md": page.format("- Redis 7\n", "")})
    assert check.now_at == "a.md:4"
    assert "under Optional, and now stands under Required" in check.question


def test_a_setting_is_followed_into_another_format(project):
    cfg = "[options]\npackages = find:\n"
    files = {"setup.cfg": cfg + "python_requires = >=3.8\n"}
    project.start(files, "python_requires = >=3.8", "setup.cfg:3")
    toml = '[project]\nname = "shop"\nrequires-python = ">=3.8"\n'
    finding = project.after({"setup.cfg": cfg, "pyproject.toml": toml}).finding()
    assert (finding.ref, finding.text) == ("pyproject.toml:3", 'requires-python = ">=3.8"')
    assert finding.change
    assert not project.after({"pyproject.toml": toml.replace("3.8", "3.9")}).stands


def test_deleted_code_has_not_moved_to_the_changelog_that_quotes_it(project):
    project.start({"a.py": OTHER + RETRY}, RUN, "a.py:7")
    check = project.after({"a.py": OTHER, "CHANGES.md": f"Removed:\n\n    {RUN}\n"})
    assert (check.found, check.deleted) == ("vanished", True)


def test_code_that_left_a_stub_behind_is_found_in_its_new_place(project):
    project.start({"a.py": RETRY}, RUN, "a.py:3")
    stub = 'def retry(task):\n    warnings.warn("deprecated")\n'
    assert project.after({"a.py": stub, "b.py": RETRY}).now_at == "b.py:3"
    check = project.after({"b.py": RETRY.replace("=3", "=4")})
    assert (check.found, check.now_at[:4]) == ("changed", "b.py")


def test_a_change_elsewhere_in_the_symbol_is_asked_about_but_layout_and_comments_are_not(project):
    project.start({"a.py": RETRY}, RUN, "a.py:3")
    dressed = RETRY.replace(
        'log("retrying")', "# Say so.\n    log(\n        'retrying',\n    )  # ok"
    )
    assert project.after({"a.py": OTHER + dressed}).question is None
    check = project.after({"a.py": RETRY.replace('log("retrying")', "return None")})
    assert (check.found, check.question) == (
        "present",
        "the quote stands, but retry has changed around it",
    )
    assert (
        "\n+    return None" if project.kind == "git" else "\n     return None"
    ) in check.change.diff


def test_a_secret_near_a_quote_is_in_neither_its_fingerprint_nor_its_diff(repo):
    secret = RETRY.replace('log("retrying")', 'password = "hunter2hunter2"')
    repo.start({"a.py": secret}, RUN, "a.py:3")
    assert repo.quote.fingerprint == "?"
    finding = repo.after({"a.py": secret.replace("(job)", "(job, now)")}).finding()
    assert "(job, now)" in finding.change.diff
    assert "hunter2" not in finding.model_dump_json()


def test_a_copy_that_lands_on_a_deleted_keys_line_is_not_the_quote(project):
    project.start(
        {"a.yml": "search:\n  enabled: true\nmail:\n  enabled: true\n"}, "enabled: true", "a.yml:2"
    )
    if project.kind == "git":
        project.quote.commit = None
    assert project.after({"a.yml": "mail:\n  enabled: true\n"}).found == "vanished"


def test_new_lines_are_dated_by_their_own_files_last_commit(repo, monkeypatch):
    repo.start({"a.py": RETRY}, RUN, "a.py:3")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-01-02T00:00:00Z")
    repo.save({"a.py": RETRY.replace("=3", "=4")})
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    assert repo.after({"b.py": OTHER}).changed_at == datetime(2024, 1, 2, tzinfo=UTC)


def against(project, place=None):
    found = check_branch([project.quote], (place or project.place).root, "shop", "main", {"main"})
    return Report.of(found, [])


def test_against_shows_only_what_the_branch_itself_would_change(repo):
    repo.start({"a.py": RETRY}, RUN, "a.py:3")
    repo.place.git("branch", "feature")
    later = repo.save({"a.py": "\n" + RETRY.replace("retrying", "again")})
    repo.quote = repo.quote.model_copy(
        update={"commit": later, "verified_commit": later, "ref": "a.py:4"}
    )
    repo.place.git("switch", "feature")
    report = against(repo)
    assert (report.present, report.doubted, report.asked) == (1, [], [])
    repo.save({"a.py": RETRY.replace("(job)", "(job, now)")})
    assert [fact.line for fact in against(repo).asked] == [3]
    repo.save({"a.py": RETRY.replace("=3", "=4")})
    shallow = repo.place.clone("--depth=1", "--no-single-branch")
    assert len(against(repo).doubted) == len(against(repo, shallow).doubted) == 1
    with pytest.raises(InvalidInput, match="no branch or commit named --all"):
        check_branch([], repo.place.root, None, "--all", {"main"})


def test_a_facts_text_and_path_cannot_become_workflow_commands(repo):
    claim = "100% so\n::error::no ##[error]no"
    repo.start({"a,b::c.py": RETRY}, RUN, "a,b::c.py:3", claim)
    repo.place.git("switch", "-c", "feature")
    repo.save({"a,b::c.py": RETRY.replace("=3", "=4")})
    report = against(repo)
    [command] = as_annotations(report)
    assert command.startswith(
        "::warning file=a%2Cb%3A%3Ac.py,line=3,title=Fact f_1 would be doubted::100%25 so "
    )
    assert "\n" not in command
    assert not any(
        line.lstrip().startswith("::") or "##[" in line for line in as_text(report).split("\n")
    )


@pytest.mark.parametrize(
    ("path", "joined", "wrapped", "quoted"),
    [
        ("a.py", 'A = {"b": 1, "c": 2}\n', 'A = {\n    "b": 1,\n    "c": 2,\n}\n', '"b": 1'),
        ("a.js", "use({ b: 1, c: 2 });\n", "use({\n  b: 1,\n  c: 2,\n});\n", "b: 1"),
    ],
)
@pytest.mark.parametrize("joins", [True, False], ids=["joined", "wrapped"])
def test_a_key_that_gains_or_loses_a_line_of_its_own_is_not_asked_about(
    project, path, joined, wrapped, quoted, joins
):
    was, now = (wrapped, joined) if joins else (joined, wrapped)
    project.start({path: was}, quoted, f"{path}:1-{was.count(chr(10))}")
    check = project.after({path: f"{now}other()\n"})
    assert (check.stands, check.question) == (True, None)


def test_the_last_line_of_a_section_that_ends_its_file_can_change(project):
    page = "# Notes\n\nThe exporter {} removed in version 2.\n"
    project.start({"a.md": page.format("will be")}, "exporter will be removed", "a.md:3")
    check = project.after({"a.md": page.format("was")})
    assert check.found == "changed"
    assert check.lines.endswith("The exporter was removed in version 2.")


def test_a_line_that_changed_where_it_stood_is_not_said_to_be_elsewhere(repo):
    repo.start({"go.mod": "require (\n\tpflag v1.0.9\n)\n"}, "pflag v1.0.9", "go.mod:2")
    repo.save({"go.mod": "require (\n\tpflag v1.0.10\n)\n"})
    [fact] = Report.of(check_quotes([repo.quote], repo.place.root, "shop", {"main"}), []).doubted
    assert fact.why == "go.mod:2 has changed"


def test_a_waiting_fact_is_reported_as_waiting_and_then_as_landed(repo):
    def report():
        found = check_quotes([waiting], repo.place.root, "shop", {"main"})
        return as_text(Report.of(found, ["r_1"]))

    repo.start({"a.py": RETRY}, RUN, "a.py:3")
    repo.place.git("switch", "-c", "feature")
    stamp = {"commit": repo.save({"b.py": "B = 1\n"}), "branch": "feature", "waiting": True}
    waiting = repo.quote.model_copy(update={"text": "B = 1", "ref": "b.py:1", **stamp})
    assert "as it waits for its branch to be merged" in report()
    repo.place.git("switch", "main")
    repo.place.git("merge", "feature")
    assert report().startswith("Landed (1):\n  f_1 It is so.")
