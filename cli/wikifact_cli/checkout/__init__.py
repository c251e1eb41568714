"""What git says about a folder. Uses only the standard library, so that hooks can import it."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from wikifact.domain.repos import repo_name


@dataclass(frozen=True)
class Checkout:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        top = cls(folder).ask("rev-parse", "--show-toplevel")
        return cls(Path(top)) if top else None

    def ask(self, *arguments: str) -> str | None:
        """Git's answer, or None if it has none or is not installed."""
        try:
            done = subprocess.run(
                ["git", "-C", str(self.root), *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
            )
        except FileNotFoundError:
            return None
        return (done.stdout.rstrip("\n") or None) if done.returncode == 0 else None

    def repo(self) -> str:
        """Named after its origin, or else after the folder that its worktrees share."""
        if origin := self.ask("config", "--get", "remote.origin.url"):
            return repo_name(origin)
        shared = self.root / (self.ask("rev-parse", "--git-common-dir") or ".git")
        return repo_name(str(shared.resolve().parent if shared.name == ".git" else self.root))
