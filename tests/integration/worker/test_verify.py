"""What the worker does with verify's findings."""

import pytest

from rig import quote, said
from wikifact.domain.verification import Findings, QuoteListing
from wikifact.usecases import sources

CLAIM = "The timeout is 30 s."


@pytest.fixture
def ids(rig):
    return rig.load(
        {"key": "root", "text": CLAIM, "evidence": quote("timeout_seconds = 30")},
        {"text": "Slow calls end within a minute.", "rests_on": ["root"]},
        {"text": "The pool has 4 slots.", "evidence": quote("slots = 4", "pool.py:1")},
    )


def report(rig, fact_id, found, **more):
    finding = {"fact_id": fact_id, "position": 0, "found": found, **more}
    return rig.finish(sources.verify(rig.context, rig.wiki, Findings(findings=[finding])))


def test_a_quote_in_place_stands_and_moves_only_the_date(rig, ids):
    before = rig.fact(ids[0])
    report(rig, ids[0], "present")
    after = rig.fact(ids[0])
    assert after.checked_at > before.checked_at
    assert after.evidence == [before.evidence[0].model_copy(update={"checked": True})]
    as_before = {"checked_at": before.checked_at, "evidence": before.evidence, "checked": False}
    assert after.model_copy(update=as_before) == before
    assert rig.search(CLAIM).hits[0].checked_at == after.checked_at


def test_a_moved_quote_is_re_anchored(rig, ids):
    report(rig, ids[0], "present", ref="conf/new.py:40")
    assert (rig.fact(ids[0]).source, rig.fact(ids[0]).status) == ("conf/new.py:40", "active")


def test_a_vanished_quote_doubts_the_fact_and_its_dependent_until_it_returns(rig, ids):
    report(rig, ids[0], "vanished")
    assert rig.statuses(ids) == ["doubted", "doubted", "active"]
    assert [
        q.vanished for q in sources.list_quotes(rig.context, rig.wiki, QuoteListing()).quotes
    ] == [True, False]
    report(rig, ids[0], "present")
    assert rig.statuses(ids) == ["active"] * 3


def test_a_fact_with_other_support_survives_the_loss_of_one_quote(rig, ids):
    rig.submit(CLAIM, said(CLAIM))
    report(rig, ids[0], "vanished")
    assert rig.statuses(ids) == ["active"] * 3


def test_a_changed_value_goes_to_a_reader_and_a_changed_layout_to_the_judge(rig, ids):
    changed = {"ref": "config/settings.py:3", "lines": "timeout_seconds = 60"}
    assert report(rig, ids[0], "changed", **changed).parts == []
    assert [(q.kind, q.fact_ids) for q in rig.questions()] == [("changed", ids[:1])]
    assert rig.statuses(ids) == ["doubted", "doubted", "active"]

    report(rig, ids[0], "changed", **changed | {"lines": "TIMEOUT_SECONDS: int = 30"})
    assert rig.statuses(ids) == ["active"] * 3
    assert (
        sources.list_quotes(rig.context, rig.wiki, QuoteListing()).quotes[0].text
        == "TIMEOUT_SECONDS: int = 30"
    )


def test_the_same_changed_lines_go_to_the_judge_once(rig, ids):
    rig.judge_all(support=None)
    changed = {"ref": "config/settings.py:3", "lines": "TIMEOUT_SECONDS: int = 30"}
    assert [part.outcome for part in report(rig, ids[0], "changed", **changed).parts] == ["doubted"]
    assert report(rig, ids[0], "changed", **changed).parts == []


def test_the_true_value_corrects_a_fact_that_verify_doubted(rig):
    claim = "The shop server listens on port {}."
    fact_id = rig.add(claim.format(8080), quote("port = 8080", "config.toml:2"))
    report(rig, fact_id, "changed", ref="config.toml:3", lines="port = 9090")
    request = rig.submit(claim.format(9090), quote("port = 9090", "config.toml:3"))
    assert (request.outcome, rig.texts("all")) == ("corrected", [claim.format(9090)])


def test_a_reverted_line_brings_its_version_back(rig, ids):
    rig.submit("The timeout is 60 s.", quote("timeout_seconds = 60"))
    lines = {"ref": "config/settings.py:2", "lines": "debug = False\ntimeout_seconds = 30"}
    report(rig, ids[0], "changed", position=1, **lines)
    assert (rig.fact(ids[0]).text, rig.statuses(ids)) == (CLAIM, ["active"] * 3)


def test_an_invented_quote_is_shown_as_such_and_does_not_bar_the_true_one(rig, ids):
    rig.submit("The timeout is 60 s.", quote("timeout_seconds = 60"))
    report(rig, ids[0], "unanchored", position=1)
    assert rig.search("timeout").hits[0].source.endswith("(quote not found)")
    assert rig.submit(CLAIM, quote("timeout_seconds = 30")).outcome == "corrected"


def test_an_invented_quote_doubts_its_fact(rig, ids):
    before = rig.fact(ids[0]).confidence
    report(rig, ids[0], "unanchored")
    assert (rig.fact(ids[0]).status, rig.fact(ids[0]).evidence[0].anchored) == ("doubted", False)
    assert rig.fact(ids[1]).confidence <= rig.fact(ids[0]).confidence < before


def test_a_finding_on_a_replaced_quote_or_another_wikis_is_ignored(rig, ids):
    rig.submit("The timeout is 60 s.", quote("timeout_seconds = 60"))
    other = rig.beside("-other")
    other.load("The logo is blue.")
    report(rig, ids[0], "vanished")
    report(other, ids[2], "vanished")
    assert rig.statuses([ids[0], ids[2]]) == ["active", "active"]


def test_quotes_are_paged_past_facts_that_have_none(rig, ids):
    pages = [sources.list_quotes(rig.context, rig.wiki, QuoteListing(limit=1))]
    while pages[-1].next:
        pages.append(
            sources.list_quotes(rig.context, rig.wiki, QuoteListing(limit=1, cursor=pages[-1].next))
        )
    assert [q.fact_id for page in pages for q in page.quotes] == [ids[0], ids[2]]
