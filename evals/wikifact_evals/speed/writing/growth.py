"""How the time and memory of a cascade and of an import grow with their size."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

from wikifact.client import Client
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Import, ImportedFact, Submission
from wikifact_evals.scratch import scratch_stack
from wikifact_evals.speed import corpus
from wikifact_infra import pids

_WIKI = "bench"
_SAMPLE_SECONDS = 0.2


def cascades(sizes: Sequence[int]) -> dict[str, object]:
    """One correction of a fact on which all the others rest, each of which needs the judge."""
    figures: dict[str, object] = {}
    for size in sizes:
        root = ImportedFact(key="root", text="The gateway listens on port 8080.")
        resting = [
            ImportedFact(text=f"Client {n} reaches the gateway on port 8080.", rests_on=["root"])
            if n % 2
            else ImportedFact(text=f"Client {n} needs a route to the gateway.", rests_on=["root"])
            for n in range(size)
        ]
        with scratch_stack() as client:
            ids = client.import_facts(_WIKI, Import(facts=[root, *resting]), math.inf).fact_ids
            text = "The gateway listens on port 9090."
            said = Evidence(kind="user", ref="chat", text=text)
            claim = Submission(claim=text, evidence=[said], corrects=ids[0])
            cost = _watched(client, size, partial(client.submit, _WIKI, claim, math.inf))
            statuses = Counter(fact.status for fact in client.all_facts(_WIKI))
        figures[f"{size:,} dependents"] = cost | {"facts afterwards": dict(statuses)}
    return figures


def imports(sizes: Sequence[int]) -> dict[str, object]:
    """One request, until every fact has its vector."""
    figures: dict[str, object] = {}
    for size in sizes:
        batch = Import(
            facts=[ImportedFact(text=item.fact) for item in islice(corpus.items("facts"), size)]
        )
        with scratch_stack() as client:
            cost = _watched(client, size, partial(client.import_facts, _WIKI, batch, math.inf))
            figures[f"{size:,} facts"] = cost | {"stored": client.wikis().wikis[0].active}
    return figures


def _watched(client: Client, size: int, work: Callable[[], object]) -> dict[str, object]:
    processes = {
        name: process
        for name in ("worker", "gateway", "embedder")
        if (process := pids.find(client.settings.home, name))
    }
    peaks, ended = dict.fromkeys(processes, 0), threading.Event()

    def sample() -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            for name, process in processes.items():
                peaks[name] = max(peaks[name], process.memory_info().rss // 1024**2)

    threading.Thread(target=sample, daemon=True).start()
    started = time.perf_counter()
    try:
        work()
    finally:
        ended.set()
    seconds = time.perf_counter() - started
    return {
        "seconds": round(seconds, 1),
        "ms each": round(1000 * seconds / size, 2),
        "peak MB": peaks,
    }
