"""Times mem0's own `search`, in a process of its own that takes and answers JSON lines.

It has the same facts, vectors, queries and model, and a PostgreSQL of its own with our settings.
Its `pgvector` store and `huggingface` embedder keep their defaults. Telemetry, the reranker and
spaCy, which would add to its time, are left out.
"""

import hashlib
import json
import os
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray
from pgvector import Vector
from psycopg import sql
from psycopg.types.json import Jsonb

from wikifact.errors import Unavailable
from wikifact_evals.bench.corpus import BUILD_MEMORY
from wikifact_evals.scratch import scratch_settings
from wikifact_infra.backing import backing_services

# No key, proxy or address of the user's reaches it.
_INHERITED = ("PATH", "HOME", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")

_FETCH = "import sys, sentence_transformers as st; st.SentenceTransformer(sys.argv[1])"
_USER = {"user_id": "bench"}


class Mem0:
    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self._process, self._folder = process, folder

    def load(self, texts: list[str], vectors: NDArray[np.float32]) -> str:
        """Returns mem0's version."""
        np.save(self._folder / "vectors.npy", vectors)
        return str(self._ask(load=texts, vectors=str(self._folder / "vectors.npy")))

    def timed(self, size: int, queries: list[str]) -> list[float]:
        return list(self._ask(size=size, queries=queries))

    def _ask(self, **order: object) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps(order), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise Unavailable("mem0 failed; see the messages above, or pass --no-mem0")
        return json.loads(answer)


def installed(path: Path | None) -> bool:
    return PathFinder.find_spec("mem0", [str(path)] if path else None) is not None


@contextmanager
def running(path: Path | None) -> Iterator[Mem0]:
    with scratch_settings() as settings, backing_services(settings) as addresses:
        folder = settings.home
        # mem0 runs offline, and our own embedder leaves nothing in the hub's cache.
        subprocess.run([sys.executable, "-P", "-c", _FETCH, settings.embedding_model], check=True)
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        env |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder / "mem0"), "HF_HUB_OFFLINE": "1"}
        if path:
            env["PYTHONPATH"] = str(path.resolve())
        module = [sys.executable, "-P", "-m", "wikifact_evals.bench.mem0_baseline"]
        command = [*module, addresses.database_url, settings.embedding_model]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as process:
            try:
                yield Mem0(process, folder)
            finally:
                process.kill()


def opened(url: str, model: str, table: str, dimensions: int, unused_port: int) -> Any:
    store = {"connection_string": url, "collection_name": table, "embedding_model_dims": dimensions}
    # mem0 insists on a language model, which it never calls with infer=False.
    llm = {"api_key": "unused", "openai_base_url": f"http://127.0.0.1:{unused_port}"}
    return import_module("mem0").Memory.from_config(
        {
            "vector_store": {"provider": "pgvector", "config": store},
            "embedder": {"provider": "huggingface", "config": {"model": model}},
            "llm": {"provider": "openai", "config": llm},
        }
    )


def fill(memory: Any, url: str, texts: list[str], vectors: NDArray[np.float32]) -> None:
    """`add` writes the first fact. The rest are copied in its form, and then indexed."""
    lemmatize = import_module("mem0.utils.lemmatization").lemmatize_for_bm25
    memory.add(texts[0], infer=False, **_USER)
    table = sql.Identifier(memory.collection_name)
    with psycopg.connect(url, autocommit=True) as db:
        [(form,)] = db.execute(sql.SQL("SELECT payload FROM {}").format(table))
        indexes = db.execute(
            "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s"
            " AND indexname LIKE '%%idx'",
            [memory.collection_name],
        ).fetchall()
        for name, _ in indexes:
            db.execute(sql.SQL("DROP INDEX {}").format(sql.Identifier(name)))
        with db.cursor().copy(sql.SQL("COPY {} FROM STDIN (FORMAT BINARY)").format(table)) as copy:
            copy.set_types(["uuid", "bytea", "jsonb"])
            for text, vector in zip(texts[1:], vectors[1:], strict=True):
                digest = hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
                own = {"data": text, "hash": digest, "text_lemmatized": lemmatize(text)}
                copy.write_row([uuid.uuid4(), Vector(vector).to_binary(), Jsonb(form | own)])
        db.execute(BUILD_MEMORY)
        for _, definition in indexes:
            db.execute(definition)
        db.execute("VACUUM ANALYZE")
        db.execute("CHECKPOINT")


def timed(memory: Any, queries: list[str]) -> list[float]:
    seconds, hits = [], 0
    for query in queries:
        started = time.perf_counter()
        hits += len(memory.search(query, filters=_USER, top_k=5)["results"])
        seconds.append(time.perf_counter() - started)
    if not hits:
        raise RuntimeError("mem0 found nothing, so its times would mean nothing")
    return seconds


def main(url: str, model: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    memories: dict[int, Any] = {}
    with socket.create_server(("127.0.0.1", 0)) as unused:
        for order in map(json.loads, sys.stdin):
            answer: object
            if texts := order.get("load"):
                vectors, size = np.load(order["vectors"]), len(texts)
                port = unused.getsockname()[1]
                memories[size] = opened(url, model, f"facts_{size}", vectors.shape[1], port)
                fill(memories[size], url, texts, vectors)
                answer = version("mem0ai")
            else:
                answer = timed(memories[order["size"]], order["queries"])
            print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
