"""Editing, reading, searching and linting pages, with the real store and worker."""

import pytest

from page_rig import Book
from rig import quote, said
from wikifact.context import screen
from wikifact.domain.access import Caller
from wikifact.domain.drafts import Application, NewDraft, NewDrafts
from wikifact.domain.gaps import Closing, GapListing
from wikifact.domain.inputs import Submission
from wikifact.domain.pages import ConflictListing, Named, PageListing, Reverting, Settling
from wikifact.errors import Conflict, Forbidden, InvalidInput, NotFound
from wikifact.pages import render
from wikifact.store import page_index, wikis
from wikifact.usecases import drafts, gaps
from wikifact.usecases.pages import (
    accept,
    check_prose,
    conflicts,
    guide,
    history,
    lint,
    revert,
    settle,
)
from wikifact.usecases.wikis import delete_wiki

TOKEN = "ghp_" + "Zx9k" * 9
DEPLOYS = """\
---
title: Deploying
summary: How a release reaches production.
aliases: [shipping]
collection: How-tos
number: 2
---
## Steps

Tag the commit, and the pipeline builds an image.

## Rollback

Run `deployctl undo` within an hour; the old image is kept that long.
"""


@pytest.fixture
def book(rig):
    return Book(rig)


def fact_search(rig, query):
    return rig.search(query)


def test_a_page_is_read_by_slug_title_or_alias_with_its_links(book):
    done = book.create(**{"ops/deploy": DEPLOYS, "index": "See [[Shipping#Rollback]]."})
    assert (done.status, [c.action for c in done.changes]) == ("committed", ["created"] * 2)
    for name in ("ops/deploy", "deploy", "DEPLOYING", "[[shipping]]", "ops/deploy.md"):
        assert book.read(name).sha == done.changes[0].sha
    assert [link.slug for link in book.read("deploy").backlinks] == ["index"]
    assert [link.slug for link in book.read("index").links] == ["ops/deploy"]
    assert book.read("deploy", section="steps").source.startswith("Tag the commit")
    assert guide(book.context, book.wiki).next_number == 3
    with pytest.raises(NotFound, match="did you mean ops/deploy"):
        book.read("ops/deplyo")


def test_a_proposal_lands_whole_or_not_at_all(book):
    book.create(a="---\nnumber: 1\n---\nA [[b]]", b="B")
    bad = {
        "broken link": {"slug": "d", "content": "[[nowhere]]"},
        "duplicate number": {"slug": "d", "content": "---\nnumber: 1\n---\nD"},
        "duplicate slug": {"slug": "A", "content": "D"},
        "front matter": {"slug": "d", "content": "---\nnumber: x\n---\nD"},
        "unknown fact": {"slug": "d", "content": "{{fact:f_0123456789ab}}"},
        r"a:4: broken link: \[\[b": {"slug": "b", "sha": book.read("b").sha, "delete": True},
    }
    for cause, change in bad.items():
        with pytest.raises(InvalidInput, match=cause):
            book.propose({"slug": "c", "content": "C"}, change)
    dry = book.propose({"slug": "b", "edits": [{"find": "B", "replace": "C"}]}, dry_run=True)
    assert (dry.status, dry.changes[0].diff) == ("valid", "@@ -1 +1 @@\n-B\n+C")
    pages = book.listing(book.wiki, PageListing()).pages
    assert [(page.slug, page.version) for page in pages] == [("a", 1), ("b", 1)]


def test_an_existing_page_is_overwritten_only_with_its_present_sha(book):
    sha = book.create(a="One. Two.").changes[0].sha
    with pytest.raises(Conflict, match="the page exists"):
        book.create(a="Other")
    first = book.file({"slug": "a", "sha": sha, "content": "First. Two."})
    second = book.file(
        {"slug": "b", "content": "B"}, {"slug": "a", "sha": sha, "content": "Second"}
    )
    third = book.file({"slug": "a", "edits": [{"find": "Two", "replace": "Third"}]})
    assert book.finish(first).status == "committed"
    with pytest.raises(Conflict, match="stale"):
        book.finish(second)
    assert book.finish(third).changes[0].sha == book.read("a").sha
    assert book.read("a").source == "First. Third."
    with pytest.raises(NotFound):
        book.read("b")


def test_a_failed_write_leaves_no_part_of_an_edit(book, monkeypatch):
    book.create(a="One")
    monkeypatch.setattr(page_index, "save", lambda *_: 1 / 0)
    with pytest.raises(Exception, match="nothing changed"):
        book.replace("a", "One", "Two")
    assert (book.read("a").source, book.read("a").version) == ("One", 1)


def test_an_old_fault_blocks_no_edit_but_a_new_one_does(book):
    done = book.batch({"slug": "a", "content": "[[gone]] text"}, lenient=True)
    assert [warning.kind for warning in done.warnings] == ["broken_link"]
    assert book.replace("a", "[[gone]] text", "New line\n\n[[gone]] words").warnings == []
    assert book.create(b="[[a]]").status == "committed"
    with pytest.raises(InvalidInput, match="also-gone"):
        book.replace("a", "words", "[[also-gone]]")


def test_every_edit_is_attributed_and_reversible(book, rig):
    book.create(a="One")
    book.context = rig.context.acting_as(Caller("robin", "write"))
    book.propose({"slug": "a", "sha": book.read("a").sha, "delete": True}, title="docs: drop a")
    book.finish(revert(book.context, book.wiki, Reverting(page="a")))
    versions = history(book.context, book.wiki, Named(page="a")).versions
    assert [(v.version, v.actor, v.title) for v in versions] == [
        (3, "robin", None),
        (2, "robin", "docs: drop a"),
        (1, "local", None),
    ]
    assert book.read("a").source == book.read("a", version=1).source == "One"
    with pytest.raises(Forbidden):
        book.set(public=True)
    book.context = rig.context.acting_as(Caller("reader", "read"))
    with pytest.raises(Forbidden):
        book.create(b="B")


def test_a_page_follows_a_correction_and_no_longer_states_a_retired_fact(book, rig):
    fact = rig.add("The billing timeout is 30 s.", quote("BILLING_TIMEOUT_SECONDS = 30"))
    book.create(limits=f"# Limits\n\nRemember: {{{{fact:{fact}}}}}\n")
    rig.submit("The billing timeout is 60 s.", quote("BILLING_TIMEOUT_SECONDS = 60"))
    assert f"Remember: The billing timeout is 60 s. (active [{fact}])" in book.read("limits").text
    assert "60 s" in book.search("billing timeout")[0].snippet

    why = "Billing no longer has a timeout."
    assert rig.submit(why, said(why), retracts=fact).outcome == "retired"
    views = [book.read("limits"), book.read("limits", version=1), *book.search("limits remember")]
    assert len(views) == 3
    assert "timeout" not in "".join(v.model_dump_json() for v in views) + render.page(views[0])
    assert "retired" in views[2].snippet
    assert book.problems() == [("retired_fact", "limits")]


def test_search_ranks_names_first_and_keeps_to_a_collection(book):
    book.create(
        deploy=DEPLOYS,
        notes="# Meeting\n\nWe spoke of shipping, and of lunch.\n\n缓存每天凌晨清空",
        _scratch="# Shipping\n\nrollback",
    )
    assert [hit.slug for hit in book.search("shipping")] == ["deploy", "notes"]
    assert [hit.slug for hit in book.search("shipping", collection="how-tos")] == ["deploy"]
    [hit] = book.search("how do I do a rollback")
    assert (hit.heading, hit.snippet[:19]) == ("Rollback", "Run `deployctl undo")
    assert book.search("凌晨")[0].slug == "notes"
    assert book.search("'") == book.search("zebra") == []
    listed = book.listing(book.wiki, PageListing(collection="How-tos")).pages
    assert [page.slug for page in listed] == ["deploy"]


def test_fact_search_points_to_a_page_and_two_relevant_pages_are_no_gap(book, rig):
    def asked():
        return {gap.query: gap for gap in gaps.list_gaps(rig.context, rig.wiki, GapListing()).gaps}

    book.create(deploy=DEPLOYS)
    assert fact_search(rig, "release rollback").page.slug == "deploy"
    assert fact_search(rig, "image licence fees").page is None
    assert set(asked()) == {"release rollback", "image licence fees"}

    book.create(incidents="# Incidents\n\nA rollback of the release comes first.")
    assert fact_search(rig, "release rollback").page.slug == "deploy"
    gap = asked()["release rollback"]
    assert (gap.count, gap.answerable, len(gap.pages)) == (1, True, 2)
    gaps.close_gap(rig.context, rig.wiki, gap.id, Closing(page="Deploying"))
    [closed] = gaps.list_gaps(rig.context, rig.wiki, GapListing(status="answered")).gaps
    assert closed.closed_with_page == "deploy"


def test_lint_finds_prose_that_contradicts_a_fact_and_asks_only_once(book, rig):
    rig.load("The billing timeout is 60 seconds.", "The search index is rebuilt every night.")
    text = "The search index is rebuilt every night.\n\nThe billing timeout is 30 seconds.\n"
    book.create(index=f"---\ntitle: Billing\n---\n\n## Numbers\n\n{text}")
    assert lint(book.context, book.wiki).unchecked == 1
    rig.finish(check_prose(book.context, book.wiki))
    found = lint(book.context, book.wiki)
    assert ([(p.kind, p.line) for p in found.problems], found.unchecked) == (
        [("contradiction", 9)],
        0,
    )
    assert len(rig.texts()) == 2

    questions = []
    rig.break_judge(questions.append)
    book.replace("index", "## Numbers", "\n## Numbers")
    rig.finish(check_prose(book.context, book.wiki))
    assert ([p.line for p in lint(book.context, book.wiki).problems], questions) == ([10], [])
    book.replace("index", "30", "60")
    assert book.problems() == []


def test_conflicts_commit_with_their_edit_and_a_person_settles_them(book):
    conflict = {
        "page": "p0",
        "section": "Rule",
        "existing": "It is 30 s.",
        "incoming": "It is 60 s.",
    }
    steps = [
        {
            "slug": f"p{n}",
            "if_missing": "# P\n",
            "sections": [{"heading": "Rule", "text": "It is 30 s."}],
        }
        for n in range(12)
    ]
    [pending, again] = book.batch(*steps, conflicts=[conflict, conflict]).conflicts
    assert pending == again
    assert book.problems().count(("conflict", "p0")) == 1

    book.finish(settle(book.context, book.wiki, pending, Settling(keep="incoming")))
    assert book.read("p0", section="Rule").source == "It is 60 s.\n\n> Superseded: ~~It is 30 s.~~"
    [settled] = conflicts(book.context, book.wiki, ConflictListing(all=True)).conflicts
    assert (settled.kept, settled.settled_by) == ("incoming", "local")
    with pytest.raises(Conflict, match="already settled"):
        settle(book.context, book.wiki, pending, Settling(keep="existing"))


def test_a_private_wiki_masks_a_secret_and_a_public_one_stores_nothing_unsafe(book, rig):
    assert book.create(a=f"Use {TOKEN} at 10.1.2.3.").masked
    assert book.read("a").source == "Use [secret] at 10.1.2.3."
    assert book.set(public=True, deny=["Marsh Harrier"]).denied == 1
    proposals = [
        ([{"slug": "b", "content": "One\nThe marsh-harrier plan"}], {}, "b:2: unsafe: a denied"),
        ([{"slug": "marsh-harrier", "content": "B"}], {}, "slug holds a denied phrase"),
        ([{"slug": "b", "content": TOKEN}], {}, "a secret"),
        ([{"slug": "b", "content": "B"}], {"summary": "For MarshHarrier"}, "summary holds"),
        ([{"slug": "b", "content": "B"}], {"title": "docs: 100.64.0.9"}, "title holds a private"),
    ]
    for changes, more, cause in proposals:
        with pytest.raises(InvalidInput, match=cause) as refusal:
            book.propose(*changes, **more)
        assert "harrier" not in str(refusal.value).lower()
    with pytest.raises(InvalidInput, match=r"evidence\.0\.text holds a denied phrase"):
        screen(
            rig.database, rig.wiki, Submission(claim="It ships.", evidence=[said("Marsh Harrier")])
        )
    assert book.replace("a", "Use", "Try").status == "committed"
    assert book.problems() == [("unsafe", "a")]
    stored = book.stored()
    assert "harrier" not in stored.lower()
    assert TOKEN not in stored
    assert book.set(allow=["marsh harrier"]).denied == 0


def test_drafts_wait_for_their_page_in_a_note_until_they_are_accepted(book, rig):
    def draft(text, **more):
        return NewDraft(text=text, quote=f"No. {text}", learned_from="chat 7", **more)

    book.create(**{"ops/deploy": DEPLOYS})
    batch = [
        draft("Never on Fridays.", target="page", page="ops/deploy"),
        draft("Tag first.", target="note"),
    ]
    kept = drafts.keep(rig.context, rig.wiki, NewDrafts(drafts=batch)).drafts
    drafts.apply(rig.context, rig.wiki, kept[1].id, Application(page="ops/deploy"))
    rig.work()
    note = book.read("_pending-ops/deploy")
    assert (note.target, note.learned_from) == ("ops/deploy", ["chat 7"])
    assert book.search("Fridays") == []

    book.finish(accept(book.context, book.wiki, Named(page="ops/deploy")))
    assert book.read("deploy", section="Rule").source == "- Never on Fridays.\n- Tag first."
    assert book.read("deploy", section="Learned from").source == "- chat 7"
    assert len(book.listing(book.wiki, PageListing(notes=True)).pages) == 1


def test_what_is_derived_can_be_rebuilt_and_goes_with_its_wiki(book, rig):
    book.create(deploy=DEPLOYS)
    with rig.database.connect() as db:
        home = wikis.find(db, rig.wiki).id
        for table in ("pages", "page_versions"):
            rig.sql(f"UPDATE {table} SET source = '# Quokkas' WHERE wiki_id = %s", home)
        page_index.rebuild(db, home)
    [version] = history(book.context, book.wiki, Named(page="Quokkas")).versions
    assert (version.sha, book.search("rollback")) == (book.read("deploy").sha, [])
    delete_wiki(rig.context, rig.wiki)
    assert "quokka" not in book.stored().lower()
