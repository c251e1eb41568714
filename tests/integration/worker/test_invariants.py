"""Whatever a faulty judge answers, and in whatever order requests come, the wiki stays sound."""

import random

import pytest

from rig import Rig, quote
from wikifact import service
from wikifact.domain import precedence
from wikifact.domain.inputs import Keep
from wikifact.domain.questions import Answers
from wikifact.domain.verification import Findings, QuoteListing
from wikifact.store import facts, wikis
from wikifact.store.checks import violations
from wikifact.usecases import questions, sources
from wikifact.usecases.facts import cleanup, keep, rejudge
from wikifact.usecases.wikis import delete_wiki
from wikifact_worker.judges import questions as q

CONVERSATIONS = ("one", "two")


class CoinJudge:
    def __init__(self, dice):
        self.dice = dice

    def ask(self, question):
        dice = self.dice
        said = {"judge": "coin", "sure": dice.random() < 0.8}
        match question:
            case q.MatchScope(candidates=shown):
                picked = tuple(n for n in range(len(shown)) if dice.random() < 0.3)
                return q.ScopeAnswer(matches=picked, **said)
            case q.Support():
                verdict = "supported" if dice.random() < 0.85 else "refuted"
                return q.SupportAnswer(verdict=verdict, score=dice.uniform(0.5, 1), **said)
            case q.Relate():
                kinds = ["repeat", "refine", "covered", "contradict", "contradict", "unrelated"]
                return q.RelationAnswer(relation=dice.choice(kinds), **said)
            case q.YesNoQuestion():
                return q.YesNo(yes=dice.random() < 0.6, **said)
        return question.unanswered("coin", "")


def some_claim(dice):
    return f"The {dice.choice('abcde')} pool has {dice.randrange(4)} slots."


def load_some_facts(rig, dice):
    keys = [str(n) for n in range(8)]
    rig.load(
        *[
            {
                "key": key,
                "text": some_claim(dice),
                "evidence": [quote(f"line {key}")] * dice.randrange(2),
                "rests_on": dice.sample([k for k in keys if k != key], dice.randrange(3)),
            }
            for key in keys
        ]
    )


def some_request(rig, dice, ids):
    claim, other = some_claim(dice), dice.choice(ids)
    kind = dice.choice(["file", "file", "document", "user"])
    text = f"{claim[4]}_slots = {claim[15]}" if kind == "file" else claim
    seen = {"checked": dice.random() < 0.5, "branch": dice.choice([None] * 5 + ["uncommitted"])}
    pieces = [quote(text, f"{dice.choice('xyz')}.md:1", kind, **seen)]
    pieces += [quote("import pools", "w.py:1", checked=dice.random() < 0.5)] * (dice.random() < 0.2)
    sender = {"conversation": dice.choice(CONVERSATIONS)}
    match dice.randrange(14):
        case 0:
            return rig.file(claim, *pieces, retracts=other, **sender)
        case 1:
            return rig.file(claim, *pieces, corrects=other, **sender)
        case 2 | 3:
            return rig.file(claim, *dice.choice([[], pieces]), rests_on=dice.sample(ids, 2))
        case 4:
            return keep(rig.context, rig.wiki, other, Keep(keep=dice.choice(["this", "both"])))
        case 5:
            return dice.choice([cleanup, rejudge])(rig.context, rig.wiki)
        case 6:
            findings = [
                {"fact_id": held.fact_id, "position": held.position, "found": found}
                | ({"ref": held.ref, "lines": text} if found == "changed" else {})
                for held in sources.list_quotes(rig.context, rig.wiki, QuoteListing()).quotes
                if (found := dice.choice(["present"] * 3 + ["vanished", "changed", "unanchored"]))
            ]
            return sources.verify(rig.context, rig.wiki, Findings(findings=findings))
        case 7:
            statements = "\n\n".join(some_claim(dice) for _ in range(3))
            return rig.ingest(f"# Pools\n\n{statements}", checked=seen["checked"])
        case 8 | 9 if asked := rig.questions():
            but = ("unclear",) if dice.random() < 0.8 else ()
            answers = [some_answer(dice, one, but) for one in dice.choices(asked, k=3)]
            return questions.answer(rig.context, rig.wiki, Answers(answers=answers, **sender))
    return rig.file(claim, *pieces, **sender)


def some_answer(dice, asked, but=()):
    choice = dice.choice([choice for choice in asked.choices if choice not in but])
    text = some_claim(dice) if choice == "reword" else None
    return {"question": asked.id, "choice": choice, "text": text}


def stored(rig):
    with rig.database.connect() as db:
        wiki = wikis.find(db, rig.wiki)
        ids = [
            row["id"]
            for row in db.execute("SELECT id FROM facts WHERE wiki_id = %s ORDER BY seq", [wiki.id])
        ]
        loaded = {fact.id: fact for fact in facts.load(db, wiki.id, ids)}
    return {fact_id: loaded[fact_id] for fact_id in ids}


def assert_sound(rig, held):
    for fact in held.values():
        assert fact.recheck is None
        assert fact.id not in (*fact.premises, fact.replaced_by)
        assert all(fact.id in held[rival].rivals for rival in fact.rivals)
        assert fact.rivals or "disputed" not in fact.doubts
        if fact.status == "retired":
            assert (fact.confidence, fact.rivals) == (0, set())
            continue
        assert (fact.merged, fact.replaced_by) == (False, None)
        for premise, wording in ((held[p], wording) for p, wording in fact.premises.items()):
            assert fact.confidence <= premise.confidence
            assert fact.status == "doubted" or premise.status != "retired"
            assert fact.status == "doubted" or premise.text == wording
    live = rig.sql("SELECT fact_id, text FROM entries WHERE live AND fact_id = ANY(%s)", [*held])
    assert sorted((row["fact_id"], row["text"]) for row in live) == sorted(
        (fact.id, fact.text) for fact in held.values() if fact.status != "retired"
    )


def assert_ways_out(rig, held):
    """Every doubt has a question, a call for a clearer quote, a doubted premise or a branch."""
    asked = rig.questions()
    unclear = {one.fact_ids[0] for one in rig.questions(answered=True) if one.choice == "unclear"}
    for fact in held.values():
        if fact.status == "doubted" and not any(fact.id in one.fact_ids for one in asked):
            waits = "premise" in fact.doubts and any(held[p].doubts for p in fact.premises)
            assert waits or fact.waits or fact.id in unclear, fact
    for conversation in CONVERSATIONS:
        assert rig.questions(conversation=conversation) == [
            one
            for one in asked
            if not (one.for_others and conversation in held[one.fact_ids[-1]].conversations)
        ]


def assert_standing_facts_are_kept(request, named, before, after):
    """Rule 1. Only a look, an edit of its document, a reader or an admin moves such a fact."""
    if request.kind not in ("claim", "cleanup", "rejudge"):
        return
    for old in before.values():
        if old.status == "active" and old.stands and old.id != named:
            new = after[old.id]
            while new.merged:
                new = after[new.replaced_by]
            assert new.stands, (old, new)
            assert new.status == "active", (old, new)
            assert precedence.is_spelt_out(old.text, new.text), (old, new)


def named_with_a_standing_quote(rig, request):
    [row] = rig.sql("SELECT payload FROM requests WHERE id = %s", request.id)
    sent = row["payload"]
    pieces = sent.get("evidence", [])
    if any(piece.get("checked") and not piece.get("branch") for piece in pieces):
        return sent.get("corrects") or sent.get("retracts")
    return None


def answer_everything(rig, dice):
    for _ in range(12):
        if not (asked := rig.questions()):
            return
        rig.answer_all(*[some_answer(dice, one, but=("unclear", "reword")) for one in asked])
    raise AssertionError(f"still open: {rig.questions()}")


@pytest.mark.parametrize("seed", range(4))
def test_random_requests_under_a_random_judge_leave_a_sound_wiki(backing, database, seed):
    dice = random.Random(seed)
    rig = Rig(backing, database, service.open_redis(backing), CoinJudge(dice), f"random-{seed}")
    rig = rig.without_embedder()
    load_some_facts(rig, dice)
    before = stored(rig)
    for _ in range(40):
        request = rig.finish(some_request(rig, dice, [*before]))
        assert {one.status for one in (request, *request.parts)} == {"done"}
        after = stored(rig)
        assert_sound(rig, after)
        assert_ways_out(rig, after)
        if named := named_with_a_standing_quote(rig, request):
            while before[named].merged:
                named = before[named].replaced_by
        assert_standing_facts_are_kept(request, named, before, after)
        with database.connect() as db:
            assert violations(db, wikis.find(db, rig.wiki).id, ["questions"]) == []
        if request.outcome == "rejected":
            assert after == before
        assert all(after[i].versions[: old.version] == old.versions for i, old in before.items())
        before = after

    answer_everything(rig, dice)
    after = stored(rig)
    assert_sound(rig, after)
    assert_ways_out(rig, after)
    if not any(one.choice == "unclear" for one in rig.questions(answered=True)):
        assert all(fact.waits for fact in after.values() if fact.doubts)
    delete_wiki(rig.context, rig.wiki)
