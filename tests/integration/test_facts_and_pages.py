"""Where facts meet pages, and the rules of a public wiki."""

import pytest

from page_rig import Book
from rig import quote, said
from wikifact.domain.verification import Findings
from wikifact.errors import InvalidInput

PAGE = (
    "---\ntitle: Release checklist\nsummary: How a release is cut.\n---\n\nTag main, then sign.\n"
)
PRIVATE = "The database is at 100.64.3.9."


def test_a_search_of_the_facts_points_to_a_page_that_answers(rig):
    Book(rig).create(release=PAGE)
    assert rig.search("release checklist").page.slug == "release"
    assert rig.search("invoice currency").page is None


def test_a_pages_prose_supports_no_claim(rig):
    claim = "Releases are signed."
    assert rig.submit(claim, quote(claim, "[[release]]", "document")).outcome == "rejected"


@pytest.mark.parametrize("way", ["claim", "import", "ingest"])
def test_a_public_wiki_takes_no_private_address_by_any_way(rig, way):
    Book(rig).set(public=True)
    send = {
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
    report = Findings(findings=[{"fact_id": fact_id, "position": 0, **changed}])
    rig.finish(rig.app.verify(rig.wiki, report))

    assert rig.statuses([fact_id]) == ["doubted"]
    assert "100.64.7.31" not in book.stored()
