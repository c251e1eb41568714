"""Reads the documents, files them all, waits until each is judged, and reports on them."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel, computed_field
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from wikifact.client import Client
from wikifact.documents.sentences import PLAIN_FOLDER
from wikifact.documents.statements import read
from wikifact.domain import limits
from wikifact.domain.documents import (
    Document,
    Skipped,
    Statement,
    describe_skipped,
    lines_of,
    without_passages,
)
from wikifact.domain.ids import wiki_name
from wikifact.domain.masks import MASK, hides_a_value
from wikifact.domain.repos import repo_name
from wikifact.domain.validation import build
from wikifact.domain.views import RequestView
from wikifact.errors import InvalidInput, NotFound
from wikifact.safety.secrets import mask
from wikifact.settings import Settings
from wikifact.text.markers import inert
from wikifact.text.plurals import counted
from wikifact_cli.checkout.branches import UNCOMMITTED
from wikifact_cli.checkout.files import Files
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.ingest import files
from wikifact_cli.ingest.files import Fields, Origins
from wikifact_cli.submission import Recheck

_QUIET = ("created", "confirmed")
_LINES_NAMED = 10

POLL_SECONDS = 1
# Between the lines of progress in a log.
LOG_SECONDS = 5


class Entry(BaseModel):
    name: str
    repo: str | None
    # A dry run has the statements, and a real one the request.
    statements: list[Statement] | None = None
    request: RequestView | None = None
    # None if a model read it.
    skipped: list[Skipped] | None = None
    # The lines on which a secret was masked.
    masked_lines: list[int] = []
    deleted: bool = False


class Report(BaseModel):
    documents: list[Entry] = []
    problems: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcomes(self) -> dict[str, int]:
        parts = (part for entry in self.documents if entry.request for part in entry.request.parts)
        return dict(Counter(part.outcome or part.status for part in parts).most_common())


def as_text(report: Report) -> str:
    lines = []
    for entry in report.documents:
        lines += _outcome_lines(entry, entry.request) if entry.request else _preview_lines(entry)
    was_sent = any(entry.request for entry in report.documents)
    if skipped := [one for entry in report.documents for one in entry.skipped or ()]:
        hint = " (`wikifact ingest --dry-run` lists them)" * was_sent
        lines.append(f"{counted(len(skipped), 'passage')} {describe_skipped(skipped)}{hint}")
    if was_sent:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in report.outcomes.items())
        if deleted := sum(entry.deleted for entry in report.documents):
            gone = f"the statements of {counted(deleted, 'deleted file')} withdrawn"
            counts = "; ".join(filter(None, [counts, gone]))
    else:
        counts = counted(sum(len(entry.statements or ()) for entry in report.documents), "claim")
        counts += "; nothing was sent"
    return "\n".join(
        [*lines, f"{counted(len(report.documents), 'document')}: {counts or 'no new claims'}"]
    )


def _preview_lines(entry: Entry) -> list[str]:
    """Passages in a row that are skipped for one reason share a line."""
    found: list[Statement | Skipped] = []
    places: list[Statement | Skipped] = [*(entry.statements or ()), *(entry.skipped or ())]
    for one in sorted(places, key=lambda one: one.line):
        last = found[-1] if found else None
        if isinstance(one, Skipped) and isinstance(last, Skipped) and one.reason == last.reason:
            found[-1] = replace(last, last_line=max(last.last_line, one.last_line))
        else:
            found.append(one)

    def shown(one: Statement | Skipped) -> str:
        if isinstance(one, Statement):
            return f": {one.claim}"
        return f"-{one.last_line}" * (one.last_line > one.line) + f": (skipped: {one.reason})"

    return [inert(f"{entry.name}:{one.line}{shown(one)}") for one in found]


def _outcome_lines(entry: Entry, request: RequestView) -> list[str]:
    name = entry.name + " (deleted)" * entry.deleted
    head = inert(f"{name}: {without_passages(request.reason or request.status)}")
    notes = [
        f"{p.outcome or p.status}: {p.claim}" for p in request.parts if p.outcome not in _QUIET
    ]
    if numbers := entry.masked_lines:
        more = f" and {len(numbers) - _LINES_NAMED:,} more" * (len(numbers) > _LINES_NAMED)
        where = (
            f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_LINES_NAMED]))}{more}"
        )
        held = sum(hides_a_value(part.claim or "") for part in request.parts)
        instead = f"; {counted(held, 'claim has', 'claims have')} {MASK} instead" * bool(held)
        notes.insert(0, f"{where}: what looks like a secret was not stored{instead}")
    return [f"{head} [{request.id}]", *(f"  {inert(note)}" for note in notes)]


def _changed_lines(text: str, masked: str) -> list[int]:
    pairs = zip(lines_of(text), lines_of(masked), strict=False)
    return [number for number, (was, now) in enumerate(pairs, 1) if was != now]


def preview(paths: list[Path], repo: str | None, name: str | None) -> Report:
    report = Report()
    for _, document in _documents(paths, {"repo": repo, "name": name}, report.problems):
        try:
            reading = read(document.name, mask(document.text), document.repo)
        except InvalidInput as error:
            report.problems.append(f"{document.name}: {error}")
            continue
        report.documents.append(Entry(name=document.name, repo=document.repo, **vars(reading)))
        found = reading.statements
        if len(found) > limits.DOCUMENT_STATEMENTS:
            report.problems.append(
                f"{document.name}: holds {len(found):,} statements, over the limit of"
                f" {limits.DOCUMENT_STATEMENTS:,}; split it into several files"
            )
    return report


def ingest(
    client: Client, wiki: str, paths: list[Path], repo: str | None, name: str | None
) -> Report:
    # A bad name is no fault of any one file.
    wiki_name(wiki)
    report = Report()
    given: Fields = {"repo": repo, "name": name, "batch": uuid4().hex}
    recheck_in = cache(lambda folder: Recheck(client, wiki, Files(folder)))
    deleted = [(None, document) for document in _deleted(client, wiki, paths, given)]
    for path, document in chain(deleted, _documents(paths, given, report.problems)):
        entry = Entry(name=document.name, repo=document.repo, deleted=path is None)
        try:
            masked = mask(document.text)
            entry.skipped = read(document.name, masked, document.repo).skipped
            entry.masked_lines = _changed_lines(document.text, masked)
            if path:
                document = recheck_in(path.parent).before_ingest(document)
            entry.request = client.ingest(wiki, document)
        except InvalidInput as error:
            report.problems.append(f"{document.name}: {error}")
        else:
            report.documents.append(entry)
    if report.documents:
        _follow(client, wiki, report)
    for entry in report.documents:
        said = entry.request.reason if entry.request else None
        if describe_skipped(entry.skipped or ()) not in (said or ""):
            entry.skipped = None
    return report


def _deleted(client: Client, wiki: str, paths: list[Path], given: Fields) -> Iterator[Document]:
    """An empty text for each document that the wiki quotes and that its folder no longer holds."""
    folders = [path.resolve() for path in paths if path.is_dir()]
    try:
        quotes = [q for q in client.quotes(wiki) if q.kind == "document"] if folders else []
    except NotFound:
        return
    # Without either mark, a name may be only a title.
    held = {(q.repo, q.ref.rpartition(":")[0]) for q in quotes if q.checked or q.commit}
    origins = Origins(Settings().default_branches)
    for folder in folders:
        checkout = Checkout.around(folder)
        root = checkout.root.resolve() if checkout else folder
        here = origins.in_git(folder / "README") or {"repo": f"{PLAIN_FOLDER}/{folder.name}"}
        repo = repo_name(str(given["repo"] or here["repo"]))
        names = sorted(name for of, name in held if of == repo and ".." not in Path(name).parts)
        names = [name for name in names if (root / name).is_relative_to(folder)]
        missing = [name for name in names if not os.path.lexists(root / name)]
        others = map(files.has_known_format, folder.rglob("*"))
        if not checkout and missing == names and any(others):
            # It has none of them and others instead, so it is another folder of the same name.
            continue
        for name in filter(lambda name: files.has_known_format(Path(name)), missing):
            if (when := origins.deletion(checkout, name) if checkout else {}) is not None:
                fields = {"name": name, "text": "", "repo": repo, "batch": given["batch"]}
                yield build(Document, fields | when)


def _documents(
    paths: list[Path], given: Fields, problems: list[str]
) -> Iterator[tuple[Path, Document]]:
    origins = Origins(Settings().default_branches)
    given = {field: value for field, value in given.items() if value is not None}
    read: set[Path] = set()
    names: dict[tuple[str | None, str], Path] = {}
    for path, folder in _files(paths, "name" in given, problems):
        if path in read:
            continue
        read.add(path)
        # A name given by hand stands for the same document wherever its file lies.
        plain: Fields = {} if "name" in given else {"repo": f"{PLAIN_FOLDER}/{folder.name}"}
        plain["checked"] = True
        try:
            fields = origins.in_git(path) or plain | {"name": path.relative_to(folder).as_posix()}
            # Under a name given by hand, no later check could find its file.
            if given.get("name", fields["name"]) != fields["name"]:
                fields.pop("checked", None)
                if fields.get("branch") == UNCOMMITTED:
                    del fields["branch"]
            document = build(Document, fields | given | {"text": files.read(path)})
            if (first := names.setdefault((document.repo, document.name), path)) != path:
                raise InvalidInput(f"has the same name as {first}; give the folder that holds both")
            yield path, document
        except InvalidInput as error:
            problems.append(f"{path}: {error}")
        except OSError as error:
            problems.append(f"{path}: {error.strerror}")


def _files(paths: list[Path], named: bool, problems: list[str]) -> Iterator[tuple[Path, Path]]:
    """Each file, with the folder that it is named from outside git."""
    for given in paths:
        try:
            path = given.resolve(strict=True)
            found = files.documents_in(path) if path.is_dir() else [path]
        except (OSError, RuntimeError) as error:
            problems.append(f"{given}: cannot be read ({error})")
            continue
        except InvalidInput as error:
            problems.append(f"{given}: {error}")
            continue
        if not found:
            problems.append(f"{given}: holds no Markdown, reStructuredText or text file")
        elif path.is_dir():
            yield from ((file, path) for file in found)
        elif path.is_file() and (named or not path.suffix or files.has_known_format(path)):
            yield path, path.parent
        else:
            problems.append(
                f"{given}: is not a Markdown, reStructuredText or text file; if it is one,"
                " give it a --name that ends in .md, .rst or .txt"
            )


def _follow(client: Client, wiki: str, report: Report) -> None:
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    label = TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    logged = time.monotonic() - LOG_SECONDS
    with Progress(*columns, label, console=console, disable=not console.is_interactive) as progress:
        bar, earlier = progress.add_task("", total=None), 0
        for place, entry in enumerate(report.documents, 1):
            while request := entry.request:
                done = earlier + sum(part.finished for part in request.parts)
                total = earlier + len(request.parts)
                now_at = inert(
                    f"{entry.name} ({place} of {len(report.documents)}) {_held(request)}"
                )
                # There are no claims to count until a document is read, or if none is new.
                progress.update(bar, completed=done, total=total or None, description=now_at)
                progress.update(bar, visible=bool(total) or not request.finished)
                is_due = (total or _held(request)) and time.monotonic() - logged >= LOG_SECONDS
                if is_due and not console.is_interactive:
                    logged = time.monotonic()
                    judged = f"{done:,} of {counted(total, 'claim')} judged" if total else "Reading"
                    console.out(f"{judged}: {now_at}", highlight=False)
                if request.finished:
                    earlier += len(request.parts)
                    report.problems += _failures(entry.name, request)
                    break
                entry.request = client.request(wiki, request.id, POLL_SECONDS)


def _held(request: RequestView) -> str:
    """Why the judge is not getting on, such as a rate limit."""
    waiting = (one for one in (request, *request.parts) if not one.outcome and not one.finished)
    return next((one.reason for one in waiting if one.reason), "")


def _failures(name: str, request: RequestView) -> list[str]:
    if failed := [part for part in request.parts if part.status == "failed"]:
        return [f"{name}: {len(failed)} of its claims failed ({failed[0].reason}); run this again"]
    refused = request.status == "failed" or request.outcome == "rejected"
    return [f"{name}: {request.reason}"] if refused else []
