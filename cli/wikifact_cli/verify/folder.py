"""A plain folder, read as it is."""

import os
import stat
from functools import cached_property
from pathlib import Path

from wikifact_cli.verify.refs import OUTSIDE
from wikifact_cli.verify.text import Skip, Text, check_size

IGNORED = "git ignores the file"
_NOT_SEARCHED = {".git", ".hg", ".svn", ".venv", "venv", "node_modules", "__pycache__"}


class Folder:
    """With `plain`, its .gitignore files are obeyed, since there is no git to ask."""

    def __init__(self, root: Path, plain: bool = True) -> None:
        self.root = root.resolve()
        self._ignored = None
        if plain:
            # A hook in a checkout does not pay for this import.
            from wikifact_cli.checkout.ignoring import IgnoreFiles

            self._ignored = IgnoreFiles(self.root)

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
