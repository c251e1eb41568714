"""A folder of pages. No link is followed, so nothing outside it is read or written."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from wikifact.domain.fields import storable
from wikifact.domain.pages import PAGE_CHARS, ShownFact
from wikifact.domain.slugs import blob_sha, checked_slug
from wikifact.errors import InvalidInput
from wikifact.github import check
from wikifact.github.check import Contents

STATE_FILE = ".wikifact-pages.json"
_LARGEST_BYTES = 5 * PAGE_CHARS
_TOO_LARGE = f"it is over the limit of {PAGE_CHARS:,} characters"

# A full deny-list takes 720 kB.
_LARGEST_INDEX_BYTES = 2 * 1024**2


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


def read_contents(root: Path) -> Contents:
    folder = read_folder(root)
    contents = Contents(unread=folder.skipped)
    for slug, file in folder.files.items():
        contents.pages[slug] = (file.path.relative_to(folder.root).as_posix(), file.source)
    if (path := folder.root / check.RULES).exists() or path.is_symlink():
        try:
            contents.rules = check.RulesFile.model_validate_json(_text(path)).rules()
        except (OSError, ValueError) as error:
            # Going on would check by no rules at all.
            raise InvalidInput(f"{root / check.RULES}: {_why(error)}") from None
    for path in sorted((folder.root / check.FACTS).glob("*.json")):
        name = f"{check.FACTS}/{path.name}"
        try:
            fact = ShownFact.model_validate_json(_text(path), extra="forbid")
            if fact.id != check.fact_at(name):
                raise ValueError("its name is not its fact's id")
        except (OSError, ValueError) as error:
            contents.unread[name] = _why(error)
        else:
            contents.facts[fact.id] = fact
            contents.entries[name] = f"{fact.text or ''}\n{fact.replaced_by or ''}"
    return contents


def write_index(root: Path, files: dict[str, str]) -> None:
    root = root.resolve()
    for name, text in files.items():
        if name == check.RULES or check.fact_at(name):
            write_file(root, name, text)
    for path in (root / check.FACTS).glob("*.json"):
        name = f"{check.FACTS}/{path.name}"
        if check.fact_at(name) and name not in files and path.resolve() == path:
            path.unlink()


def _text(path: Path) -> str:
    if path.resolve() != path or not path.is_file():
        raise ValueError("it is a link, or not a plain file")
    if path.stat().st_size > _LARGEST_INDEX_BYTES:
        raise ValueError(f"it is over the limit of {_LARGEST_INDEX_BYTES:,} bytes")
    return read_text(path.read_bytes())


def _why(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return f"it is damaged: {error.errors()[0]['msg']}"
    return str(getattr(error, "strerror", error))
