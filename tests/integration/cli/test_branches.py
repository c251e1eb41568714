"""Claims from branches, uncommitted work and stale clones, from real checkouts to the worker."""

from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import pytest

from checkout_rig import Place
from rig import quote, said, standing, wait_until
from wikifact import render
from wikifact.domain.documents import Document
from wikifact.domain.fields import now
from wikifact.domain.inputs import Search
from wikifact.domain.verification import QuoteListing
from wikifact.store.checks import violations
from wikifact.usecases import facts, requests, search, sources
from wikifact_cli import submission
from wikifact_cli.checkout.evidence import EvidenceReader
from wikifact_cli.checkout.files import Files
from wikifact_cli.checkout.working_tree import search_from
from wikifact_cli.ingest import run as ingesting
from wikifact_cli.verify.run import verify
from wikifact_worker.jobs import file_lapses

OLD, NEW = "The mailer listens on port 2525.", "The mailer listens on port 4650."
BEFORE, AFTER = {"config.py": "MAIL_PORT = 2525\n"}, {"config.py": "MAIL_PORT = 4650\n"}
WEEKLY = "shop: Backups of the orders database are kept for 14 days."
MONTHLY = WEEKLY.replace("14", "60")


class Team:
    """The command line's own functions, with the use cases in the place of a gateway."""

    def __init__(self, rig, root):
        self.rig, self.root = rig, root

        def finishing(use_case):
            return lambda wiki, given, wait=0: rig.finish(use_case(rig.context, wiki, given))

        def quotes(wiki, listing=None):
            return sources.list_quotes(rig.context, wiki, listing or QuoteListing()).quotes

        self.client = SimpleNamespace(
            settings=rig.settings,
            quotes=quotes,
            submit=finishing(facts.submit),
            verify=finishing(sources.verify),
            ingest=finishing(sources.ingest),
        )
        self.main = Place(root / "shop")
        self.main.git("init", "-b", "main")
        self.main.commit(BEFORE | {"README.md": WEEKLY})

    def clone(self, *options, branch=None):
        place = self.main.clone(*options)
        if branch:
            place.git("switch", "-c", branch)
        return place

    def submit(self, place, claim, ref="config.py:1", **more):
        given = {"claim": claim, "evidence": [{"kind": "file", "ref": ref}], **more}
        return submission.submit(self.client, self.rig.wiki, place.root, given, 0)

    def ingest(self, place):
        report = ingesting.ingest(self.client, self.rig.wiki, [place.root], None, None)
        assert report.problems == []

    def verify(self, place):
        return verify(self.client, self.rig.wiki, place.root, None, send=True)

    def served(self, place, query="mailer port"):
        searching = partial(search.search_facts, self.rig.context)
        hits = search_from(place.root, searching, self.rig.wiki, Search(q=query)).hits
        return {hit.text: hit.working_tree for hit in hits if hit.relevant}

    def shared(self):
        """All that a caller with no checkout can see."""
        hits = self.rig.search("mailer port backups", log=False).hits
        seen = {(hit.text, hit.status, hit.reason, hit.version, hit.confidence) for hit in hits}
        return seen, self.rig.questions()


@pytest.fixture
def team(rig, tmp_path):
    yield Team(rig, tmp_path)
    with rig.database.connect() as db:
        assert list(violations(db, rig.context.existing(db, rig.wiki, "read").id)) == []


@pytest.fixture
def port(team):
    return team.submit(team.main, OLD).fact_ids[0]


@pytest.mark.parametrize("named", [False, True])
def test_uncommitted_work_waits_and_replaces_the_fact_once_committed(team, rig, port, named):
    other, before = team.clone(), team.shared()
    team.main.write(AFTER)
    request = team.submit(team.main, NEW, corrects=port if named else None)
    assert (request.outcome, request.questions) == ("created", [])
    assert team.submit(team.main, NEW).fact_ids == request.fact_ids
    assert team.verify(team.main).skipped == 1
    assert team.shared() == before
    assert team.served(team.main) == {OLD: "differs", NEW: "stands"}
    assert team.served(other) == {OLD: None}
    team.main.commit({})
    team.verify(team.main)
    assert (rig.fact(port).text, rig.texts(), rig.texts("doubted")) == (NEW, [NEW], [])
    assert rig.questions() == []


def test_a_claim_lands_by_rebase_though_it_was_moved_and_reformatted(team, rig):
    rig.judge_all()
    dev = team.clone(branch="retries")
    dev.commit({"retry.py": "MAIL={'retries':3}\n"})
    [fact] = team.submit(dev, "The mailer retries 3 times.", "retry.py:1").fact_ids
    assert (rig.fact(fact).reason, rig.found("mailer retries")) == ("waiting for retries", [])
    team.main.commit({"retry.py": 'import os\n\nMAIL = {\n    "retries": 3,\n}\n'})
    landing = team.verify(team.main).requests[0]
    landed = rig.fact(fact)
    assert (landed.status, landed.checked, landed.source) == ("active", True, "retry.py:3")
    rig.finish(requests.undo(rig.context, rig.wiki, landing))
    assert rig.fact(fact).reason == "waiting for retries"


def test_a_correction_of_a_waiting_claim_takes_over_what_that_was_to_replace(team, rig):
    told = rig.add("The mailer is hosted in Dublin.")
    rig.judge_all(sure=False)
    dev = team.clone(branch="move")
    dev.commit({"host.py": "CITY = 'Paris'\n"})
    first = team.submit(dev, "The mailer is hosted in Paris.", "host.py:1", corrects=told)
    dev.commit({"host.py": "CITY = 'Oslo'\n"})
    team.submit(dev, "The mailer is hosted in Oslo.", "host.py:1", corrects=first.fact_ids[0])
    assert rig.texts() == ["The mailer is hosted in Dublin."]
    team.main.commit({"host.py": "CITY = 'Oslo'\n"})
    team.verify(team.main)
    assert (rig.fact(told).text, rig.texts("doubted")) == ("The mailer is hosted in Oslo.", [])


def test_a_retraction_from_a_branch_waits_too(team, rig, port):
    rig.judge_all()
    dev, gone = team.clone(branch="no-mail"), {"config.py": "MAIL_ENABLED = False\n"}
    dev.commit(gone)
    team.submit(dev, "The mailer was removed.", retracts=port)
    assert rig.fact(port).status == "active"
    team.main.commit(gone)
    team.verify(team.main)
    assert (rig.texts(), rig.texts("doubted")) == ([], [])


@pytest.mark.parametrize("detached", [False, True])
def test_a_shallow_clone_of_a_feature_branch_changes_nothing_shared(team, rig, port, detached):
    team.ingest(team.main)
    before = team.shared()
    team.main.git("switch", "-c", "feature")
    team.main.commit(AFTER | {"README.md": MONTHLY})
    if detached:
        team.main.git("switch", "main")
    ci = team.clone("--depth=1", "-b", "feature")
    if detached:
        ci.git("switch", "--detach")
    team.submit(ci, NEW, corrects=port)
    team.ingest(ci)
    report = team.verify(ci)
    assert (report.requests, report.skipped) == ([], 4)
    assert team.shared() == before
    assert team.served(ci, "backups kept") == {WEEKLY: "differs", MONTHLY: "stands"}
    team.main.git("switch", "main")
    team.ingest(team.main)
    team.main.git("merge", "--squash", "feature")
    team.main.commit({})
    team.verify(team.main)
    team.ingest(team.main)
    assert (rig.texts(), rig.texts("doubted"), rig.questions()) == ([NEW, MONTHLY], [], [])


def test_a_clone_that_is_behind_the_evidence_changes_nothing_shared(team, rig, port):
    team.ingest(team.main)
    behind = team.clone()
    team.main.commit(AFTER | {"README.md": "# Shop\n"})
    team.submit(team.main, NEW)
    team.verify(team.main)
    before = team.shared()
    assert "waiting" in team.submit(behind, OLD, corrects=port).reason
    team.ingest(behind)
    team.verify(behind)
    team.verify(team.main)
    assert (team.shared(), rig.fact(port).text) == (before, NEW)


@pytest.mark.parametrize("fate", ["answered false", "retracted", "corrected by a user"])
@pytest.mark.parametrize("clone", ["full", "shallow", "with a commit of its own"])
def test_a_clone_that_is_behind_brings_back_no_fact_and_a_revert_does(team, rig, port, fate, clone):
    behind = team.clone(*["--depth=1"] * (clone == "shallow"))
    team.main.commit({"config.py": "DEBUG = False\n"})
    team.verify(team.main)
    if fate == "answered false":
        rig.answer("changed", "false")
    elif fate == "retracted":
        rig.submit("The mailer is gone.", said("The mailer is gone."), retracts=port)
    else:
        rig.submit(NEW, said(NEW), corrects=port)
    before = rig.texts()
    assert OLD not in before + rig.texts("doubted")
    if clone == "with a commit of its own":
        # Git keeps whole seconds.
        later = now() + timedelta(seconds=1)
        wait_until(lambda: now() > later)
        behind.commit({"notes.txt": "Mine."})
    for _ in range(2):
        assert "waiting" in team.submit(behind, OLD).reason
        team.verify(behind)
        team.verify(team.main)
        assert rig.texts() == before
    team.main.commit(BEFORE)
    team.submit(team.main, OLD)
    assert rig.texts() == [OLD]


@pytest.mark.parametrize("retired", [False, True])
@pytest.mark.parametrize("way", ["ingest", "submit"])
def test_a_clone_that_is_behind_brings_back_no_statement_and_a_revert_does(team, rig, way, retired):
    team.ingest(team.main)
    behind = team.clone()
    team.main.commit({"README.md": "# Shop\n"})
    team.ingest(team.main)
    if retired:
        rig.answer("changed", "false")
    if way == "submit":
        team.submit(behind, WEEKLY, "README.md:1")
    else:
        # As an agent sends it, with no date.
        given = EvidenceReader(Files(behind.root), ["main"]).for_document({"name": "README.md"})
        recheck = submission.Recheck(team.client, rig.wiki, Files(behind.root))
        team.client.ingest(rig.wiki, recheck.before_ingest(Document(**given)))
    team.verify(behind)
    assert rig.texts() == []
    team.main.commit({"README.md": WEEKLY})
    team.ingest(team.main)
    assert rig.texts() == [WEEKLY]


def test_an_uncommitted_edit_of_a_document_withdraws_nothing(team, rig):
    team.ingest(team.main)
    team.main.write({"README.md": MONTHLY})
    team.ingest(team.main)
    assert rig.texts() == [WEEKLY]
    team.main.commit({})
    team.ingest(team.main)
    assert (rig.texts(), rig.texts("doubted")) == ([MONTHLY], [])


def test_a_version_shown_by_grep_is_doubted_when_it_changes(team, rig):
    team.main.commit({"pkg/__init__.py": '"""Pkg."""\n__version__ = "2.2.0"\n'})
    output = quote('2:__version__ = "2.2.0"', "grep -n __version__ pkg/__init__.py", "command")
    [fact] = team.submit(team.main, "The version is 2.2.0.", evidence=[output]).fact_ids
    team.main.commit({"pkg/__init__.py": '"""Pkg."""\n__version__ = "3.1.0"\n'})
    team.verify(team.main)
    assert rig.fact(fact).reason.startswith("source changed")
    assert "checked" not in render.fact_line(rig.fact(fact))


def test_only_a_file_waits_merely_because_a_branch_was_checked_out(team, rig, port):
    rig.judge_all()
    for kind in ("user", "url", "command"):
        rig.add(f"It is shown by a {kind}.", quote(f"by {kind}", kind, kind, branch="topic"))
    lines = render.search_result(rig.search("shown by"))
    assert (lines.count(" on topic"), lines.count("| seen ")) == (1, 3)
    rig.judge_all("contradict")
    output = quote("4650", "./mailer --port", "command", branch="topic")
    request = rig.submit(NEW, output, standing("import os", "mail.py:1"), corrects=port)
    rig.look({})
    assert (rig.fact(port).reason, rig.questions()) == (None, [])
    assert rig.fact(request.fact_ids[0]).reason == "waiting: seen only on topic"
    assert NEW not in team.served(team.main)
    assert NEW in team.served(team.clone(branch="topic"))


def test_nothing_shared_meets_a_waiting_fact(team, rig):
    rig.judge_all("contradict", support=None)
    [unsure] = rig.submit(NEW, quote("PORT = 4650", branch="topic")).fact_ids
    rig.judge_all("contradict")
    rig.add(OLD)
    assert "waits" in rig.submit("Open port 4650.", rests_on=[unsure]).reason
    assert rig.fact(unsure).reason == "waiting for topic; unverified"
    assert rig.questions() == []
    for scope in ({"history": True}, {"as_of": now()}):
        assert rig.found("mailer port", **scope) == [OLD]


def test_a_claim_lapses_after_ninety_days_and_may_return(team, rig):
    rig.judge_all()
    ids = [
        rig.add(claim, quote(claim, branch="topic", observed_at=now() - timedelta(days)))
        for claim, days in ((OLD, 91), (WEEKLY, 89))
    ]
    with rig.database.connect() as db:
        file_lapses(db)
    rig.work()
    assert rig.statuses(ids) == ["retired", "doubted"]
    assert rig.add(OLD, standing(OLD)) == ids[0]


def test_old_output_that_is_served_is_asked_about_and_holds_renews_it(team, rig):
    rig.judge_all()
    old, recent = ({"observed_at": now() - timedelta(days)} for days in (31, 29))
    fact = rig.add(OLD, quote("2525", "./mailer --port", "command", **old))
    rig.add(WEEKLY, quote("14 days", "https://example.com", "url", **old))
    rig.add("The mailer port is behind a proxy.", said("It is proxied.", **old))
    rig.add("The mailer port is open.", quote("open", "nmap", "command", **recent))
    for _ in range(2):
        assert ", 31 days ago)" in render.search_result(rig.search("mailer port"))
        rig.work()
    assert [asked.fact_ids for asked in rig.questions()] == [[fact]]
    assert (rig.fact(fact).status, rig.fact(fact).reason) == ("active", "question open on its age")
    rig.answer("changed", "holds")
    rig.search("mailer port")
    rig.work()
    assert (rig.questions(), "ago" in render.fact_line(rig.fact(fact))) == ([], False)


def test_a_fact_that_was_stored_with_a_branch_is_served_as_before(team, rig):
    [fact] = rig.load(
        {"text": NEW, "evidence": quote("MAIL_PORT = 4650", "config.py:1", branch="old")}
    )
    team.verify(team.main)
    assert team.served(team.main) == {NEW: "differs"}
    team.main.commit(AFTER)
    team.verify(team.main)
    assert (rig.fact(fact).checked, rig.fact(fact).evidence[0].branch) == (True, None)
