"""Adds the repository, branch and commit to the evidence and documents that an agent sends."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from wikifact.domain import limits
from wikifact.domain.repos import same_repo
from wikifact_cli.checkout import Checkout
from wikifact_cli.hooks.events import Event, Reply

_FROM_THE_CHECKOUT = ("file", "command", "document")
# The server takes any other name for an unmerged branch.
USUAL_DEFAULTS = ("main", "master", "trunk")

Stamp = dict[str, str]
Stamper = Callable[[dict[str, Any], object], dict[str, Any]]


def on_sending(event: Event) -> Reply:
    given = event.fields["tool_input"]
    stamped = _stamper(event.cwd)
    if event.text("tool_name").endswith("ingest"):
        updated = stamped(given, given.get("name"))
    else:
        pieces = _pieces(given.get("evidence"))
        evidence = [_stamped_piece(piece, stamped) for piece in pieces]
        updated = given if evidence == pieces else {**given, "evidence": evidence}
    if updated == given:
        return {}
    if event.codex:
        # Codex takes a changed input only with this word, which is not known to waive approval.
        return event.reply(updatedInput=updated, permissionDecision="allow")
    # To Claude Code, "allow" would waive the user's permission prompt.
    return event.reply(updatedInput=updated)


def _pieces(evidence: object) -> list[object]:
    """A list, one bare piece, or either as JSON. Anything else is the gateway's to refuse."""
    if isinstance(evidence, str):
        try:
            evidence = json.loads(evidence)
        except (ValueError, RecursionError):
            return []
    return evidence if isinstance(evidence, list) else [evidence]


def _stamped_piece(piece: object, stamped: Stamper) -> object:
    if not isinstance(piece, dict):
        return piece
    kind = str(piece.get("kind")).strip().lower()
    if kind not in _FROM_THE_CHECKOUT:
        return piece
    return stamped(piece, None if kind == "command" else piece.get("ref"))


def _stamper(cwd: Path) -> Stamper:
    around, stamp_of = cache(Checkout.around), cache(_stamp)

    def stamped(given: dict[str, Any], ref: object) -> dict[str, Any]:
        place = ref.strip() if isinstance(ref, str) else ""
        if "://" in place or "\0" in place:
            return given
        # Such a path may lead into another checkout, or into none.
        elsewhere = place.startswith(("/", "../", "~/"))
        checkout = around((cwd / Path(place).expanduser()).parent if elsewhere else cwd)
        return _filled(given, stamp_of(checkout)) if checkout else given

    return stamped


def _filled(given: dict[str, Any], stamp: Stamp) -> dict[str, Any]:
    """What the agent gave is kept, and is not mixed with a stamp that disagrees."""
    if given.get("repo") and not same_repo(str(given["repo"]), stamp["repo"]):
        return given
    if given.get("branch") and given["branch"] != stamp.get("branch"):
        stamp = {"repo": stamp["repo"]}
    return given | {field: value for field, value in stamp.items() if not given.get(field)}


def _stamp(checkout: Checkout) -> Stamp:
    commit = checkout.ask("rev-parse", "--verify", "--quiet", "HEAD")
    stamp = {"repo": checkout.repo(), "branch": commit and _branch(checkout), "commit": commit}
    return {
        field: value.encode(errors="replace").decode()[: limits.LABEL_CHARS]
        for field, value in stamp.items()
        if value
    }


def _branch(checkout: Checkout) -> str | None:
    """None for merged work that the server would not know by its branch's name."""
    head = checkout.ask("symbolic-ref", "--quiet", "HEAD")
    branch = head and head.removeprefix("refs/heads/")
    if branch in USUAL_DEFAULTS:
        return branch
    default = _default_branch(checkout)
    if default is None or branch == default.removeprefix("origin/"):
        return None
    if branch:
        return branch
    ahead = checkout.ask("rev-list", "--max-count=1", "HEAD", f"^{default}", "--")
    return ahead and f"detached-{ahead[:12]}"


def _default_branch(checkout: Checkout) -> str | None:
    """None if nothing shows which it is: no branch can then be called unmerged."""
    if remote := checkout.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("refs/remotes/")
    names = [*USUAL_DEFAULTS, "develop", checkout.ask("config", "--get", "init.defaultBranch")]
    known = branch_names(checkout)
    candidates = (f"{prefix}{name}" for name in names if name for prefix in ("origin/", ""))
    return next((candidate for candidate in candidates if candidate in known), None)


def branch_names(checkout: Checkout) -> set[str]:
    """Local ones as `main`, and remote ones as `origin/main`."""
    shape = "--format=%(refname:lstrip=2)"
    return set((checkout.ask("for-each-ref", shape, "refs/heads", "refs/remotes") or "").split())
