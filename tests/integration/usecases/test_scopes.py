"""Facts that hold only in some folders, and facts by file."""

import pytest

from rig import quote, said, standing
from wikifact import render
from wikifact.domain.fields import now
from wikifact.domain.inputs import Listing, Search
from wikifact.domain.options import OptionsChange
from wikifact.errors import InvalidInput
from wikifact.store import facts as stored
from wikifact.usecases import facts
from wikifact.usecases.requests import undo
from wikifact.usecases.search import search_facts
from wikifact.usecases.wikis import set_options

TWO, FOUR = "Code is indented with 2 spaces.", "Code is indented with 4 spaces."
LEGACY = ["apps/legacy/**"]


def citing(text, ref):
    return {"text": text, "evidence": [{"kind": "file", "ref": ref, "text": text}]}


@pytest.mark.parametrize("few", [2_000, 1])
def test_a_path_finds_the_facts_that_cite_it_or_have_it_in_scope(rig, monkeypatch, few):
    monkeypatch.setattr(stored, "FEW_FACTS", few)
    app, longer, legacy, python, page, _ = rig.load(
        citing("The app's timeout is short.", "src/app.py:4-9"),
        citing("The other timeout is long.", "src_old/app.py:1"),
        {"text": "A legacy timeout is in seconds.", "scope": LEGACY},
        {"text": "A timeout is a float.", "scope": "*.{py,pyi}"},
        {"text": "A page has no timeout.", "scope": ["./web/[id]/"]},
        "Every timeout is logged.",
    )
    expected = {
        "src/app.py": [app, python],
        ".\\src\\": [app],
        "src_old": [longer],
        "sr%": [],
        "src/app": [],
        "apps": [legacy],
        "apps/legacy/deep/old.js": [legacy],
        "apps/legacy2/old.js": [],
        "web/[id]/page.tsx": [page],
    }
    for path, ids in expected.items():
        listed = facts.list_facts(rig.context, rig.wiki, Listing(path=path)).facts
        assert [fact.id for fact in listed] == ids, path
        for more in ({}, {"history": True}, {"as_of": now()}):
            found = search_facts(rig.context, rig.wiki, Search(q="timeout", path=path, **more))
            assert {hit.id for hit in found.hits} == set(ids), path
    [hit] = search_facts(rig.context, rig.wiki, Search(q="timeout", path="apps")).hits
    assert hit.scope == rig.fact(legacy).scope == LEGACY
    assert "only in apps/legacy/**" in render.fact_line(hit)


def test_a_rule_for_one_folder_stands_beside_the_rule_for_all(rig):
    [general] = rig.submit(TWO, quote(TWO)).fact_ids
    [narrow] = rig.submit(FOUR, said(FOUR), scope=LEGACY).fact_ids
    rig.finish(facts.cleanup(rig.context, rig.wiki))

    assert rig.statuses([general, narrow]) == ["active", "active"]
    assert (rig.fact(general).scope, rig.fact(narrow).scope) == ([], LEGACY)
    assert not rig.questions()


def test_the_parts_of_a_split_keep_its_scope(rig):
    claim = "The console listens on port 8501. The gateway listens on port 9000."
    request = rig.submit(claim, quote("gateway_port = 9000\nconsole_port = 8501"), scope=LEGACY)
    assert request.outcome == "split", request.reason
    assert [rig.fact(part.fact_ids[0]).scope for part in request.parts] == [LEGACY, LEGACY]


def test_a_repeat_confirms_only_the_fact_with_its_scope(rig):
    general, narrow = rig.add(TWO), rig.add(TWO, scope=LEGACY)
    # However many other folders say the same.
    rig.load(*({"text": TWO, "scope": [f"apps/app{n}"]} for n in range(70)))
    again = [rig.submit(TWO, said(TWO), scope=scope) for scope in ([], ["./apps/legacy/"], ["**"])]

    assert {request.outcome for request in again} == {"confirmed"}
    assert [request.fact_ids for request in again] == [[general], [narrow], [general]]


@pytest.mark.parametrize("few", [2_000, 1])
def test_facts_of_one_scope_still_correct_each_other(rig, monkeypatch, few):
    monkeypatch.setattr(stored, "FEW_FACTS", few)
    rig.judge_all("contradict")
    general, narrow = rig.add(TWO), rig.add(TWO, scope=["apps/{legacy,old}"])
    request = rig.submit(FOUR, said(FOUR), scope=["apps/old/**", "apps/legacy/**/*"])

    assert (request.outcome, request.fact_ids) == ("corrected", [narrow])
    assert rig.fact(general).text == TWO


def test_imports_and_cleanup_keep_scopes_apart_and_merge_within_one(rig):
    rows = [{"text": TWO}, {"text": TWO, "scope": LEGACY}, {"text": FOUR, "scope": ["web"]}]
    ids = rig.load(*rows)
    assert rig.load(*reversed(rows)) == ids[::-1]
    [twin] = rig.load({"text": TWO.lower(), "scope": ["apps/legacy"]})
    rig.finish(facts.cleanup(rig.context, rig.wiki))

    assert rig.statuses([*ids, twin]) == ["active", "active", "active", "retired"]
    assert (rig.fact(twin).replaced_by, rig.questions()) == (ids[1], [])


def test_a_correction_keeps_the_scope_and_one_with_another_scope_leaves_the_fact(rig):
    rig.judge_all("contradict")
    general, narrow = rig.add(TWO), rig.add(TWO, scope=LEGACY)
    assert rig.submit(FOUR, said(FOUR), corrects=narrow).fact_ids == [narrow]
    assert (rig.fact(narrow).text, rig.fact(narrow).scope) == (FOUR, LEGACY)

    beside = rig.submit(FOUR, said(FOUR), corrects=general, scope=["web"])
    assert beside.outcome == "created"
    assert f"{general} stays: it has another scope" in beside.reason
    assert (rig.fact(general).text, rig.fact(general).status) == (TWO, "active")


def test_a_correction_in_the_facts_own_words_changes_its_scope_and_can_be_undone(rig):
    rig.judge_all()
    general = rig.add(TWO, standing(TWO))
    refused = rig.submit(TWO, said(TWO), corrects=general, scope=["web"])
    assert "its quote stands" in refused.reason
    assert rig.fact(general).status == "active"

    request = rig.submit(TWO, standing(TWO), corrects=general, scope=LEGACY)
    heir = rig.fact(rig.fact(general).replaced_by)
    assert (request.outcome, heir.scope, heir.status) == ("corrected", LEGACY, "active")
    rig.finish(undo(rig.context, rig.wiki, request.id))
    assert rig.statuses([general, heir.id]) == ["active", "retired"]


def test_a_public_wiki_screens_a_scope(rig):
    rig.load(TWO)
    set_options(rig.context, rig.wiki, OptionsChange(public=True, deny=["zanzibar"]))
    with pytest.raises(InvalidInput, match=r"scope\.0 holds a denied phrase"):
        rig.file(FOUR, said(FOUR), scope=["clients/zanzibar/**"])
    with pytest.raises(InvalidInput, match=r"scope\.0 holds a denied phrase"):
        rig.load({"text": FOUR, "scope": ["clients/zanzibar/**"]})
