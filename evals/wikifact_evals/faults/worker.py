"""The real worker, with traps that hold it at an exact point of a commit for a fault to strike.

The run and its workers talk through files in a folder, which no fault disturbs.

Usage: python -m wikifact_evals.faults.worker NAME TRAP_FOLDER scripted|local
"""

import os
import runpy
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from unittest import mock

from wikifact.store.writer import Writer
from wikifact_evals.faults.claims import ScriptedJudge
from wikifact_worker.judges import build
from wikifact_worker.runner import RequestRunner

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


def main(name: str, folder: str, judge: str) -> None:
    traps = Traps(Path(folder))
    # libpq sends it as the application's name, by which the audit log knows who wrote.
    process = os.environ["PGAPPNAME"] = f"{name}:{secrets.token_hex(4)}"

    def reach(place: Place, writer: Writer) -> None:
        traps.hold_if_armed(place, Caught(process, writer.wiki_id))

    take_turn = RequestRunner.take_turn

    def take_watched_turn(runner: RequestRunner, wiki: str) -> bool:
        try:
            return take_turn(runner, wiki)
        finally:
            traps.turn_of(process).unlink(missing_ok=True)

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(RequestRunner, "take_turn", take_watched_turn))
        patches.enter_context(watched_commits(reach, traps.fenced))
        if judge == "scripted":
            patches.enter_context(
                mock.patch.object(build, "build_judge", return_value=ScriptedJudge())
            )
        runpy.run_module("wikifact_worker", run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
