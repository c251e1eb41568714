"""The store's invariants hold after real work, and each is noticed when it is broken."""

import psycopg
import pytest

from churn import churned
from rig import Rig, quote
from wikifact import service
from wikifact.store import wikis
from wikifact.store.checks import RULES, violations
from wikifact.usecases.wikis import delete_wiki


def test_the_invariants_hold_after_every_commit(backing, database):
    def check(db, wiki_id):
        assert violations(db, wiki_id) == []

    rig = churned(backing, database, "sound", seed=7, after_each_commit=check)
    delete_wiki(rig.context, rig.wiki)


BREAKS = {
    "versions": "UPDATE facts SET text = 'Other words.' WHERE id = %(derived)s",
    "history": "DELETE FROM states WHERE fact_id = %(derived)s",
    "evidence": "UPDATE evidence SET version = 9 WHERE fact_id = %(premise)s",
    "standing": "UPDATE facts SET merged = true WHERE id = %(derived)s",
    "rivals": "UPDATE facts SET rivals = ARRAY[%(premise)s] WHERE id = %(derived)s",
    "questions": "UPDATE facts SET open_change = 'A diff.' WHERE id = %(derived)s",
    "premises": "UPDATE dependencies SET premise_text = 'Old words.' WHERE fact_id = %(derived)s",
    "confidence": "UPDATE facts SET confidence = 1 WHERE id = %(derived)s",
    "cascade": "UPDATE facts SET recheck = 0 WHERE id = %(derived)s",
    "separation": "UPDATE dependencies SET premise_id = %(foreign)s WHERE fact_id = %(derived)s",
    "requests": "UPDATE requests SET outcome = NULL WHERE %(derived)s = ANY(fact_ids)",
    "search_index": "UPDATE entries SET live = false WHERE fact_id = %(derived)s",
    "vectors": "DELETE FROM unembedded u USING entries e WHERE e.id = u.entry_id"
    " AND e.fact_id = %(derived)s",
    "keyword_counts": "DELETE FROM term_counts WHERE wiki_id = %(wiki)s",
}


@pytest.mark.parametrize("rule", RULES)
def test_each_broken_rule_is_found_in_its_own_wiki(backing, database, rule):
    rig = Rig(backing, database, service.open_redis(backing), None, f"broken-{rule}")
    rig, other = rig.without_embedder(), rig.beside("-not").without_embedder()
    [foreign] = other.load("The a pool has 1 slots.")
    premise, derived = rig.load(
        {"key": "p", "text": "The a pool has 1 slots.", "evidence": [quote("a = 1")]},
        {"text": "The a pool is small.", "rests_on": ["p"]},
    )
    with database.connect() as db, db.transaction():
        wiki, sound = wikis.find(db, rig.wiki).id, wikis.find(db, other.wiki).id
        assert violations(db, wiki) == []
        ids = {"premise": premise, "derived": derived, "foreign": foreign, "wiki": wiki}
        db.execute(BREAKS[rule], ids)
        [found] = [one for one in violations(db, wiki) if one.rule == rule]
        assert (found.wiki, found.count) == (rig.wiki, 1)
        assert found in violations(db)
        assert violations(db, sound) == []
        raise psycopg.Rollback
    delete_wiki(rig.context, rig.wiki)
    delete_wiki(other.context, other.wiki)
