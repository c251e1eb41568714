"""Which files a path stands for, their text, and what each is known by."""

import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from wikifact.documents.statements import MARKDOWN, PLAIN, RST
from wikifact.domain import limits
from wikifact.domain.documents import ASCIIDOC
from wikifact.domain.evidence import SYNC_FOLDER
from wikifact.domain.fields import now
from wikifact.domain.pages import STATE_FILE
from wikifact.errors import InvalidInput
from wikifact.text.decoding import decode
from wikifact_cli.checkout.branches import Stamps
from wikifact_cli.checkout.files import IgnoreFiles
from wikifact_cli.checkout.git import Checkout

_LIST_FOR_A_TOOL = re.compile(r"(?:.*(?:requirements|constraints).*|CMakeLists|robots)\.txt")
_NOT_THE_PROJECTS = frozenset({".git", "node_modules", "site-packages", ".pytest_cache"})

Fields = dict[str, object]


def has_known_format(path: Path) -> bool:
    """AsciiDoc is known so that it is refused by name, not passed over."""
    name = path.name.lower()
    return name == "readme" or name.endswith(MARKDOWN + RST + PLAIN + ASCIIDOC)


def _is_document(path: Path) -> bool:
    return has_known_format(path) and not _LIST_FOR_A_TOOL.fullmatch(path.name)


def documents_in(folder: Path) -> list[Path]:
    """Links are left out: what one leads to is either listed anyway or outside the folder."""
    here = Checkout(folder)
    tracked = Checkout.around(folder) and not here.ignores(".")
    found = _known_to_git(folder) if tracked else _walk(folder, IgnoreFiles(folder))
    documents = {p for p in found if _is_document(p) and p.is_file() and p.resolve() == p}
    # Synced facts are the wiki's own output.
    documents = {path for path in documents if SYNC_FOLDER not in path.parts[-3:]}
    others = sorted(path for path in documents if not _is_exported_page(path))
    if documents and not others:
        raise InvalidInput(
            f"holds a wiki's pages ({STATE_FILE} marks it), and a page is never evidence;"
            " ingest the documents that the pages were written from"
        )
    return others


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
    text = decode(path.read_bytes())
    if "\x00" in text:
        raise InvalidInput("is binary: it holds a NUL byte; if it is text, remove that byte")
    if len(text) > limits.DOCUMENT_CHARS:
        raise too_large
    return text


class Origins:
    def __init__(self, default_branches: Collection[str]) -> None:
        self._around = cache(Checkout.around)
        self._repository = cache(lambda checkout: _Repository(checkout, default_branches))

    def in_git(self, path: Path) -> Fields | None:
        checkout = self._around(path.parent)
        return self._repository(checkout).describe(path) if checkout else None

    def deletion(self, checkout: Checkout, name: str) -> Fields | None:
        return self._repository(checkout).deletion(name)


class _Repository:
    def __init__(self, checkout: Checkout, defaults: Collection[str]) -> None:
        self._checkout, self._ask = checkout, checkout.ask
        self._stamps = Stamps(checkout, defaults)

    def describe(self, path: Path) -> Fields:
        name = path.relative_to(self._checkout.root.resolve()).as_posix()
        default, head = self._stamps.default, self._stamps.head
        fields: Fields = {"name": name, "repo": self._stamps.repo}
        blob = self._ask("hash-object", "--", name)
        is_committed = bool(blob) and blob == self._blob("HEAD", name)
        if blob and default and blob == self._blob(default.commit, name):
            return fields | self._last_change(name, default.commit) | {"checked": True}
        if self._checkout.ignores(f"./{name}"):
            # It is on no branch, and could never reach the default one.
            return fields
        stamp = self._stamps.unmerged(head) if head and is_committed else self._stamps.uncommitted()
        return fields | stamp

    def deletion(self, name: str) -> Fields | None:
        """None unless the default branch had the file and lost it. A colleague's may be new."""
        default = self._stamps.default
        if not default or self._blob(default.commit, name):
            return None
        return self._last_change(name, default.commit) or None

    def _blob(self, revision: str, name: str) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", f"{revision}:{name}")

    def _last_change(self, name: str, tip: str) -> Fields:
        # By first parents, a change dates from its merge, and so is newer than what it replaced.
        log = ("log", "-1", "--first-parent", "--no-show-signature", "--format=%H %ct")
        if not (found := self._ask("--literal-pathspecs", *log, tip, "--", name)):
            return {}
        commit, seconds = found.split()
        # A committer's clock can be ahead.
        changed = datetime.fromtimestamp(min(int(seconds), now().timestamp()), UTC)
        return {"commit": commit, "observed_at": changed}
