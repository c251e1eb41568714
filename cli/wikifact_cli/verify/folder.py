"""A plain folder, read as it is."""

import os
import stat
from functools import cached_property
from pathlib import Path

from wikifact_cli.verify.refs import OUTSIDE
from wikifact_cli.verify.text import Skip, Text, check_size

_NOT_SEARCHED = {".git", ".hg", ".svn", ".venv", "venv", "node_modules", "__pycache__"}


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def read(self, path: str) -> Text | None:
        try:
            target = Path(os.path.realpath(self.root / path))
            if not target.is_relative_to(self.root):
                raise Skip(OUTSIDE)
            found = target.stat()
            if not stat.S_ISREG(found.st_mode):
                raise Skip("the ref is not a file")
            check_size(found.st_size)
            return Text.decode(target.read_bytes(), path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Skip(f"the file cannot be read: {error.strerror}") from error

    @cached_property
    def paths(self) -> list[str]:
        """The files that another may have moved to. Links are not among them."""
        paths: list[str] = []
        for parent, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
            files = (Path(parent, name) for name in names)
            paths += (f.relative_to(self.root).as_posix() for f in files if not f.is_symlink())
        return [path for path in paths if path.isprintable()]
