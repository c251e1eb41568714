"""The fault run's checker passes a sound wiki, and finds each violation that is planted in it."""

from copy import deepcopy

import pytest

from fault_rig import AuditedWiki, audited_workers
from wikifact_evals.faults import claims
from wikifact_evals.faults.clients import Pause
from wikifact_evals.faults.injection import catalogue, deal

ONCE = "every acknowledged request ended exactly once"
TOLD = "what clients were told still stands"
WHOLE = "no change is half applied"
TWICE = "no fact is active twice"
CONFLICT = "no two conflicting values are both active"
PREMISE = "no active derived fact rests on a retired one"
PAUSED = "the paused worker committed nothing"
WRITER = "a wiki has one writer at a time"
SUBJECT = "no fact is replaced by one about another subject"
OWN = "the store's own invariants hold"


@pytest.fixture(scope="module")
def _sound(backing, database):
    with audited_workers(backing) as workers:
        wiki = AuditedWiki(workers)
        steps = {
            "created": ("value", "timeout", 10),
            "corrected": ("correction", "timeout", 30),
            "confirmed": ("value", "timeout", 30, "kavox", 1),
            "derived": ("derived", "timeout", 30),
            "split": ("split", "timeout", 20, "lumox"),
            "retired": ("retraction", "replicas", 20, "lumox"),
            "rejected": ("unsupported", "timeout", 60),
        }
        wiki.ids = {}
        for name, step in steps.items():
            sent = wiki.send(*step)
            wiki.finish()
            assert sent.ending.outcome == {"derived": "created"}.get(name, name)
            wiki.ids[name] = sent.ids[0]
        for name, subject in {
            "timeout": ("kavox", "timeout"),
            "call": ("kavox", "call"),
            "another": ("lumox", "timeout"),
            "gone": ("lumox", "replicas"),
        }.items():
            wiki.ids[name] = wiki.known[wiki.name, *subject][0]
        [row] = wiki.one.sql("SELECT id FROM wikis WHERE name = %s", wiki.name)
        wiki.ids["wiki"] = row["id"]
        yield wiki
        wiki.delete()


@pytest.fixture
def wiki(_sound):
    records = deepcopy(_sound.records)
    yield _sound
    _sound.records = records


def planted(wiki, statement, by="one"):
    """What the checker finds after this statement, which is then rolled back."""
    rig = getattr(wiki, by)
    with rig.database.connect() as db, db.transaction(force_rollback=True):
        for part in statement.split(";"):
            db.execute(part, wiki.ids)
        return wiki.broken(db=db)


def test_a_sound_wiki_passes(wiki):
    assert wiki.broken() == {}


PLANTS = [
    (ONCE, "is not stored", "DELETE FROM requests WHERE id = %(rejected)s"),
    (ONCE, "as it was sent", "UPDATE requests SET payload = '{}' WHERE id = %(rejected)s"),
    (ONCE, "is queued", "UPDATE requests SET status = 'queued' WHERE id = %(created)s"),
    (ONCE, "is failed", "UPDATE requests SET status = 'failed' WHERE parent_id = %(split)s"),
    (ONCE, "ended 2 times", "UPDATE requests SET finished_at = now() WHERE id = %(created)s"),
    (ONCE, "no client sent it", "UPDATE requests SET key_digest = NULL WHERE id = %(created)s"),
    (
        ONCE,
        "wrote 2 versions",
        "UPDATE versions SET request_id = %(created)s WHERE fact_id = %(timeout)s",
    ),
    (TOLD, "was reported as", "UPDATE requests SET outcome = 'doubted' WHERE id = %(created)s"),
    (TOLD, "has no parts", "DELETE FROM requests WHERE parent_id = %(split)s"),
    (TOLD, "2 times", "UPDATE requests SET payload = '{}' WHERE parent_id = %(split)s"),
    (TOLD, "never said", "UPDATE versions SET text = '' WHERE request_id = %(created)s"),
    (WHOLE, "lacks a version", "DELETE FROM versions WHERE request_id = %(created)s"),
    (WHOLE, "its last version", "UPDATE facts SET text = '' WHERE id = %(call)s"),
    (WHOLE, "recorded state", "DELETE FROM states WHERE request_id = %(retired)s"),
    (WHOLE, "search index", "UPDATE entries SET live = true WHERE fact_id = %(timeout)s"),
    (WHOLE, "search index", "UPDATE entries SET live = true WHERE fact_id = %(gone)s"),
    (WHOLE, "no vector", "DELETE FROM unembedded WHERE request_id = %(created)s"),
    (WHOLE, "nor a premise", "DELETE FROM evidence WHERE fact_id = %(timeout)s"),
    (WHOLE, "nor a premise", "DELETE FROM dependencies WHERE fact_id = %(call)s"),
    (WHOLE, "its rival", "UPDATE facts SET rivals = ARRAY[%(call)s] WHERE id = %(timeout)s"),
    (WHOLE, "no verdict", "UPDATE requests SET outcome = NULL WHERE id = %(corrected)s"),
    (WHOLE, "changed no fact", "UPDATE requests SET outcome = 'created' WHERE id = %(rejected)s"),
    (WHOLE, "entry count", "UPDATE wikis SET entries = entries + 1 WHERE id = %(wiki)s"),
    (
        TWICE,
        "30 s",
        "UPDATE facts SET text = 'The service kavox has a timeout of 30 s.' WHERE id = %(another)s",
    ),
    (
        CONFLICT,
        "60 s",
        "UPDATE facts SET text = 'The timeout of kavox is 60 s.' WHERE id = %(another)s",
    ),
    (SUBJECT, "lumox", "UPDATE facts SET replaced_by = %(timeout)s WHERE id = %(gone)s"),
    (PREMISE, "retired", "UPDATE facts SET status = 'retired' WHERE id = %(timeout)s"),
    (PREMISE, "reworded", "UPDATE dependencies SET premise_text = '' WHERE fact_id = %(call)s"),
    (OWN, "keyword counts", "UPDATE term_counts SET entries = 99 WHERE wiki_id = %(wiki)s"),
]


@pytest.mark.parametrize(("check", "words", "statement"), PLANTS, ids=[p[1] for p in PLANTS])
def test_a_planted_violation_is_found(wiki, check, words, statement):
    assert words in " ".join(planted(wiki, statement)[check])


def test_one_key_with_two_ids_is_found(wiki):
    wiki.records.sent[0].ids.append(wiki.ids["confirmed"])
    assert list(wiki.broken()) == [ONCE]


@pytest.mark.parametrize(
    ("first", "expected"),
    [("SELECT 1", [PAUSED, WRITER]), ("UPDATE wikis SET fence = 0 WHERE id = %(wiki)s", [])],
)
def test_a_paused_worker_may_write_only_after_taking_the_wiki_anew(wiki, first, expected):
    [last] = wiki.one.sql("SELECT max(seq) AS seq FROM audit.events")
    wiki.records.pauses.append(Pause("other", wiki.ids["wiki"], last["seq"]))
    write = "UPDATE facts SET text = text WHERE id = %(timeout)s"
    assert list(planted(wiki, f"{first}; {write}", by="other")) == expected


def test_a_seed_fixes_the_claims_and_the_faults():
    faults = catalogue(["postgres", "redis", "gateway"], containers=False)
    assert claims.orders(7, 50, ["a"]) == claims.orders(7, 50, ["a"]) != claims.orders(8, 50, ["a"])
    assert deal(7, 30, faults) == deal(7, 30, faults) != deal(8, 30, faults)
    assert set(deal(7, len(faults), faults)) == set(faults)


def test_each_wording_reads_back_as_what_it_states():
    names = [claims.service_name(number) for number in range(5_000)]
    assert len(set(names)) == len(names)
    for setting in claims.WORDINGS:
        for choice in range(2):
            stated = claims.Statement(names[choice], setting, 30)
            assert claims.statements(stated.worded(choice)) == [stated]
