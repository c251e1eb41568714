"""Finds the file that a ref names, and reads it only if an agent may send it."""

import os
import stat
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from wikifact.text.decoding import decode
from wikifact_cli.checkout import OUTSIDE, Skip, check_size
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.text import Text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORED = "git ignores the file"
_NOT_SEARCHED = {".git", ".hg", ".svn", ".venv", "venv", "node_modules", "__pycache__", ".wikifact"}


class IgnoreFiles:
    """What a plain folder's .gitignore files leave out. In a checkout, git itself is asked."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._spec = cache(_ignore_file)

    def cover(self, path: Path) -> bool:
        """Whether the path, or a folder between the root and it, is ignored."""
        steps = [path, *path.parents][: len(path.relative_to(self._root).parts)]
        return any(map(self._name, steps))

    def _name(self, path: Path) -> bool:
        """The nearest .gitignore that mentions the path decides."""
        slash = "/" if path.is_dir() else ""
        for folder in path.parents[: len(path.relative_to(self._root).parts)]:
            if spec := self._spec(folder):
                verdict = spec.check_file(path.relative_to(folder).as_posix() + slash).include
                if verdict is not None:
                    return verdict
        return False


def _ignore_file(folder: Path) -> "GitIgnoreSpec | None":
    # A hook in a checkout does not pay for this import.
    from pathspec import GitIgnoreSpec

    if not (file := folder / ".gitignore").is_file():
        return None
    return GitIgnoreSpec.from_lines(decode(file.read_bytes(), errors="replace").splitlines())


class Folder:
    """Read as it is. With `plain`, its .gitignore files are obeyed, as there is no git to ask."""

    def __init__(self, root: Path, plain: bool = True) -> None:
        self.root = root.resolve()
        self._ignored = IgnoreFiles(self.root) if plain else None

    def read(self, path: str) -> Text | None:
        try:
            target = Path(os.path.realpath(self.root / path))
            if not target.is_relative_to(self.root):
                raise Skip(OUTSIDE)
            ways = {target, Path(os.path.normpath(self.root / path))}
            if any(self._is_ignored(way) for way in ways if way.is_relative_to(self.root)):
                raise Skip(IGNORED)
            found = target.stat()
            if not stat.S_ISREG(found.st_mode):
                raise Skip("the ref is not a file")
            check_size(found.st_size)
            return Text.decode(target.read_bytes(), path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Skip(f"the file cannot be read: {error.strerror}") from error

    def _is_ignored(self, path: Path) -> bool:
        in_git = ".git" in path.relative_to(self.root).as_posix().lower().split("/")
        return in_git or bool(self._ignored and self._ignored.cover(path))

    @cached_property
    def paths(self) -> list[str]:
        """The files that another may have moved to. Links are not among them."""
        paths: list[str] = []
        for parent, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
            files = (Path(parent, name) for name in names)
            paths += (f.relative_to(self.root).as_posix() for f in files if not f.is_symlink())
        return [path for path in paths if path.isprintable()]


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

    def from_the_root(self, written: str) -> str:
        """A file or folder as the wiki names it. One that is elsewhere stays as it is written."""
        path = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111 (as in `named`)
        is_here = os.path.lexists(self.folder / path) or path.startswith(("./", "../"))
        target = Path(os.path.realpath((self.folder if is_here else self.root) / path))
        return (
            target.relative_to(self.root).as_posix() if target.is_relative_to(self.root) else path
        )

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
        if self.checkout and any(self.checkout.ignores(way) for way in ways):
            raise Skip(IGNORED)
