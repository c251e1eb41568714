"""Holds a worker at an exact point of a commit, so that a fault can strike it there.

The run and its workers talk through files in a folder, which no fault disturbs.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from unittest import mock

from wikifact.store.writer import Writer

# judged: the verdict is known and its transaction has not begun. written: all of it is written
# and COMMIT has not been sent. committed: the verdict stands and the request is not yet done.
Place = Literal["judged", "written", "committed"]

_UNDECIDED = """
SELECT FROM requests
WHERE wiki_id = %s AND finished_at IS NULL AND kind = 'claim' AND attempts > 0 AND outcome IS NULL
"""


def watched_commits(
    reach: Callable[[Place, Writer], object], fenced: Callable[[], bool] = lambda: True
) -> AbstractContextManager[object]:
    """Within the block, `reach` is called at each place of each commit of a verdict."""
    commit = Writer.commit

    def watched(writer: Writer, write: Callable[[], object], read_at: int | None = None) -> None:
        if not fenced():
            writer = replace(writer, fence=mock.ANY)
        if read_at is None or not writer.db.execute(_UNDECIDED, [writer.wiki_id]).rowcount:
            commit(writer, write, read_at)
            return

        def write_and_linger() -> None:
            write()
            reach("written", writer)

        reach("judged", writer)
        commit(writer, write_and_linger, read_at)
        reach("committed", writer)

    return mock.patch.object(Writer, "commit", watched)


@dataclass(frozen=True)
class Caught:
    # The worker's name in the stack, a colon, and what tells this process from its successors.
    process: str
    wiki_id: int

    @property
    def worker(self) -> str:
        return self.process.partition(":")[0]


@dataclass(frozen=True)
class Traps:
    folder: Path

    def fenced(self) -> bool:
        return not (self.folder / "unfenced").exists()

    def set_fencing(self, on: bool) -> None:
        (self.folder / "unfenced").unlink(missing_ok=True)
        if not on:
            (self.folder / "unfenced").touch()

    def arm(self, place: Place) -> None:
        (self.folder / place).touch()

    def disarm(self, place: Place) -> bool:
        """Whoever removes the file has the trap, so it catches one worker only."""
        try:
            (self.folder / place).unlink()
        except FileNotFoundError:
            return False
        return True

    def hold_if_armed(self, place: Place, caught: Caught) -> None:
        if self.disarm(place):
            note = self.folder / f"caught {caught.process} {caught.wiki_id}"
            self.turn_of(caught.process).touch()
            note.touch()
            while note.exists():
                time.sleep(0.02)

    def turn_of(self, process: str) -> Path:
        """Exists until the turn in which this process was caught is over."""
        return self.folder / f"turn {process}"

    def caught(self) -> Caught | None:
        for note in self.folder.glob("caught *"):
            _, process, wiki_id = note.name.split()
            return Caught(process, int(wiki_id))
        return None

    def release(self) -> None:
        for note in self.folder.glob("caught *"):
            note.unlink()

    def clear(self) -> None:
        for file in self.folder.iterdir():
            file.unlink(missing_ok=True)
