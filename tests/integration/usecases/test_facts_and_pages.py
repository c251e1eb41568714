"""Where facts meet pages, and the rules of a public wiki."""

import pytest

from page_rig import Book
from rig import quote, said
from wikifact.domain.drafts import Application, NewDraft, NewDrafts
from wikifact.domain.gaps import GapListing, NewGap
from wikifact.domain.inputs import Retraction, Reversion
from wikifact.domain.verification import Findings
from wikifact.errors import InvalidInput
from wikifact.usecases import drafts, facts, gaps, sources

PAGE = (
    "---\ntitle: Release checklist\nsummary: How a release is cut.\n---\n\nTag main, then sign.\n"
)
PRIVATE = "The database is at 100.64.3.9."


def learned(rig, *texts, **aim):
    aim = aim or {"target": "note"}
    batch = [NewDraft(text=text, quote=text, learned_from="chat 7", **aim) for text in texts]
    return drafts.keep(rig.context, rig.wiki, NewDrafts(drafts=batch)).drafts


def test_a_search_of_the_facts_points_to_a_page_that_answers(rig):
    Book(rig).create(release=PAGE)
    assert rig.search("release checklist").page.slug == "release"
    assert rig.search("invoice currency").page is None


def test_a_pages_prose_supports_no_claim(rig):
    claim = "Releases are signed."
    assert rig.submit(claim, quote(claim, "[[release]]", "document")).outcome == "rejected"


@pytest.mark.parametrize("way", ["claim", "import", "ingest", "retract", "revert", "gap", "draft"])
def test_a_public_wiki_takes_no_private_address_by_any_way(rig, way):
    Book(rig).set(public=True)
    context, wiki = rig.context, rig.wiki
    send = {
        "retract": lambda: facts.retract(
            context, wiki, *rig.load("Tea is at 4."), Retraction(reason=PRIVATE)
        ),
        "revert": lambda: facts.revert(
            context, wiki, *rig.load("Tea is at 4."), Reversion(reason=PRIVATE)
        ),
        "gap": lambda: gaps.add_gap(context, wiki, NewGap(query=PRIVATE)),
        "draft": lambda: drafts.apply(
            context, wiki, learned(rig, "Tag first.")[0].id, Application(text=PRIVATE)
        ),
        "claim": lambda: rig.file(PRIVATE, said(PRIVATE)),
        "import": lambda: rig.load(PRIVATE),
        "ingest": lambda: rig.ingest(PRIVATE),
    }
    with pytest.raises(InvalidInput, match="public") as refusal:
        send[way]()
    assert "100.64.3.9" not in str(refusal.value)


def test_in_a_public_wiki_a_quote_that_turned_private_doubts_its_fact_and_is_not_stored(rig):
    book = Book(rig)
    book.set(public=True)
    [fact_id] = rig.load(
        {"text": "The host is db.example.com.", "evidence": [quote("db.example.com")]}
    )
    changed = {"found": "changed", "ref": "config/settings.py:3", "lines": "100.64.7.31"}
    report = Findings(
        findings=[{"fact_id": fact_id, "position": 0, **changed}], repo="100.64.7.31/ops/shop"
    )
    rig.finish(sources.verify(rig.context, rig.wiki, report))

    assert rig.statuses([fact_id]) == ["doubted"]
    assert "100.64.7.31" not in book.stored()


def test_a_public_wiki_keeps_a_draft_redacted_and_open_for_a_person_to_reword(rig):
    book = Book(rig)
    book.set(public=True)
    kept = learned(rig, "Deploy to 100.64.5.77 only.", "Tag first.", target="page", page="ops")
    rig.work()

    assert {draft.text: draft.status for draft in kept} == {
        "Deploy to 1**** only.": "open",
        "Tag first.": "judging",
    }
    assert "100.64.5.77" not in book.stored()


def test_a_public_wiki_logs_no_gap_for_a_question_that_breaks_its_rules(rig):
    Book(rig).set(public=True)
    rig.load("Tea is at 4.")
    rig.search("which database runs at 100.64.8.12")
    rig.search("which currency do invoices use")

    logged = gaps.list_gaps(rig.context, rig.wiki, GapListing()).gaps
    assert [gap.query for gap in logged] == ["which currency do invoices use"]
