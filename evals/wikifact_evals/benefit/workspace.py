"""A scratch copy of a repository. It lives in memory, so no path can lead out of it."""

import os
import posixpath
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from wikifact.errors import InvalidInput

FILE_BYTES = 256 * 1024
REPOSITORY_BYTES = 100 * 1024**2
RESULT_CHARS = 6_000
LINE_CHARS = 500


def read_repository(root: Path) -> dict[str, str]:
    """The text files by path. Links are left out: they may lead anywhere."""
    if not root.is_dir():
        raise InvalidInput(f"{root} is not a folder. Pass a repository's root as --repo.")
    root = root.resolve()
    files, size = {}, 0
    for path in _paths(root):
        if path.is_file() and path.resolve() == path and path.stat().st_size <= FILE_BYTES:
            with suppress(UnicodeDecodeError, PermissionError):
                files[path.relative_to(root).as_posix()] = text = path.read_text("utf-8")
                size += len(text)
        if size > REPOSITORY_BYTES:
            raise InvalidInput(f"{root} holds over 100 MB of text. Pass a part of it as --repo.")
    if not files:
        raise InvalidInput(f"{root} holds no text files. In a git checkout, add them first.")
    return files


def _paths(root: Path) -> Iterator[Path]:
    # Untracked and hidden files are where secrets are kept, and a model is about to read these.
    if (root / ".git").exists():
        listed = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True)
        if listed.returncode:
            raise InvalidInput(f"git cannot list {root}: {os.fsdecode(listed.stderr).strip()}")
        yield from (root / os.fsdecode(name) for name in listed.stdout.split(b"\0") if name)
        return
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


class Workspace:
    """Each method returns what the agent is shown, or raises InvalidInput."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.files = dict(sorted(files.items()))

    def list(self, folder: str) -> str:
        prefix = f"{_inside(folder)}/".removeprefix("./")
        paths = (path for path in self.files if path.startswith(prefix))
        return _bounded(paths, "list a subfolder") or "No files there."

    def grep(self, text: str) -> str:
        wanted = text.casefold()
        hits = (
            f"{path}:{number}: {line.strip()}"
            for path, content in self.files.items()
            for number, line in enumerate(content.splitlines(), 1)
            if wanted in line.casefold()
        )
        return _bounded(hits, "search for something rarer") or "No line holds that text."

    def read(self, path: str, from_line: int) -> str:
        lines = (f"{n}: {line}" for n, line in enumerate(self._text(path).splitlines(), 1))
        rest = islice(lines, min(max(from_line - 1, 0), FILE_BYTES), None)
        return _bounded(rest, "read on from a later line") or "No lines there."

    def write(self, path: str, content: str) -> str:
        self.files[_inside(path)] = content
        return "Written."

    def edit(self, path: str, old: str, new: str) -> str:
        text = self._text(path)
        if (times := text.count(old)) != 1:
            raise InvalidInput(f"The old text must occur once in {path}, but occurs {times} times.")
        return self.write(path, text.replace(old, new))

    def _text(self, path: str) -> str:
        if (text := self.files.get(_inside(path))) is None:
            raise InvalidInput(f"There is no file {path}.")
        return text


def _inside(path: str) -> str:
    normal = posixpath.normpath(path)
    if normal.split("/")[0] in ("", ".."):
        raise InvalidInput(f"{path} is outside the repository. Use a path from its root, or '.'.")
    return normal


def _bounded(lines: Iterator[str], advice: str) -> str:
    shown, size = [], 0
    for line in lines:
        if size > RESULT_CHARS:
            shown.append(f"(There is more; {advice}.)")
            break
        shown.append(line if len(line) <= LINE_CHARS else f"{line[:LINE_CHARS]}…")
        size += len(shown[-1]) + 1
    return "\n".join(shown)
