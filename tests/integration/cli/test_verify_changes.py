"""Questions on quotes that stand, and restored evidence, from a real repository to the wiki."""

from datetime import UTC, datetime

import pytest

from checkout_rig import Place
from rig import quote, standing
from wikifact.domain.verification import QuoteListing
from wikifact.usecases import sources
from wikifact.usecases.requests import undo
from wikifact_cli.verify.run import check_quotes

RUN = "return job.run(attempts=3, backoff=EXPONENTIAL)"
RETRY = f'def retry(job):\n    log("retrying")\n    {RUN}\n'


class Project:
    def __init__(self, rig, root):
        self.rig, self.place = rig, Place(root / "shop")
        self.place.git("init", "-b", "main")

    def start(self, files, claim, *quotes):
        self.first = self.place.commit(files)
        evidence = [quote(*one, commit=self.first) for one in quotes]
        [self.id] = self.rig.load({"text": claim, "evidence": evidence})

    def verify(self, files=None):
        rig = self.rig
        if files:
            self.place.commit(files)
        quotes = sources.list_quotes(rig.context, rig.wiki, QuoteListing()).quotes
        found = check_quotes(quotes, self.place.root, None, {"main"})
        report = found.findings([one for check in found.checks if (one := check.finding())])
        self.request = rig.finish(sources.verify(rig.context, rig.wiki, report))
        assert self.request.status == "done", self.request.reason
        return rig.questions("changed")

    @property
    def fact(self):
        return self.rig.fact(self.id)


@pytest.fixture
def project(rig, tmp_path):
    rig.judge_all()
    return Project(rig, tmp_path)


def test_a_change_around_a_quote_is_asked_once_and_a_revert_closes_it(project, rig):
    project.start({"a.py": RETRY}, "A job gets 3 attempts.", (RUN, "a.py:3"))
    edited = RETRY.replace('log("retrying")', "job.reset()")
    [asked] = project.verify({"a.py": edited})
    assert '-    log("retrying")\n+    job.reset()' in asked.diff
    assert (project.fact.status, project.fact.reason[:13]) == ("active", "question open")
    assert [one.id for one in project.verify({"a.py": "import os\n" + edited})] == [asked.id]
    [again] = project.verify({"a.py": edited.replace("reset", "stop")})
    assert again.id != asked.id
    assert '-    log("retrying")\n+    job.stop()' in again.diff
    assert project.verify({"a.py": RETRY}) == []
    assert project.fact.reason is None

    project.verify({"a.py": edited})
    rig.finish(undo(rig.context, rig.wiki, project.request.id))
    assert rig.questions() == []
    project.verify()
    answered = rig.answer("changed", "holds")
    assert project.verify() == []
    rig.finish(undo(rig.context, rig.wiki, answered.id))
    assert "job.reset()" in rig.questions("changed")[0].diff


def test_a_claim_that_holds_of_moved_code_cites_the_new_place(project, rig):
    project.start({"a.py": RETRY}, "`a.py` gives a job 3 attempts.", (RUN, "a.py:3"))
    stub = 'def retry(task):\n    warnings.warn("deprecated")\n'
    [asked] = project.verify({"a.py": stub, "b.py": RETRY})
    assert "--- a.py:3 in retry\n+++ b.py:3 in retry" in asked.diff
    rig.answer("changed", "holds")
    assert project.verify() == []
    assert [(ref.ref, ref.text) for ref in project.fact.evidence] == [("b.py:3", RUN)]


def test_a_deprecation_stub_restores_nothing_whatever_the_judge_says(project):
    quotes = ('log("retrying")', "a.py:2"), (RUN, "a.py:3")
    project.start({"a.py": RETRY}, "`retry` runs a job again.", *quotes)
    project.verify(
        {"a.py": 'def retry(job):\n    warn("retry of a job is deprecated")\n    pass\n'}
    )
    assert project.fact.status == "doubted"


def test_restored_evidence_is_dated_by_its_commit(project, rig, monkeypatch):
    project.start({"a.py": RETRY}, "There are 3 attempts.", (RETRY, "a.py:1-3"))
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-01-02T00:00:00Z")
    project.place.commit({"a.py": RETRY.replace("retrying", "again")})
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    assert project.verify({"b.py": "B = 1\n"}) == []
    assert project.fact.evidence[0].observed_at == datetime(2024, 1, 2, tzinfo=UTC)


def test_a_claim_sent_again_from_a_stale_clone_does_not_bring_its_quote_back(project, rig):
    claim = "A job gets 3 attempts."
    project.start({"a.py": RETRY}, claim, (RUN, "a.py:3"))
    project.verify({"a.py": "A = 1\n"})
    rig.submit(claim, standing(RUN, "a.py:3", commit=project.first))
    assert (project.fact.status, project.fact.evidence[0].state) == ("doubted", "vanished")
    assert project.verify({"a.py": RETRY}) == []
    assert project.fact.status == "active"


def test_a_document_ingested_after_verify_restored_its_fact_is_not_too_old(project, rig):
    def ingest(text, day):
        stamp = {"commit": project.place.git("rev-parse", "HEAD"), "checked": True}
        return rig.ingest(text, observed_at=datetime(2024, 1, day, tzinfo=UTC), **stamp)

    was, now = (
        f"The legacy exporter {fate} in version 3.\n" for fate in ("will be removed", "was removed")
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2024-01-01T00:00:00Z")
        project.place.commit({"README.md": was})
        rig.runner.judge = rig.real_judge
        ingest(was, day=1)
        patch.setenv("GIT_COMMITTER_DATE", "2024-01-02T00:00:00Z")
        project.place.commit({"README.md": now})
    project.verify({"b.py": "B = 1\n"})
    ingest(now, day=2)
    assert now.strip() in rig.texts()


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("Unless told otherwise, `fetch` has `verify` set to True.", "active"),
        ("`fetch` lives in shop/net.py.", "active"),
        ("`fetch` takes four arguments.", "doubted"),
        ("`fetch` is synchronous.", "doubted"),
        ("The default timeout of `fetch` is 30 seconds.", "doubted"),
    ],
)
def test_an_edited_signature_restores_only_what_follows_from_its_unchanged_part(
    project, rig, claim, status
):
    was = 'def fetch(url, timeout=30, verify=True, unit="s"):'
    now = 'async def fetch(url, body, timeout=30, verify=True, unit="ms") -> bytes:'
    project.start({"shop/net.py": f"{was}\n    return get(url)\n"}, claim, (was, "shop/net.py:1"))
    rig.runner.judge = rig.real_judge
    project.verify({"shop/net.py": f"{now}\n    return get(url)\n"})
    assert project.fact.status == status


def test_code_that_a_block_comment_encloses_restores_nothing_whatever_the_judge_says(project):
    code = "{0}\nfn a() {}\nfn retry(job: Job) {\n    job.run();\n}\n{1}\nfn b() {}\n"
    live, dead = (code.replace("{0}", a).replace("{1}", b) for a, b in (("", ""), ("/*", "*/")))
    project.start({"a.rs": live}, "There is a `retry`.", ("fn retry(job: Job) {", "a.rs:3"))
    project.verify({"a.rs": dead})
    assert project.fact.evidence[0].now_reads.startswith("fn retry")
    assert project.fact.status == "doubted"
