"""Exchanges facts with `.wikifact/`: takes in what the default branch did there, and then writes.

Only commits are taken in, and only the working tree is written. Nothing is staged or committed.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.ids import parse_id
from wikifact.domain.sync import (
    DELETED,
    Committed,
    Sync,
    SyncedFile,
    SyncState,
    Written,
    parse_stored,
)
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput, WikiFactError
from wikifact_cli.checkout.branches import NO_DEFAULT, default_branch, head
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.identity import repository_of
from wikifact_cli.sync.incoming import BEHIND, FACTS, Branch, naming_the_file, path_of, with_looks
from wikifact_cli.sync.outgoing import Plan, WorkingTree, text_of
from wikifact_cli.sync.report import Report
from wikifact_cli.verify.history import Tree

F = TypeVar("F", Committed, Written)


def sync(client: Client, wiki: str, folder: Path, share: Collection[str] = ()) -> Report:
    if (checkout := Checkout.around(folder)) is None:
        raise InvalidInput(f"{folder} is in no git checkout, and sync shares facts through git")
    shared = {parse_id(fact_id) for fact_id in share}
    for fact_id in shared:
        client.fact(wiki, fact_id)
    if (tip := default_branch(checkout, client.settings.default_branches)) is None:
        raise InvalidInput(NO_DEFAULT if head(checkout) else f"{checkout.root} has no commit yet")
    tree = Tree(checkout, "", client.settings.default_branches, tip)
    with closing(tree.objects), naming_the_file():
        report = Report(branch=tree.name, commit=tree.commit)
        working = WorkingTree(tree, report)
        repository, state = repository_of(checkout), client.sync_state(wiki)
        # The repository may have had another of its names when it was first synced.
        repos = sorted({row.repo for row in state.files})
        repo = next(filter(repository.is_named, repos), repository.repo)
        wire = _Wire(client, wiki, repo, tree, report)
        branch = Branch(tree, _rows(state, repo), report)
        if branch.is_behind:
            report.left[FACTS] = BEHIND
        elif committed := with_looks(branch.news(), tree, repository):
            wire.send("committed", committed)
            before, state = state, client.sync_state(wiki)
            _count(before, state, branch.rows, report)
            branch.rows = _rows(state, repo)
        plan = Plan(state, branch, working, repository, shared, report)
        due = plan.due()
        # The wiki learns of a file first, or it could not tell that file from a person's.
        news = [file for file in due if _is_unrecorded(file, branch)]
        refused = wire.send("written", news)
        working.write([file for file in due if file.name not in refused], branch)
    return report


def _rows(state: SyncState, repo: str) -> dict[str, SyncedFile]:
    return {row.name: row for row in state.files if row.repo == repo}


def _is_unrecorded(file: Written, branch: "Branch") -> bool:
    row = branch.rows.get(file.name)
    return row is None or text_of(file) != (
        row.written[-1] if row.written else row.taken or DELETED
    )


@dataclass(frozen=True)
class _Wire:
    client: Client
    wiki: str
    repo: str
    tree: Tree
    report: Report

    def send(self, what: str, files: Sequence[F]) -> set[str]:
        """Return the names of those that the wiki refused."""
        at = {"repo": self.repo, "commit": self.tree.commit, "committed_at": self.tree.committed_at}
        refused: dict[str, str] = {}
        for batch in _batches(files):
            done = self.client.sync(self.wiki, build(Sync, at | {what: batch}), math.inf)
            refused |= done.refused
            if (request := done.request) and request.status == "failed":
                raise WikiFactError(
                    f"the wiki could not apply the files ({request.reason});"
                    f" see `wikifact show {request.id}`, then sync again"
                )
            if request and request.fact_ids:
                self.report.requests.append(request.id)
        self.report.problems += (f"{path_of(name)}: {why}" for name, why in refused.items())
        return set(refused)


def _batches(files: Iterable[F]) -> Iterator[list[F]]:
    batch: list[F] = []
    size = 0
    for file in files:
        if len(batch) == limits.SYNC_BATCH or size > limits.BULK_BODY_BYTES // 4:
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += len(file.model_dump_json().encode())
    if batch:
        yield batch


def _count(
    before: SyncState, after: SyncState, rows: dict[str, SyncedFile], report: Report
) -> None:
    was = {fact.id: fact for fact in before.facts}
    known = {row.fact_id: row for row in rows.values()}
    synced = {row.fact_id for row in after.files}
    for fact in (fact for fact in after.facts if fact.id in synced):
        old = was.get(fact.id)
        if fact.status == "retired":
            report.retracted += bool(old and old.status != "retired")
        elif old is None or old.status == "retired":
            report.added += 1
        elif old.text != fact.text:
            report.corrected += 1
            base = parse_stored(known[fact.id].taken) if fact.id in known else None
            if base and base.claim != old.text:
                report.overruled[fact.id] = old.text
        if fact.status == "doubted" and not (
            old and (old.status, old.text) == ("doubted", fact.text)
        ):
            report.doubted[fact.id] = fact.reason or ""
