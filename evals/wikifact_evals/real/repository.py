"""A scratch git repository, whose default branch goes from one release to the next."""

import os
import subprocess
from pathlib import Path

from wikifact_evals.real.sources import Release, Sources


def commit_release(folder: Path, release: Release, sources: Sources) -> None:
    """Leaves the folder holding this release and nothing else."""
    if not folder.exists():
        folder.mkdir(parents=True)
        _git(folder, "init", "--initial-branch=main")
    _git(folder, "rm", "-r", "--ignore-unmatch", ".")
    sources.unpack(release, folder)
    _git(folder, "add", "--all", "--force")
    _git(folder, "commit", "--allow-empty", "--message", f"Release {release.version}")


def _git(folder: Path, *arguments: str) -> None:
    # The user's own hooks, signing and GIT_DIR must not reach this repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=WikiFact", "-c", "user.email=eval@example.invalid"]
    # After a large commit git would pack in the background, even as the folder is removed.
    unpacked = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")
    command = ["git", "-C", str(folder), *author, *unpacked, *arguments]
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
