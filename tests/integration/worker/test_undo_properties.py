"""Whatever a faulty judge made of a request, its undo gives the wiki back."""

import random
from types import SimpleNamespace

import pytest

from integration.worker.test_invariants import (
    CoinJudge,
    load_some_facts,
    some_claim,
    some_request,
    stored,
)
from rig import Rig
from wikifact import service
from wikifact.domain.inputs import Retraction, Reversion
from wikifact.domain.questions import Answers
from wikifact.errors import Conflict
from wikifact.store import wikis
from wikifact.store.checks import violations
from wikifact.usecases import facts, questions
from wikifact.usecases.requests import undo
from wikifact.usecases.wikis import delete_wiki


@pytest.fixture(params=range(2))
def dice(request, monkeypatch):
    # Facts are often taken in the order of their ids, so a seed must decide those too.
    source = SimpleNamespace(token_bytes=random.Random(request.node.name).randbytes)
    monkeypatch.setattr("wikifact.domain.ids.secrets", source)
    return random.Random(request.param)


@pytest.fixture
def wiki(backing, database, dice):
    with service.open_redis(backing) as redis:
        rig = Rig(backing, database, redis, CoinJudge(dice), "undone").without_embedder()
        load_some_facts(rig, dice)
        yield rig
        delete_wiki(rig.context, rig.wiki)


def any_request(rig, dice):
    ids, asked = [*stored(rig)], rig.questions()
    match dice.randrange(10):
        case 0 | 1 | 2 if asked:
            given = [
                {"question": one.id, "choice": dice.choice(one.choices), "text": some_claim(dice)}
                for one in dice.sample(asked, min(len(asked), 3))
            ]
            filed = questions.answer(rig.context, rig.wiki, Answers(answers=given))
        case 3:
            filed = facts.retract(rig.context, rig.wiki, dice.choice(ids), Retraction(reason="No."))
        case 4:
            filed = facts.revert(rig.context, rig.wiki, dice.choice(ids), Reversion())
        case _:
            filed = some_request(rig, dice, ids)
    return rig.finish(filed)


def picture(rig):
    """Checks the invariants too. A retired fact that an undo left behind is not in it."""
    with rig.database.connect() as db:
        assert violations(db, wikis.find(db, rig.wiki).id) == []
    facts = {
        fact.id: (
            *(fact.text, fact.status, fact.reason, fact.rivals, fact.premises, fact.replaced_by),
            [(ref.text, ref.state) for ref in fact.evidence if ref.state != "undone"],
        )
        for fact in stored(rig).values()
        if not (fact.retirement or "").startswith("undone by")
    }
    asked = rig.sql(
        "SELECT kind, fact_id, other_id FROM questions WHERE status = 'open'"
        " AND wiki_id = (SELECT id FROM wikis WHERE name = %s) ORDER BY 1, 2, 3",
        rig.wiki,
    )
    return facts, asked


def undone(rig, request):
    """The undo, or None if the request changed nothing."""
    try:
        done = rig.finish(undo(rig.context, rig.wiki, request.id))
    except Conflict as refusal:
        if "changed nothing" in str(refusal):
            return None
        raise
    assert (done.status, done.outcome != "rejected") == ("done", True), done.reason
    return done


def test_an_undo_gives_the_wiki_back_and_so_does_the_undo_of_that(wiki, dice):
    before = picture(wiki)
    for _ in range(20):
        request = any_request(wiki, dice)
        after = picture(wiki)
        back = undone(wiki, request)
        assert picture(wiki) == before
        if back:
            undone(wiki, back)
        assert (before := picture(wiki)) == after


def test_undoing_in_reverse_order_passes_through_every_earlier_state(wiki, dice):
    steps = [(picture(wiki), any_request(wiki, dice)) for _ in range(25)]
    for before, request in reversed(steps):
        undone(wiki, request)
        assert picture(wiki) == before


def test_undoing_in_any_order_is_refused_or_leaves_a_sound_wiki(wiki, dice):
    made, refusals = [], []
    for _ in range(30):
        made += [request := any_request(wiki, dice), *request.parts]
        try:
            made += filter(None, [undone(wiki, dice.choice(made[-5:]))])
        except Conflict as refusal:
            refusals.append(str(refusal))
        picture(wiki)
    assert all("undo that" in refusal for refusal in refusals)
    assert any(request.kind == "undo" for request in made)
