"""Compares search hits with the caller's own files, uncommitted edits included.

The prompt hook waits for this. So it starts no process and needs only the standard library, until
a comparison of bytes leaves the matter open. Hits are JSON, and their refs are untrusted.
"""

import os
import re
import stat
import string
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wikifact.domain.repos import repo_name, same_repo
from wikifact_cli.checkout import MAX_BYTES, Skip
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.identity import Repository, repository_of

if TYPE_CHECKING:
    from wikifact.domain.inputs import Search
    from wikifact.domain.views import SearchResult

Hit = dict[str, Any]
Quote = dict[str, Any]

_LINES = re.compile(r"(?::|#L)(\d{1,9})(?:-L?\d+|:\d+)?$")
# What a formatter may add or remove: also a number's zeros, and the prefix of a string.
_LAYOUT = f"{string.punctuation}{string.whitespace}0bfru".encode()
# An omission, a mask, a fence or a line number: the file need not have all of such a quote's words.
_NOT_VERBATIM = re.compile(r"\.\.\.|[…⋮]|\[[A-Za-z]+\]|^```|^\s*(?:\S+[:-])?L?\d", re.MULTILINE)


def search_from(
    folder: Path, search: "Callable[[str, Search], SearchResult]", wiki: str, asked: "Search"
) -> "SearchResult":
    found = search(wiki, asked.model_copy(update={"quotes": True})).without_padding()
    given = found.model_dump()
    return found.model_validate(given | {"hits": served(given, folder, asked.limit), "waiting": []})


def served(found: dict[str, Any], folder: Path, limit: int) -> list[Hit]:
    """A search's hits, each with its `working_tree`, and the waiting facts that hold here."""
    tree = _WorkingTree(folder)
    hits = [
        hit | {"working_tree": "differs"} if tree.differs(hit) else hit for hit in found["hits"]
    ]
    said = {hit["text"] for hit in hits if not hit.get("working_tree")}
    for hit in found.get("waiting", ()):
        if hit["text"] not in said and tree.holds(hit):
            said.add(hit["text"])
            hits.append(hit | {"working_tree": "stands" if hit["quotes"] else None})
    if len(hits) > len(found["hits"]):
        hits.sort(key=lambda hit: -hit["score"])
    return [hit | {"quotes": []} for hit in hits[:limit]]


def place_of(quote: Quote) -> tuple[str, int | None]:
    """Its file, and its first line if the ref has one."""
    cited = _LINES.search(quote["ref"])
    return _LINES.sub("", quote["ref"]).replace("\\", "/"), int(cited[1]) if cited else None


class _WorkingTree:
    def __init__(self, folder: Path) -> None:
        folder = Path(os.path.realpath(folder))
        tops = (top for top in (folder, *folder.parents) if os.path.lexists(top / ".git"))
        self._top = next(tops, None)
        self._root = self._top or folder
        self._read = cache(self._read_file)

    def differs(self, hit: Hit) -> bool:
        for quote in hit.get("quotes", ()):
            with suppress(Skip):
                path, content = self._file_of(quote)
                # A file that no look has found here may be anywhere, as in a dependency.
                is_lost = content is None and quote["checked"] and quote["repo"]
                is_edited = content is not None and not _stands(quote, path, content)
                if (is_lost or is_edited) and self._is_ours(quote):
                    return True
        return False

    def holds(self, waiting: Hit) -> bool:
        """A command's output has no quote to look for, so it goes by the branch's name."""
        if not waiting["quotes"]:
            return self._branch is not None and waiting["branch"] == self._branch
        with suppress(Skip):
            files = ((quote, *self._file_of(quote)) for quote in waiting["quotes"])
            return all(text and _stands(quote, path, text) for quote, path, text in files)
        return False

    def _is_ours(self, quote: Quote) -> bool:
        if not quote["repo"]:
            return True
        if self._top is None:
            return same_repo(quote["repo"], repo_name(str(self._root)))
        return self._repository.is_named(quote["repo"])

    @cached_property
    def _repository(self) -> Repository:
        return repository_of(Checkout(self._root))

    @cached_property
    def _branch(self) -> str | None:
        with suppress(OSError, ValueError):
            git = self._root / ".git"
            if git.is_file():
                git = self._root / git.read_text().removeprefix("gitdir:").strip()
            return (git / "HEAD").read_text().strip().removeprefix("ref: refs/heads/")
        return None

    def _file_of(self, quote: Quote) -> tuple[str, bytes | None]:
        path, _ = place_of(quote)
        return path, self._read(path)

    def _read_file(self, path: str) -> bytes | None:
        """None if it is not there. Raises Skip for one that must not or cannot be read."""
        # Some agent programs start their servers in the home folder, or at the top.
        if not self._top and Path.home().resolve().is_relative_to(self._root):
            raise Skip
        try:
            target = Path(os.path.realpath(self._root / path))
            if ".git" in map(str.lower, target.relative_to(self._root).parts):
                raise Skip
            found = target.stat()
            if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_BYTES:
                raise Skip
            return target.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError) as error:
            raise Skip from error


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n") if "\r" in text else text)


def _stands(quote: Quote, path: str, data: bytes) -> bool:
    words, content = _normal(quote["text"]).strip(), _normal(data.decode("utf-8-sig", "replace"))
    if _is_there_verbatim(quote, words, content):
        return True
    # No formatter changes the other letters. A NUL may be of UTF-16, which the matcher reads.
    is_comparable = "\0" not in content and not _NOT_VERBATIM.search(words)
    if is_comparable and _letters(words) not in _letters(content):
        return False
    return _is_matched(quote, path, data)


def _letters(text: str) -> bytes:
    return text.encode(errors="replace").lower().translate(None, _LAYOUT)


def _is_there_verbatim(quote: Quote, words: str, content: str) -> bool:
    """As whole lines, under the header that it had. A twin elsewhere in the file is not it."""
    header = (quote["context"] or "").rpartition("\n")[2].strip()
    cited = _LINES.search(quote["ref"])
    start = content.find(words)
    while start >= 0:
        line_start, end = content.rfind("\n", 0, start) + 1, start + len(words)
        indent, line_end = content[line_start:start], content.find("\n", end)
        if quote["kind"] == "document":
            if not content[end : end + 1].isalnum():
                return True
        elif not (indent + content[end : line_end if line_end >= 0 else None]).strip():
            if header:
                if _is_under(header, content[:line_start], len(indent)):
                    return True
            elif not (indent and quote["symbol"]) or (
                cited and int(cited[1]) == content.count("\n", 0, start) + 1
            ):
                return True
        start = content.find(words, start + 1)
    return False


def _is_under(header: str, above: str, indent: int) -> bool:
    """Whether no other section or block opens between the header and the quote."""
    if (start := above.rfind(header)) < 0:
        return False
    own, *between = above[above.rfind("\n", 0, start) + 1 :].split("\n")
    depth = len(own) - len(own.lstrip())
    if own.strip() != header:
        return False
    if header.startswith(("[", "#")):
        return not any(line.startswith(header[0]) for line in between)
    inside = (not line[: depth + 1].strip() or line[depth] in ")]" for line in between)
    return indent > depth and all(inside)


def _is_matched(quote: Quote, path: str, data: bytes) -> bool:
    from wikifact_cli.checkout.moves import is_under
    from wikifact_cli.checkout.quotes import Pattern
    from wikifact_cli.checkout.text import Text

    pattern, text = Pattern(quote["text"]), Text.decode(data, path)
    harmless = (None, "opening", "comment") if pattern.is_prose else (None, "opening")
    matches = [match for match in pattern.find(text) if match.flaw in harmless]
    # A file that is being edited may not parse, and then has no symbols.
    if not (matches and quote["symbol"] and text.outline.places(quote["symbol"])):
        return bool(matches)
    return any(is_under(quote["symbol"], text, match) for match in matches)
