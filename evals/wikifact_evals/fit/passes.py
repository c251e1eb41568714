"""The model with its passes kept on disk, so that only the first fit is slow."""

import sqlite3
from pathlib import Path

import numpy as np

from wikifact_worker.judges.local.model.files import CONVERSION
from wikifact_worker.judges.local.model.graph import LAYERS, WIDTH
from wikifact_worker.judges.local.model.nli import Nli, Reading


class RecordedNli(Nli):
    def __init__(self, cache: Path, threads: int = 0) -> None:
        super().__init__(cache, threads)
        self._passes = sqlite3.connect(cache / f"{CONVERSION}-passes.db", 60, isolation_level=None)
        self._passes.execute("PRAGMA journal_mode = WAL")
        self._passes.execute(
            "CREATE TABLE IF NOT EXISTS passes"
            " (premise, hypothesis, logits, states, PRIMARY KEY (premise, hypothesis))"
        )

    def read(self, premise: str, hypothesis: str) -> Reading:
        found = self._passes.execute(
            "SELECT logits, states FROM passes WHERE premise = ? AND hypothesis = ?",
            (premise, hypothesis),
        ).fetchone()
        if found:
            states = np.frombuffer(found[1], np.float16).reshape(LAYERS, WIDTH)
            return Reading(np.frombuffer(found[0], np.float32), states)
        reading = super().read(premise, hypothesis)
        self._passes.execute(
            "INSERT OR IGNORE INTO passes VALUES (?, ?, ?, ?)",
            (premise, hypothesis, reading.logits.tobytes(), reading.states.tobytes()),
        )
        return reading
