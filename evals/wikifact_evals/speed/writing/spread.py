"""One gateway and worker beside two of each, on several wikis.

The judge is the slow stand-in, one call at a time: on a single machine the local judge would only
share the same cores.
"""

from collections import Counter
from contextlib import ExitStack, suppress
from functools import partial

from wikifact.client import Client
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_evals.scratch import free_port
from wikifact_evals.speed.writing.claims import stream
from wikifact_evals.speed.writing.queueing import Drained, contents, drain
from wikifact_evals.speed.writing.services import wait_for, with_embedder
from wikifact_evals.speed.writing.slow_model import slow_model

_WIKIS = [f"wiki-{number}" for number in range(4)]


def measure(claims_a_wiki: int, call_seconds: float) -> dict[str, object]:
    (one, first), (two, second) = (_run(copies, claims_a_wiki, call_seconds) for copies in (1, 2))
    calls = Counter(call.model for request in two.with_parts for call in request.model_calls)
    return {
        "requests": f"{claims_a_wiki} in each of {len(_WIKIS)} wikis",
        "seconds, one gateway and worker": round(one.seconds, 1),
        "seconds, two of each": round(two.seconds, 1),
        "times the rate": round(one.seconds / two.seconds, 2),
        "model calls by worker": dict(sorted(calls.items())),
        "same outcomes and final wikis": (one.outcomes, first) == (two.outcomes, second),
    }


def _run(copies: int, claims_a_wiki: int, call_seconds: float) -> tuple[Drained, object]:
    with (
        slow_model(call_seconds) as judge,
        with_embedder() as services,
        ExitStack() as open_clients,
    ):
        clients = []
        for number in range(1, copies + 1):
            alone = {
                "WIKIFACT_JUDGE_MODEL": f"worker-{number}",
                "WIKIFACT_JUDGE_CALLS_AT_ONCE": "1",
            }
            services.start("worker", judge | alone)
            port = free_port()
            services.start("gateway", {"WIKIFACT_PORT": str(port)})
            client = Client(Settings(home=services.settings.home, port=port, url=None, token=None))
            clients.append(open_clients.enter_context(client))
            wait_for("a gateway", partial(_answers, client))
        drained = drain(
            (clients[turn % copies], wiki, claim)
            for seed, wiki in enumerate(_WIKIS)
            for turn, claim in enumerate(stream(claims_a_wiki, seed))
        )
        return drained, [contents(clients[-1], wiki) for wiki in _WIKIS]


def _answers(client: Client) -> bool:
    with suppress(Unavailable):
        client.wikis()
        return True
    return False
