"""Reads and writes the index that is kept beside a folder's pages."""

from pathlib import Path

from pydantic import ValidationError

from wikifact.errors import InvalidInput
from wikifact.github import index
from wikifact.github.checking import Contents
from wikifact.pages.views import ShownFact
from wikifact_cli.pages.folder import read_folder, read_text, write_file

# A full deny-list takes 720 kB.
_LARGEST_BYTES = 2 * 1024**2


def read_contents(root: Path) -> Contents:
    folder = read_folder(root)
    contents = Contents(unread=folder.skipped)
    for slug, file in folder.files.items():
        contents.pages[slug] = (file.path.relative_to(folder.root).as_posix(), file.source)
    if (path := folder.root / index.RULES).exists() or path.is_symlink():
        try:
            contents.rules = index.RulesFile.model_validate_json(_text(path)).rules()
        except (OSError, ValueError) as error:
            # Going on would check by no rules at all.
            raise InvalidInput(f"{root / index.RULES}: {_why(error)}") from None
    for path in sorted((folder.root / index.FACTS).glob("*.json")):
        name = f"{index.FACTS}/{path.name}"
        try:
            fact = ShownFact.model_validate_json(_text(path), extra="forbid")
            if fact.id != index.fact_at(name):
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
        if name == index.RULES or index.fact_at(name):
            write_file(root, name, text)
    for path in (root / index.FACTS).glob("*.json"):
        name = f"{index.FACTS}/{path.name}"
        if index.fact_at(name) and name not in files and path.resolve() == path:
            path.unlink()


def _text(path: Path) -> str:
    if path.resolve() != path or not path.is_file():
        raise ValueError("it is a link, or not a plain file")
    if path.stat().st_size > _LARGEST_BYTES:
        raise ValueError(f"it is over the limit of {_LARGEST_BYTES:,} bytes")
    return read_text(path.read_bytes())


def _why(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return f"it is damaged: {error.errors()[0]['msg']}"
    return str(getattr(error, "strerror", error))
