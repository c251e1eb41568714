"""mem0, as a library in a process of its own, on a PostgreSQL of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_infra.embedded import backing_services

# No key, proxy or address of the user's reaches it.
_INHERITED = ("PATH", "HOME", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")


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
def running(settings: Settings, folder: Path, path: Path | None) -> Iterator[Mem0]:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder / "mem0"), "HF_HUB_OFFLINE": "1"}
    if path:
        env["PYTHONPATH"] = str(path.resolve())
    with backing_services(settings.model_copy(update={"home": folder})) as addresses:
        module = [sys.executable, "-P", "-m", "wikifact_evals.speed.peer_process"]
        command = [*module, addresses.database_url, settings.embedding_model]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as process:
            try:
                yield Mem0(process, folder)
            finally:
                process.kill()
