"""Reads the folder of pages on a repository's default branch."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from wikifact.domain.fields import storable
from wikifact.domain.pages import PAGE_CHARS
from wikifact.domain.slugs import checked_slug, is_note
from wikifact.errors import Conflict
from wikifact.github.api import Api, Refused

PLAIN = "100644"
_EXECUTABLE = "100755"
_LARGEST_BYTES = 5 * PAGE_CHARS


@dataclass(frozen=True)
class File:
    # Within the folder.
    path: str
    sha: str
    mode: str
    size: int


@dataclass
class Branch:
    name: str
    folder: str
    public: bool
    # Both are None while the repository is empty.
    commit: str | None = None
    tree: str | None = None
    files: dict[str, File] = field(default_factory=dict)
    # By slug.
    pages: dict[str, File] = field(default_factory=dict)
    # Markdown files that cannot be pages, by path, each with the reason.
    unfit: dict[str, str] = field(default_factory=dict)

    def path_of(self, slug: str) -> str:
        return self.pages[slug].path if slug in self.pages else f"{slug}.md"


def read_branch(api: Api, folder: str) -> Branch:
    """While nothing has changed, this costs two conditional requests."""
    about = api.get("")
    branch = Branch(about["default_branch"], folder, not about["private"])
    try:
        branch.commit = api.get(f"/git/ref/heads/{quote(branch.name)}")["object"]["sha"]
    except Refused as refusal:
        if refusal.code == 409 and "is empty" in str(refusal):
            return branch
        raise
    branch.tree = tree = api.get(f"/git/commits/{branch.commit}", immutable=True)["tree"]["sha"]
    for name in folder.split("/"):
        entry = next((e for e in _entries(api, tree) if e["path"] == name), None)
        if entry is None:
            return branch
        if entry["type"] != "tree":
            raise Conflict(f"{folder} is not a folder in {api.repository}")
        tree = entry["sha"]
    branch.files = {file.path: file for file in _files(api, tree, "")}
    for file in branch.files.values():
        _sort(branch, file)
    return branch


def read_page(api: Api, file: File) -> str:
    """Raises ValueError, with the reason, for a file that can be no page."""
    too_large = ValueError(f"it is over the limit of {PAGE_CHARS:,} characters")
    if file.mode not in (PLAIN, _EXECUTABLE):
        raise ValueError("it is a link, or not a plain file")
    if file.size > _LARGEST_BYTES:
        raise too_large
    data = base64.b64decode(api.send("GET", f"/git/blobs/{file.sha}")["content"])
    try:
        source = storable(data.decode())
    except ValueError:
        raise ValueError("it is not UTF-8 text, or holds a NUL byte; save it as UTF-8") from None
    if len(source) > PAGE_CHARS:
        raise too_large
    return source


def _sort(branch: Branch, file: File) -> None:
    path = file.path
    if not path.lower().endswith(".md") or "/." in f"/{path}" or is_note(path):
        return
    try:
        slug = checked_slug(path)
    except ValueError as error:
        branch.unfit[path] = f"its name {error}"
    else:
        if branch.pages.setdefault(slug, file) is not file:
            branch.unfit[path] = "another file has the same slug"


def _entries(api: Api, tree: str) -> Any:
    listing = api.get(f"/git/trees/{tree}", immutable=True)
    if listing["truncated"]:
        # A file that is left off would be taken for a deleted page.
        raise Conflict(f"a folder of {api.repository} has more files than GitHub lists")
    return listing["tree"]


def _files(api: Api, tree: str, prefix: str) -> Iterator[File]:
    listing = api.get(f"/git/trees/{tree}?recursive=1", immutable=True)
    for entry in _entries(api, tree) if listing["truncated"] else listing["tree"]:
        path = prefix + entry["path"]
        if entry["type"] != "tree":
            yield File(path, entry["sha"], entry["mode"], entry.get("size", 0))
        elif listing["truncated"]:
            yield from _files(api, entry["sha"], f"{path}/")
