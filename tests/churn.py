"""Makes a wiki with every kind of history."""

import random

from integration.test_invariants import CoinJudge, some_claim, some_request, stored
from rig import Rig, quote
from wikifact import service
from wikifact.store.writer import Writer


def churned(backing, database, name, seed, requests=30, after_each_commit=lambda db, wiki: None):
    """Random requests under a random judge."""
    dice = random.Random(seed)
    rig = Rig(backing, database, service.open_redis(backing), CoinJudge(dice), name)
    rig = rig.without_embedder()
    rig.load(
        *[
            {"key": f"{n}", "text": some_claim(dice), "evidence": [quote(f"line {n}")]}
            | ({"rests_on": [f"{n - 1}"]} if n % 3 else {})
            for n in range(8)
        ]
    )
    for _ in range(requests):
        some_request(rig, dice, [*stored(rig)])
        with database.connect() as db:
            writer = Writer.take_over(db, name)
            while rig.clerk.step(writer, name):
                after_each_commit(db, writer.wiki_id)
    return rig
