"""A seeded stream of claims about made-up services, many of which collide with each other."""

import random
import re
from itertools import product

from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Submission

_SERVICES = ("billing", "search", "mailer", "ledger", "catalog", "checkout", "archive", "routing")
_SETTINGS = (
    *("request timeout", "retry count", "pool size", "batch size", "cache lifetime"),
    *("replica count", "upload limit", "queue depth", "listening port", "log retention"),
)
# A claim's service, setting and value, however the claim or its draft is worded.
STATEMENT = re.compile(rf"({'|'.join(_SERVICES)}) service's ({'|'.join(_SETTINGS)}) is \D*(\d+)")


def stream(count: int, seed: int = 1) -> list[Submission]:
    """Half are new; the rest correct or repeat an earlier one, hold two claims, or lack support."""
    chance = random.Random(seed)
    unused = list(product(_SERVICES, _SETTINGS))
    chance.shuffle(unused)
    values: dict[tuple[str, str], int] = {}

    def new() -> str:
        return change(unused.pop() if unused else known())

    def known() -> tuple[str, str]:
        return chance.choice(list(values))

    def change(subject: tuple[str, str]) -> str:
        values[subject] = chance.randrange(2, 9_000)
        return say(subject)

    def say(subject: tuple[str, str]) -> str:
        return f"The {subject[0]} service's {subject[1]} is {values[subject]}."

    claims = []
    for number in range(count):
        roll = chance.random() if values else 0
        quote = None
        if roll < 0.5:
            text = new()
        elif roll < 0.7:
            text = change(known())
        elif roll < 0.8:
            text = say(known())
        elif roll < 0.9:
            text = f"{new()} {new()}"
        else:
            text, quote = say(known()), "Nothing was found."
        said = Evidence(kind="user", ref=f"chat, turn {number}", text=quote or text)
        claims.append(Submission(claim=text, evidence=[said]))
    return claims
