"""The real worker, as the fault run starts it: with traps, and perhaps the scripted judge.

Usage: python -m wikifact_evals.faults.worker NAME TRAP_FOLDER scripted|local
"""

import os
import runpy
import secrets
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from wikifact.store.writer import Writer
from wikifact_evals.faults.judge import ScriptedJudge
from wikifact_evals.faults.traps import Caught, Place, Traps, watched_commits
from wikifact_worker.judges import build
from wikifact_worker.runner import RequestRunner


def main(name: str, folder: str, judge: str) -> None:
    traps = Traps(Path(folder))
    # libpq sends it as the application's name, by which the witness knows who wrote.
    process = os.environ["PGAPPNAME"] = f"{name}:{secrets.token_hex(4)}"

    def reach(place: Place, writer: Writer) -> None:
        traps.hold_if_armed(place, Caught(process, writer.wiki_id))

    take_turn = RequestRunner.take_turn

    def take_watched_turn(clerk: RequestRunner, wiki: str) -> bool:
        try:
            return take_turn(clerk, wiki)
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
