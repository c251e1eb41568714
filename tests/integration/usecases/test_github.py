"""A bound wiki, with the real worker and a stand-in for GitHub."""

import logging
import re
import threading
import time

import pytest

from github_server import REPOSITORY, TOKEN, GitHub
from page_rig import Book
from rig import wait_until
from wikifact.domain.access import Caller
from wikifact.domain.github import Binding, Syncing
from wikifact.domain.options import OptionsChange
from wikifact.domain.pages import ConflictListing, Named, PageListing, Reverting, Settling
from wikifact.errors import Conflict, Forbidden, InvalidInput, TooBusy, Unavailable
from wikifact.github import api
from wikifact.pages import render
from wikifact.usecases import pages, requests, wikis
from wikifact.usecases.github import bind, sync
from wikifact_cli import page_folder as folders
from wikifact_worker.github_polling import poll

RULES = "pages/.wikifact/rules.json"


class BoundBook(Book):
    """Its worker runs in a thread, since taking in a merge waits for it."""

    def committed(self, wiki, result):
        return self.waited(wiki, result, 60)

    def bind(self, **more):
        return bind(self.rig.context, self.wiki, Binding(repository=REPOSITORY, **more))

    def sync(self, **more):
        return sync(self.rig.context, self.wiki, Syncing(**more))

    def slugs(self):
        return {page.slug for page in self.listing(self.wiki, PageListing(notes=True)).pages}


@pytest.fixture
def github(monkeypatch):
    with GitHub() as server:
        monkeypatch.setenv("WIKIFACT_GITHUB_API_URL", server.url)
        monkeypatch.setenv("WIKIFACT_GITHUB_TOKEN", TOKEN)
        # A later stand-in may get the same port.
        monkeypatch.setattr(api, "_answers", {})
        monkeypatch.setattr(api, "_limited_until", {})
        server.push({"README.md": "A handbook\n"})
        yield server


@pytest.fixture
def book(rig, github):
    stopped, turn = threading.Event(), rig.work

    def work():
        while not stopped.wait(0.02):
            turn()

    def finish(request):
        wait_until(lambda: rig.context.finished(rig.wiki, request.id))
        return requests.get_request(rig.context, rig.wiki, request.id)

    rig.finish = finish
    worker = threading.Thread(target=work)
    worker.start()
    yield BoundBook(rig)
    stopped.set()
    worker.join()
    rig.sql("DELETE FROM bindings")


@pytest.fixture
def bound(book, github):
    github.push({"pages/home.md": "# Home\n\nWelcome.\n", RULES: '{\n  "public": false\n}\n'})
    assert book.bind().pull_request is None
    return book


def touched(github, pull):
    return [file["filename"] for file in github.changed(pull.number)]


def test_a_proposal_is_one_commit_in_a_labelled_pull_request_and_its_merge_flows_back(
    bound, github
):
    [fact] = bound.rig.load("Uploads are retried 3 times.")
    main = github.refs["main"]
    result = bound.propose(
        {"slug": "ops/Retry policy", "content": f"# Retries\n\n{{{{fact:{fact}}}}}\n"},
        {"slug": "home", "edits": [{"find": "Welcome.", "replace": "See [[retries]]."}]},
        title="docs: explain retries",
    )
    pull = github.pull(result.pull_request.number)
    assert re.fullmatch(r"agent-edit/ops-retry-policy-\d{14}", pull["head"]["ref"])
    assert (pull["title"], pull["labels"]) == ("docs: explain retries", ["agent-edit"])
    assert github.commits[pull["head"]["sha"]]["parents"] == [main] == [github.refs["main"]]
    assert touched(github, result.pull_request) == [
        f"pages/.wikifact/facts/{fact}.json",
        "pages/home.md",
        "pages/ops/Retry policy.md",
    ]
    assert (result.status, bound.slugs()) == ("proposed", {"home"})
    assert pull["html_url"] in render.result(result)

    github.merge(pull["number"])
    poll(bound.rig.context, {})
    page = bound.read("retries")
    assert (page.sha, page.actor) == (result.changes[0].sha, "github")
    assert "retried 3 times" in page.text
    assert len(github.pulls) == 1
    assert TOKEN not in bound.stored()


def test_an_idle_poll_makes_only_conditional_requests(bound, github):
    github.calls.clear()
    poll(bound.rig.context, {})
    assert [code for *_, code in github.calls] == [304, 304]


def test_binding_loses_no_page_of_either_side(book, github):
    book.create(mine="Only here.\n", both="The wiki's.\n", same="Same.\n", _note="Private.\n")
    theirs = {"theirs": "Only there.\n", "both": "The file's.\n", "same": "\ufeffSame.\r\n"}
    github.push({f"pages/{slug}.md": text for slug, text in theirs.items()})
    done = book.bind()
    assert (done.created, done.replaced, done.unpublished) == (["theirs"], ["both"], ["mine"])
    assert touched(github, done.pull_request) == [RULES, "pages/mine.md"]
    assert book.read("both", version=1).source == "The wiki's.\n"
    assert book.read("same").version == 1

    github.push({"pages/theirs.md": None})
    github.pulls[1]["state"] = "closed"
    done = book.sync()
    assert (done.deleted, done.declined, len(github.pulls)) == (["theirs"], True, 1)
    assert book.slugs() == {"mine", "both", "same", "_note"}
    github.merge(book.sync(again=True).pull_request.number)
    done = book.sync()
    assert (done.unpublished, done.pull_request) == ([], None)
    github.merge(pages.revert(book.context, book.wiki, Reverting(page="both")).pull_request.number)
    assert github.files()["pages/both.md"] == b"The wiki's.\n"


def test_an_empty_repository_gets_a_first_commit(book, github):
    github.refs.clear()
    book.create(home="Hello.\n")
    github.merge(book.bind(folder="docs/wiki").pull_request.number)
    assert github.files().keys() == {"docs/wiki/.wikifact/rules.json", "docs/wiki/home.md"}
    book.sync()
    github.refs.clear()
    assert book.sync().unpublished == ["home"]


def test_an_edit_is_made_on_the_default_branch_as_it_now_is(bound, github):
    sha = bound.read("home").sha
    github.push({"pages/home.md": "# Home\n\nWelcome. Changed there.\n"})
    with pytest.raises(Conflict, match="stale"):
        bound.propose({"slug": "home", "sha": sha, "content": "Mine.\n"})
    github.push({"pages/home.md": "# Home\n\nWelcome. Changed again.\n"})
    pull = bound.replace("home", "Welcome", "Hello").pull_request
    assert github.files(pull.branch)["pages/home.md"] == b"# Home\n\nHello. Changed again.\n"


def test_dry_runs_notes_and_refused_edits_write_nothing_there(bound, github):
    github.calls.clear()
    assert bound.propose({"slug": "a", "content": "A\n"}, dry_run=True).status == "valid"
    assert bound.create(_draft="A note.\n").status == "committed"
    assert github.calls == []
    with pytest.raises(InvalidInput, match="broken link"):
        bound.create(a="[[nowhere]]\n")
    assert bound.replace("home", "Welcome", "Welcome").changes[0].action == "unchanged"
    assert {method for method, *_ in github.calls} == {"GET"}


def test_an_accepted_note_stays_until_its_page_is_merged(bound, github):
    bound.create(**{"_pending-home": "## Rule\n\nKnock first.\n"})
    result = bound.finish(pages.accept(bound.context, bound.wiki, Named(page="home")))
    assert (result.status, bound.slugs()) == ("proposed", {"home", "_pending-home"})
    assert touched(github, result.pull_request) == ["pages/home.md"]
    github.merge(result.pull_request.number)
    bound.sync()
    assert bound.slugs() == {"home"}
    assert "Knock first." in bound.read("home").source


def test_a_merge_without_a_notes_text_leaves_the_note(bound, github):
    bound.create(**{"_pending-home": "## Rule\n\nKnock first.\n"})
    github.push({"pages/home.md": "# Home\n\nCome in.\n"})
    assert bound.sync().updated == ["home"]
    assert bound.slugs() == {"home", "_pending-home"}


@pytest.mark.parametrize("keep", ["incoming", "both"])
def test_a_conflict_stays_pending_until_its_settlement_is_merged(bound, github, keep):
    def kept():
        [conflict] = pages.conflicts(bound.context, bound.wiki, ConflictListing(all=True)).conflicts
        return conflict.kept

    def settle():
        return bound.finish(
            pages.settle(bound.context, bound.wiki, conflict_id, Settling(keep=keep))
        )

    clash = {"page": "home", "existing": "Welcome.", "incoming": "Keep out."}
    [conflict_id] = bound.batch(conflicts=[clash]).conflicts
    pull = settle().pull_request
    assert kept() is None
    github.merge(pull.number)
    bound.sync()
    if keep == "both":
        assert "settle it again" in pull.notice
        assert settle().status == "committed"
    assert (kept(), len(github.pulls)) == (keep, 1)


def test_conflicts_stay_at_home_while_pages_are_proposed(bound):
    clash = {"page": "home", "existing": "Welcome.", "incoming": "Keep out."}
    result = bound.batch({"slug": "a", "content": "A\n"}, conflicts=[clash])
    assert (result.status, len(result.conflicts)) == ("proposed", 1)


def test_proposals_in_one_second_get_their_own_branches_and_all_merge(bound, github):
    [fact] = bound.rig.load("The pool has 8 slots.")
    pulls = [bound.create(**{slug: f"{{{{fact:{fact}}}}}\n"}).pull_request for slug in "甲乙丙"]
    assert len({pull.branch for pull in pulls}) == 3
    for pull in pulls:
        github.merge(pull.number)
    assert len(bound.sync().created) == 3


def test_a_summary_closes_no_issue_and_stays_text(bound, github):
    result = bound.propose({"slug": "a", "content": "A\n"}, summary="Fixes #12 ``` @all")
    pull = github.pull(result.pull_request.number)
    assert pull["body"].startswith("````\nFixes issue #12 ``` @all\n")
    assert "Fixes #12" not in github.commits[pull["head"]["sha"]]["message"]


def test_a_bad_file_is_skipped_and_the_rest_arrive(book, github):
    book.set(public=True)
    book.create(kept="Kept.\n", Cased="Mine.\n")
    github.push({"pages/kept.md": "Kept.\n"})
    book.bind()
    bad = {"kept": "At 10.1.2.3\n", "latin": b"caf\xe9", "a#b": "x", "cased": "Theirs.\n"}
    fine = {"broken": "[[nowhere]]\n", "_note": "x", ".hidden/x": "x", "blank": "\n"}
    github.push({f"pages/{slug}.md": text for slug, text in {**bad, **fine}.items()})
    github.push({"pages/link.md": "../README.md"}, mode="120000")
    done = book.sync()
    assert done.skipped.keys() == {f"{slug}.md" for slug in [*bad, "link"]}
    assert "10.1.2.3" not in done.model_dump_json()
    assert (book.slugs(), list(done.withheld)) == ({"kept", "Cased", "broken"}, ["Cased"])
    with pytest.raises(Conflict, match="could not be taken in"):
        book.replace("kept", "Kept", "Overwritten")


def test_a_truncated_tree_deletes_nothing(bound, github):
    github.push({f"pages/{folder}/{n}.md": "Text.\n" for folder in "ab" for n in range(3)})
    github.tree_limit = 4
    assert len(bound.sync().created) == 6
    github.push({f"pages/a/{n}.md": "Text.\n" for n in range(3, 6)})
    with pytest.raises(Conflict, match="more files than GitHub lists"):
        bound.sync()
    assert len(bound.slugs()) == 7


def test_a_rename_by_letter_case_flows_back(bound, github):
    github.push({"pages/home.md": None, "pages/Home.md": "# Home\n"})
    assert (bound.sync().skipped, bound.slugs()) == ({}, {"Home"})


def test_a_public_wiki_publishes_nothing_that_breaks_its_rules(book, github):
    [fact] = book.rig.load("The database is at 10.1.2.3.")
    book.create(home=f"{{{{fact:{fact}}}}}\n", old="Ask about Blue Heron. Soon.\n")
    github.about["private"] = False
    with pytest.raises(Conflict, match="repository is public"):
        book.bind()
    book.set(public=True, deny=["blue heron"])
    assert list(book.bind().withheld) == ["old"]
    with pytest.raises(InvalidInput, match="denied phrase"):
        book.replace("old", "Soon", "Now")
    sent = b"".join(github.blobs.values()).lower()
    assert fact.encode() in sent
    assert b"10.1.2.3" not in sent
    assert b"heron" not in sent
    book.set(public=False)
    with pytest.raises(Conflict, match="repository is public"):
        book.create(new="At 10.1.2.3\n")


def test_the_index_follows_the_facts_by_one_pull_request_at_a_time(bound, github):
    shown, other, _ = bound.rig.load("The pool has 8 slots.", "Logs rotate daily.", "Tea is at 4.")
    github.merge(bound.create(a=f"{{{{fact:{shown}}}}}\n").pull_request.number)
    bound.rig.sql("UPDATE facts SET status = 'retired' WHERE id = %s", shown)
    poll(bound.rig.context, {})
    poll(bound.rig.context, {})
    assert len(github.pulls) == 2
    github.merge(2)
    entry = github.files()[f"pages/.wikifact/facts/{shown}.json"]
    assert b"retired" in entry
    assert b"slots" not in entry
    pull = bound.sync(facts=[other]).pull_request
    assert touched(github, pull) == [f"pages/.wikifact/facts/{other}.json"]


@pytest.mark.parametrize(
    ("call", "code", "done"),
    [
        ("POST /git/commits", 500, False),
        ("POST /git/refs", 502, False),
        ("POST /git/refs", 502, True),
        ("POST /pulls", 502, False),
        ("POST /pulls", 403, False),
    ],
)
def test_a_failure_halfway_leaves_no_branch(bound, github, call, code, done):
    github.fail(call, code, f"It broke for {TOKEN}", done)
    with pytest.raises((Unavailable, Conflict), match=f"{code}.*It broke") as raised:
        bound.create(a="A\n", _note="With it.\n")
    assert (list(github.refs), bound.slugs()) == (["main"], {"home"})
    assert TOKEN not in str(raised.value)
    assert "left behind" not in str(raised.value)


def test_what_could_not_be_undone_or_finished_is_said(bound, github):
    github.fail("POST /pulls", 502, done=True)
    github.fail("POST /issues/.*", 403, "Resource not accessible by personal access token")
    assert "lacks the label" in render.result(bound.create(a="A\n"))
    github.fail("POST /pulls|DELETE .*", 429, retry_after=30)
    with pytest.raises(Unavailable, match=r"branch agent-edit/b-\d+ may be left behind"):
        bound.create(b="B\n")


@pytest.mark.parametrize(
    ("message", "headers", "seconds"),
    [
        ("API rate limit exceeded", {"x_ratelimit_remaining": 0}, 900),
        ("You have exceeded a secondary rate limit", {"retry_after": 120}, 120),
        ("You have exceeded a secondary rate limit", {}, 60),
    ],
)
def test_nothing_is_asked_until_a_rate_limit_ends(bound, github, message, headers, seconds):
    github.fail(".*", 403, message, x_ratelimit_reset=int(time.time()) + 900, **headers)
    github.calls.clear()
    for _ in range(2):
        with pytest.raises(TooBusy) as raised:
            bound.sync()
    assert seconds - 20 < raised.value.retry_seconds <= seconds
    assert len(github.calls) == 1


def test_a_large_import_goes_on_where_it_was_stopped(bound, github):
    github.push({f"pages/p{n:03}.md": f"Page {n}.\n" for n in range(130)})
    github.fail("GET /git/blobs/" + github.blob("Page 120.\n"))
    with pytest.raises(Unavailable):
        bound.sync()
    github.before.clear()
    assert (len(bound.sync().created), bound.read("p129").source) == (30, "Page 129.\n")


def test_only_an_admin_of_the_installation_lends_the_token(book, github):
    context = book.rig.context.acting_as(Caller("theirs", "admin", frozenset({book.wiki})))
    with pytest.raises(Forbidden):
        bind(context, book.wiki, Binding(repository=REPOSITORY))
    with pytest.raises(Forbidden):
        wikis.set_options(context, book.wiki, OptionsChange(folder="src"))
    # As an imported archive names it.
    assert not book.set(repository=REPOSITORY).bound
    assert book.create(a="A\n").status == "committed"
    poll(book.rig.context, {})
    assert github.calls == []


def test_a_repository_that_cannot_be_used_is_not_bound(book, github):
    with pytest.raises(Conflict, match=r"404.*check the name"):
        bind(book.rig.context, book.wiki, Binding(repository="acme/other"))
    github.about["permissions"]["push"] = False
    with pytest.raises(Conflict, match="may not write"):
        book.bind()
    assert wikis.get_options(book.context, book.wiki).repository is None


def test_a_folder_serves_one_wiki_until_it_is_unbound(bound):
    with pytest.raises(Conflict, match="there already"):
        BoundBook(bound.rig.beside("-b")).bind(folder="pages/sub")
    assert not bound.set(repository="").bound
    assert bound.create(a="A\n").status == "committed"


def test_a_lasting_fault_is_logged_once_without_the_token(bound, github, caplog):
    github.fail(".*", 401, f"Bad credentials: {TOKEN}")
    troubles = {}
    with caplog.at_level(logging.DEBUG):
        poll(bound.rig.context, troubles)
        poll(bound.rig.context, troubles)
    assert caplog.text.count("wrong or has expired") == 1
    assert TOKEN not in caplog.text


def test_an_export_keeps_a_file_whose_pull_request_is_not_merged(bound, tmp_path):
    folders.export(bound, bound.wiki, tmp_path)
    (tmp_path / "home.md").write_text("# Home\n\nEdited in the vault.\n")
    assert folders.reindex(bound, bound.wiki, tmp_path).pull_request
    assert folders.export(bound, bound.wiki, tmp_path).ahead == ["home"]
