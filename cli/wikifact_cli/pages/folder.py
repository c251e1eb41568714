"""A folder of pages. No link is followed, so nothing outside it is read or written."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from wikifact.domain.text import storable
from wikifact.errors import InvalidInput
from wikifact.pages.inputs import PAGE_CHARS
from wikifact.pages.names import blob_sha, checked_slug

STATE_FILE = ".wikifact-pages.json"
_LARGEST_BYTES = 5 * PAGE_CHARS
_TOO_LARGE = f"it is over the limit of {PAGE_CHARS:,} characters"


class State(BaseModel):
    """By wiki and slug, the shas of the file and of the page when they last agreed.

    The two differ if the wiki masked a secret.
    """

    wikis: dict[str, dict[str, tuple[str, str]]] = {}


@dataclass(frozen=True)
class File:
    path: Path
    source: str
    sha: str


@dataclass
class Folder:
    root: Path
    files: dict[str, File] = field(default_factory=dict)
    # Markdown files that cannot be pages, by path, each with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    # Empty files, which Obsidian makes on a click. They are no pages yet, and no fault.
    empty: dict[str, Path] = field(default_factory=dict)

    def write(self, slug: str, source: str) -> None:
        known = self.files[slug].path if slug in self.files else self.empty.get(slug)
        path = known or self.root / f"{checked_slug(slug)}.md"
        if path.resolve() != path:
            raise OSError(0, "its path goes through a link")
        if not known and path.exists():
            raise OSError(0, "another file is in its place")
        _replace(path, source)

    def state(self) -> State:
        path = self.root / STATE_FILE
        if path.is_symlink() or not path.is_file():
            return State()
        try:
            return State.model_validate_json(read_text(path.read_bytes()))
        except (OSError, ValueError, ValidationError):
            raise InvalidInput(
                f"{path} is damaged; delete it, and files that differ from their pages will show"
                " as conflicts"
            ) from None

    def remember(self, state: State) -> None:
        try:
            _replace(self.root / STATE_FILE, state.model_dump_json(indent=1) + "\n")
        except OSError as error:
            raise InvalidInput(
                f"cannot write {STATE_FILE} in {self.root}: {error.strerror}"
            ) from None


def read_folder(root: Path) -> Folder:
    """Every .md file, but for hidden ones such as those under .obsidian and .git."""
    if not root.is_dir():
        raise InvalidInput(f"{root} is not a folder")
    folder = Folder(root.resolve())

    def unreadable(error: OSError) -> None:
        raise InvalidInput(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder.root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(".md") and not name.startswith("."):
                path = Path(parent, name)
                relative = path.relative_to(folder.root).as_posix()
                try:
                    _read_file(folder, path, relative)
                except (OSError, ValueError) as error:
                    folder.skipped[relative] = str(getattr(error, "strerror", error))
    return folder


def _read_file(folder: Folder, path: Path, relative: str) -> None:
    if path.is_symlink() or not path.is_file():
        raise ValueError("it is a link, or not a plain file")
    try:
        slug = checked_slug(relative)
    except ValueError as error:
        raise ValueError(f"its name {error}") from None
    if slug in folder.files:
        raise ValueError("another file has the same slug")
    if (
        path.stat().st_size > _LARGEST_BYTES
        or len(source := read_text(path.read_bytes())) > PAGE_CHARS
    ):
        raise ValueError(_TOO_LARGE)
    if source.strip():
        folder.files[slug] = File(path, source, blob_sha(source))
    else:
        folder.empty[slug] = path


def read_text(data: bytes) -> str:
    try:
        return storable(data.decode())
    except ValueError:
        raise ValueError("it is not UTF-8 text, or holds a NUL byte; save it as UTF-8") from None


def write_file(root: Path, name: str, text: str) -> None:
    """`root` has been resolved."""
    path = root / name
    try:
        if path.resolve() != path:
            raise OSError(0, "its path goes through a link")
        _replace(path, text)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, text: str) -> None:
    """Whole or not at all, and never through a link at that path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".wikifact-") as scratch:
        draft = Path(scratch, "new")
        draft.write_bytes(text.encode())
        draft.replace(path)
