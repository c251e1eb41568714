"""Starts `wikifact verify`, and does not wait for it."""

import subprocess
import sys

from wikifact_cli.checkout import Checkout
from wikifact_cli.checkout.branches import USUAL_DEFAULTS, branch_names
from wikifact_cli.checkout.identity import Project
from wikifact_cli.hooks import environment, state


def start(project: Project) -> None:
    """Never in a plain folder, where unsaved work would disturb shared facts."""
    seconds = environment.verify_minutes() * 60
    if project.checkout is None or seconds == 0:
        return
    log = state.path_for("verify", project.wiki, project.checkout.repo()).with_suffix(".log")
    if state.written_within(log, seconds) or not _has_clear_default(project.checkout):
        return
    if not state.append(log, ""):
        return
    # -P: a module in the project's folder must not be imported in place of ours.
    wikifact = [sys.executable, "-P", "-m", "wikifact_cli"]
    with log.open("wb") as output:
        subprocess.Popen(
            [*wikifact, "verify", "--wiki", project.wiki, str(project.checkout.root)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def _has_clear_default(checkout: Checkout) -> bool:
    """Without one, verify reads the current branch, which may be unmerged work."""
    names = {name.removeprefix("origin/") for name in branch_names(checkout)}
    return len(names) == 1 or not names.isdisjoint({"HEAD", *USUAL_DEFAULTS})
