"""Facts that hold only in some folders, and facts by file."""

import pytest

from rig import quote, said
from wikifact import render
from wikifact.domain.fields import now
from wikifact.domain.inputs import Listing, Search
from wikifact.store import facts as stored
from wikifact.usecases import facts
from wikifact.usecases.search import search_facts

TWO, FOUR = "Code is indented with 2 spaces.", "Code is indented with 4 spaces."
LEGACY = ["apps/legacy/**"]


def citing(text, ref):
    return {"text": text, "evidence": [{"kind": "file", "ref": ref, "text": text}]}


@pytest.mark.parametrize("few", [2_000, 1])
def test_a_path_finds_the_facts_that_cite_it_or_have_it_in_scope(rig, monkeypatch, few):
    monkeypatch.setattr(stored, "FEW_AT_A_PATH", few)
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
