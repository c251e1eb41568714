"""Whatever a faulty judge answers, and in whatever order requests come, the wiki stays sound."""

import random

import pytest

from rig import Rig, quote
from wikifact import service
from wikifact.domain.inputs import Keep
from wikifact.domain.verification import Findings, QuoteListing
from wikifact.store import facts, wikis
from wikifact_worker.judges import questions as q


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


def some_request(rig, dice, ids):
    claim, other = some_claim(dice), dice.choice(ids)
    kind = dice.choice(["file", "file", "document", "user"])
    piece = quote(claim, f"{dice.choice('xyz')}.md:1", kind)
    match dice.randrange(11):
        case 0:
            return rig.file(claim, piece, retracts=other)
        case 1:
            return rig.file(claim, piece, corrects=other)
        case 2 | 3:
            return rig.file(claim, *dice.choice([[], [piece]]), rests_on=dice.sample(ids, 2))
        case 4:
            return rig.app.keep(rig.wiki, other, Keep(keep=dice.choice(["this", "both"])))
        case 5:
            return dice.choice([rig.app.cleanup, rig.app.rejudge])(rig.wiki)
        case 6:
            findings = [
                {"fact_id": held.fact_id, "position": held.position, "found": found}
                | ({"ref": held.ref, "lines": claim} if found == "changed" else {})
                for held in rig.app.quotes(rig.wiki, QuoteListing()).quotes
                if (found := dice.choice(["present"] * 3 + ["vanished", "changed", "unanchored"]))
            ]
            return rig.app.verify(rig.wiki, Findings(findings=findings))
        case 7:
            return rig.ingest("# Pools\n\n" + "\n\n".join(some_claim(dice) for _ in range(3)))
    return rig.file(claim, piece)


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


@pytest.mark.parametrize("seed", range(3))
def test_random_requests_under_a_random_judge_leave_a_sound_wiki(backing, database, seed):
    dice = random.Random(seed)
    rig = Rig(backing, database, service.open_redis(backing), CoinJudge(dice), f"random-{seed}")
    rig = rig.without_embedder()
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
    before = stored(rig)
    for _ in range(40):
        request = rig.finish(some_request(rig, dice, [*before]))
        assert {one.status for one in (request, *request.parts)} == {"done"}
        after = stored(rig)
        assert_sound(rig, after)
        if request.outcome == "rejected":
            assert after == before
        assert all(after[i].versions[: old.version] == old.versions for i, old in before.items())
        before = after
    rig.app.delete(rig.wiki)
