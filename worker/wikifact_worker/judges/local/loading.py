"""Keeps the model in memory only while it is used, and never loads files that were not checked."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tokenizers import Tokenizer

from wikifact import downloads
from wikifact.errors import Unavailable
from wikifact.free_memory import return_free_memory
from wikifact.pinned_models import JUDGE
from wikifact_worker.judges.local.graph import TOKENIZER_FILE, Graph
from wikifact_worker.judges.questions import JudgeUnavailable

IDLE_SECONDS = 15.0
# More passes than one claim takes, so a queue is being worked off, and packing pays.
PASSES_BEFORE_PACKING = 24

_Stamps = list[tuple[str, int, int, int]]


class Loader:
    """Checks the converted model, which on the first run means downloading and converting it."""

    def __init__(self, cache: Path, threads: int) -> None:
        self.folder = JUDGE.folder(cache)
        self._cache, self._threads = cache, threads
        self._lock = threading.Lock()
        self._checked: _Stamps | None = None
        self._tokenizer: Tokenizer | None = None
        self._graph: Graph | None = None
        self._passes = 0
        self._used_at: float | None = None
        self._check()
        # A model that this machine cannot load fails the start, and not the first claim.
        self.graph()

    @property
    def is_idle(self) -> bool:
        return self._used_at is None

    def tokenizer(self) -> Tokenizer:
        with self._lock:
            self._begin_use()
            if self._tokenizer is None:
                self._tokenizer = Tokenizer.from_file(str(self.folder / TOKENIZER_FILE))
                self._tokenizer.no_truncation()
                # "[SEP]" in a quote is text, not the end of the premise.
                self._tokenizer.encode_special_tokens = True
            return self._tokenizer

    def graph(self) -> Graph:
        """For one pass."""
        with self._lock:
            self._begin_use()
            self._passes += 1
            packed = self._passes > PASSES_BEFORE_PACKING
            if self._graph is None or self._graph.packed != packed:
                self._graph = Graph(self.folder, self._threads, packed=packed)
            return self._graph

    def _begin_use(self) -> None:
        try:
            self._check()
        except Unavailable as error:
            raise JudgeUnavailable(str(error)) from error
        if self._used_at is None:
            threading.Thread(target=self._release_when_idle, daemon=True).start()
        self._used_at = time.monotonic()

    def _check(self) -> None:
        """Every byte is read again once a file has been written, replaced or removed."""
        while (stamps := _stamps(self.folder)) != self._checked:
            self._tokenizer = self._graph = None
            downloads.converted(JUDGE, self._cache, _convert)
            self._checked = stamps or None

    def _release_when_idle(self) -> None:
        while True:
            time.sleep(IDLE_SECONDS / 15)
            with self._lock:
                if time.monotonic() - (self._used_at or 0) >= IDLE_SECONDS:
                    self._tokenizer, self._used_at, self._passes = None, None, 0
                    # One that is not packed takes only 10 MB.
                    if self._graph and self._graph.packed:
                        self._graph = None
                    return_free_memory()
                    return


def _stamps(folder: Path) -> _Stamps:
    with suppress(OSError):
        stats = ((file.name, file.stat()) for file in sorted(folder.iterdir()))
        return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
    return []


def _convert(originals: Mapping[str, Path], folder: Path) -> None:
    # Imported here, since only a conversion needs the onnx library.
    from wikifact_worker.judges.local.conversion import convert

    convert(originals, folder)
