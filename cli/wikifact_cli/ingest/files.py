"""Which files a path stands for, and their text."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from wikifact.documents.reading import MARKDOWN, PLAIN, RST
from wikifact.domain import limits
from wikifact.errors import InvalidInput
from wikifact_cli.checkout import Checkout
from wikifact_cli.checkout.ignoring import IgnoreFiles
from wikifact_cli.pages.folder import STATE_FILE

_LIST_FOR_A_TOOL = re.compile(r"(?:.*(?:requirements|constraints).*|CMakeLists|robots)\.txt")
_NOT_THE_PROJECTS = frozenset({".git", "node_modules", "site-packages", ".pytest_cache"})


def has_known_format(path: Path) -> bool:
    return path.name.lower() == "readme" or path.name.lower().endswith(MARKDOWN + RST + PLAIN)


def _is_document(path: Path) -> bool:
    return has_known_format(path) and not _LIST_FOR_A_TOOL.fullmatch(path.name)


def documents_in(folder: Path) -> list[Path]:
    """Links are left out: what one leads to is either listed anyway or outside the folder."""
    here = Checkout(folder)
    tracked = Checkout.around(folder) and not here.ask("check-ignore", ".")
    found = _known_to_git(folder) if tracked else _walk(folder, IgnoreFiles(folder))
    documents = {p for p in found if _is_document(p) and p.is_file() and p.resolve() == p}
    return sorted(path for path in documents if not _is_exported_page(path))


def _is_exported_page(path: Path) -> bool:
    """A page's prose is never evidence."""
    return any((folder / STATE_FILE).exists() for folder in path.parents)


def _known_to_git(folder: Path) -> Iterator[Path]:
    listed = Checkout(folder).ask("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return (folder / name for name in (listed or "").split("\0") if name)


def _walk(folder: Path, ignored: IgnoreFiles) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.is_symlink() or path.name in _NOT_THE_PROJECTS or ignored.cover(path):
            continue
        if not path.is_dir():
            yield path
        elif (path / ".git").exists() and Checkout.around(path):
            yield from _known_to_git(path)
        else:
            yield from _walk(path, ignored)


def read(path: Path) -> str:
    too_large = InvalidInput(
        f"is over the limit of {limits.DOCUMENT_CHARS:,} characters; split it into several files"
    )
    if path.stat().st_size > 4 * limits.DOCUMENT_CHARS:
        raise too_large
    data = path.read_bytes()
    # No encoding is guessed: on short files a guess garbles even valid UTF-8.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"is binary or not UTF-8 (at byte {error.start + 1:,}); save it as UTF-8 text"
        ) from None
    if "\x00" in text:
        raise InvalidInput("is binary: it holds a NUL byte; if it is text, remove that byte")
    if len(text) > limits.DOCUMENT_CHARS:
        raise too_large
    return text
