"""Finds the file that a ref names, and reads it only if an agent may send it."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wikifact_cli.checkout import Checkout
from wikifact_cli.verify.folder import IGNORED, Folder
from wikifact_cli.verify.refs import OUTSIDE
from wikifact_cli.verify.text import Skip, Text


@dataclass(frozen=True)
class File:
    # The checkout that it lies in, which may be a submodule, and its path from that one's root.
    checkout: Checkout | None
    path: str
    text: Text | None
    # Why there is no text.
    unread: str = ""


class Files:
    """Those of the checkout around a folder. Outside git, those of `plain_root` or the folder."""

    def __init__(self, folder: Path, plain_root: Path | None = None) -> None:
        self.folder = folder.resolve()
        self.around = cache(Checkout.around)
        self.checkout = self.around(self.folder)
        self.root = self.folder
        if self.checkout:
            self.root = self.checkout.root.resolve()
        elif plain_root and self.folder.is_relative_to(plain_root.resolve()):
            self.root = plain_root.resolve()

    @property
    def is_project(self) -> bool:
        """Some agent programs start their servers in the home folder, or at the top."""
        return bool(self.checkout) or not Path.home().resolve().is_relative_to(self.root)

    def named(self, written: str, root_first: bool = False) -> list[File]:
        """What a path may mean: from the folder, and from the root. Those that exist come first."""
        path = written.removeprefix("file://").replace("\\", "/")
        path = os.path.expanduser(path)  # noqa: PTH111 (Path's raises for an unknown user)
        starts = (self.root, self.folder) if root_first else (self.folder, self.root)
        meant = list(dict.fromkeys(start / path for start in starts))
        there = [path for path in meant if os.path.lexists(path)]
        missing = (self.folder if path.startswith("../") else self.root) / path
        return [self._file(path, written) for path in there or [missing]]

    def _file(self, named: Path, written: str) -> File:
        target = Path(os.path.realpath(named))
        if not target.is_relative_to(self.root):
            return File(self.around(target.parent), written, None, OUTSIDE)
        owner = self.around(target.parent) or self.checkout
        root = owner.root.resolve() if owner else self.root
        path = target.relative_to(root).as_posix() if target.is_relative_to(root) else written
        try:
            if not os.path.lexists(target):
                raise Skip("there is no such file here")
            self._check_may_read(named, target, owner, path)
            text = Folder(root, plain=owner is None).read(path)
        except Skip as skip:
            return File(owner, path, None, str(skip))
        return File(owner, path, text, "" if text else "there is no such file here")

    def _check_may_read(self, named: Path, target: Path, owner: Checkout | None, path: str) -> None:
        if not self.is_project:
            raise Skip(f"{self.root} is no project's folder")
        if owner is None:
            if any(os.path.lexists(folder / ".git") for folder in target.parents):
                raise Skip("git cannot read its checkout")
            return
        if not os.path.isfile(target):  # noqa: PTH113 (Path's raises for a name that is too long)
            raise Skip("the ref is not a file")
        # Git must list the file, so that a failure of git reads nothing.
        listing = ("ls-files", "--cached", "--others", "--exclude-standard")
        if not owner.ask("--literal-pathspecs", *listing, "--", path):
            raise Skip(IGNORED)
        # An ignored link may lead to it, or an ignored folder may hold its whole checkout.
        ways = [named] if named.is_symlink() else []
        ways += [owner.root] if owner != self.checkout else []
        if self.checkout and any(self.checkout.ask("check-ignore", str(way)) for way in ways):
            raise Skip(IGNORED)
