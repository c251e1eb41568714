"""Turns changed files into one commit, a branch and a labelled pull request."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

from wikifact.domain.pages import PullRequest
from wikifact.errors import Conflict, Unavailable, WikiFactError
from wikifact.github.api import Api, Refused
from wikifact.github.branch import PLAIN, Branch

LABEL = "agent-edit"
_NAME_CHARS = 60
_NAMES_TRIED = 20
_ENTRIES_AT_ONCE = 500
_CHARS_AT_ONCE = 2_000_000
# GitHub closes the issue that follows one of these words.
_CLOSING = re.compile(
    r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::\s*|\s+)"
    r"(?=[\w./-]{0,140}#\d|GH-\d|https?://\S{1,200}/(?:issues|pull)/\d)"
)


def open_pull(
    api: Api, base: Branch, files: Mapping[str, str | None], slug: str, title: str, said: str
) -> PullRequest:
    """`files` has the text of each path in the folder, or None to delete it."""
    title, said = (_CLOSING.sub(r"\g<0>issue ", text) for text in (title, said))
    tree = base.tree
    for entries in _batches(base, files):
        tree = api.send("POST", "/git/trees", {"base_tree": tree, "tree": entries})["sha"]
    commit = {"message": f"{title}\n\n{said}\n", "tree": tree, "parents": [base.commit]}
    name = _new_branch(api, slug, api.send("POST", "/git/commits", commit)["sha"])
    # In a fence, a caller's words mention nobody and embed nothing.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", said))])
    asked = {"title": title, "head": name, "base": base.name, "body": f"{fence}\n{said}\n{fence}"}
    try:
        made = _opened(api, asked)
    except WikiFactError as error:
        raise _tidied(api, name, error) from None
    pull = PullRequest(number=made["number"], url=made["html_url"], branch=name)
    try:
        _label(api, pull.number)
    except WikiFactError as error:
        pull.notice = f"it is open, but lacks the label {LABEL}: {error}"
    return pull


def withdrawn(api: Api, pull: PullRequest, error: WikiFactError) -> WikiFactError:
    """The error to raise. Deleting its branch closes a pull request."""
    return _tidied(api, pull.branch, error)


def first_commit(api: Api, path: str, text: str) -> None:
    """An empty repository takes no git objects, and has no branch for a pull request to go to."""
    content = base64.b64encode(text.encode()).decode()
    body = {"message": "chore: start the wiki's folder", "content": content}
    api.send("PUT", f"/contents/{quote(path)}", body)


def _batches(base: Branch, files: Mapping[str, str | None]) -> Iterator[list[dict[str, Any]]]:
    entries: list[dict[str, Any]] = []
    chars = 0
    for path, text in files.items():
        if len(entries) == _ENTRIES_AT_ONCE or chars > _CHARS_AT_ONCE:
            yield entries
            entries, chars = [], 0
        what = {"sha": None} if text is None else {"content": text}
        entries.append({"path": f"{base.folder}/{path}", "mode": PLAIN, "type": "blob", **what})
        chars += len(text or "")
    yield entries


def _new_branch(api: Api, slug: str, commit: str) -> str:
    stem = "-".join(re.findall(r"[a-z0-9]+", slug.lower()))[:_NAME_CHARS].rstrip("-") or "page"
    now = datetime.now(UTC)
    for later in range(_NAMES_TRIED):
        name = f"{LABEL}/{stem}-{now + timedelta(seconds=later):%Y%m%d%H%M%S}"
        try:
            api.send("POST", "/git/refs", {"ref": f"refs/heads/{name}", "sha": commit})
        except Refused as refusal:
            if "already exists" not in str(refusal):
                raise
        except Unavailable as error:
            # It may have been made all the same, or the name may be another proposal's.
            raise _tidied(api, name, error, only_at=commit) from None
        else:
            return name
    raise Conflict(f"there are too many new branches for {stem}; try again in a minute")


def _opened(api: Api, asked: dict[str, str]) -> Any:
    try:
        return api.send("POST", "/pulls", asked)
    except Unavailable:
        # Only the answer may have been lost.
        owner = api.repository.partition("/")[0]
        if found := api.send("GET", f"/pulls?head={owner}:{asked['head']}"):
            return found[0]
        raise


def _tidied(api: Api, name: str, error: WikiFactError, only_at: str | None = None) -> WikiFactError:
    try:
        if not only_at or api.send("GET", f"/git/ref/heads/{name}")["object"]["sha"] == only_at:
            api.send("DELETE", f"/git/refs/heads/{name}")
    except WikiFactError as failure:
        if not (only_at and isinstance(failure, Refused) and failure.code == 404):
            # Never a TooBusy, which a client would send again without a word.
            return Unavailable(f"{error}. The branch {name} may be left behind; delete it")
    return error


def _label(api: Api, number: int) -> None:
    # GitHub does not promise to make a label that is missing.
    try:
        api.get(f"/labels/{LABEL}")
    except Refused:
        about = {"name": LABEL, "color": "1d76db", "description": "Proposed through WikiFact"}
        with suppress(Refused):
            api.send("POST", "/labels", about)
    api.send("POST", f"/issues/{number}/labels", {"labels": [LABEL]})
