"""The commands of `wikifact pages` for a wiki's GitHub repository."""

from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.domain.github import Binding, Synced, Syncing
from wikifact.domain.options import OptionsChange
from wikifact.domain.validation import build
from wikifact.errors import Conflict, InvalidInput
from wikifact.pages import render
from wikifact.text.markers import inert
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki, show
from wikifact_cli.page_folder import write_file

FolderName = Annotated[str, typer.Option(help="The repository's folder of pages.")]


def bind(
    repository: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="On GitHub.")],
    wiki: Wiki = DEFAULT_WIKI,
    folder: FolderName = "pages",
    as_json: Json = False,
) -> None:
    """Make a repository's default branch the truth for pages. Edits become pull requests.

    It needs an admin of all wikis. A folder serves one wiki, and a wiki that is
    imported from an archive must be bound again. Where a page and its file
    differ, the file wins, and `pages revert` proposes the wiki's text.

    An edit becomes one commit on a branch under agent-edit/, and a pull request
    with that label. Working notes and pending conflicts never leave the wiki. An
    accepted note and a settled conflict stay until the merge; after it, run
    `pages settle --keep both`.
    """
    asked = build(Binding, {"repository": repository, "folder": folder})
    with Client() as client:
        _report(client.pages.bind(wiki, asked), as_json)


def unbind(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Let edits commit directly again. The pages and the repository stay as they are."""
    with Client() as client:
        if client.pages.options(wiki).repository is None:
            raise Conflict(f"{wiki} is bound to no repository")
        show(client.pages.set_options(wiki, OptionsChange(repository="")), as_json, render.options)


def sync(
    wiki: Wiki = DEFAULT_WIKI,
    again: Annotated[
        bool, typer.Option("--again", help="Offer again what a closed pull request held.")
    ] = False,
    fact: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Index a fact that no page shows yet; repeatable."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Take in what was merged now, and offer the repository what it lacks.

    Like `bind`, it exits with 1 if a file was skipped or a page withheld. Before
    you use a fact in an edit made on GitHub, index it with --fact. During
    GitHub's rate limit nothing is sent, and edits get 429 with the time to wait.
    """
    asked = build(Syncing, {"again": again, "facts": fact or []})
    # A rate limit can last an hour, and the worker goes on by itself.
    with Client(patience=30) as client:
        _report(client.pages.sync(wiki, asked), as_json)


def workflows(
    checkout: Annotated[Path, typer.Argument(metavar="DIR", help="A checkout of the repository.")],
    source: Annotated[
        str,
        typer.Option(help="What pip installs WikiFact from: git+URL@COMMIT, or a wheel's address."),
    ],
    folder: FolderName = "pages",
    owner: Annotated[
        list[str] | None,
        typer.Option(metavar="LOGIN", help="Who stands for an organization; repeatable."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files that differ.")] = False,
) -> None:
    """Write the workflows that check pages, merge them, and delete merged branches.

    A pull request merges by itself only if the owner opened it, it is no draft,
    it goes from the same repository to the default branch, and each file is a
    page or an entry in the index of facts. So a change to rules.json waits for a
    person. In an organization, name the GitHub token's user among the owners.

    Without auto-merge, the job merges at once, and fails if another required
    check has not passed. The jobs that can write come from the default branch,
    and run nothing of the pull request. Pin --source to a commit of release 0.4.0
    or later.
    """
    # It brings the secret scanner, which would slow the start of every command.
    from wikifact.github import workflows as shipped

    given = build(shipped.Parameters, {"source": source, "folder": folder, "owners": owner or []})
    if not checkout.is_dir():
        raise InvalidInput(f"{checkout} is not a folder")
    root, files = checkout.resolve(), shipped.files(given)
    for name, text in files.items():
        path = root / name
        if path.is_file() and not force and path.read_text("utf-8", "replace") != text:
            raise Conflict(f"{checkout / name} exists and differs; --force overwrites it")
    for name, text in files.items():
        write_file(root, name, text)
        typer.echo(f"Wrote {checkout / name}")
    typer.echo("Commit them. On GitHub, allow squash merging; if you can, require `check`.")


def _report(done: Synced, as_json: bool) -> None:
    lines = [
        *(f"{slug}: replaced by its file; its history has the old text" for slug in done.replaced),
        *(f"{path}: skipped: {why}" for path, why in done.skipped.items()),
        *(f"{slug}: withheld: {why}" for slug, why in done.withheld.items()),
        f"{done.repository} {done.branch} {(done.commit or 'empty')[:7]}:"
        f" created {len(done.created)}, updated {len(done.updated) + len(done.replaced)},"
        f" deleted {len(done.deleted)}, only in the wiki {len(done.unpublished)}.",
    ]
    if done.pull_request:
        lines.append(f"Waiting for the {render.pull_request(done.pull_request)}")
    if done.declined:
        lines.append("The pull request with what the repository lacks was closed; see --again.")
    text = "\n".join(map(inert, lines))
    show(done, as_json, lambda _: text, failed=bool(done.skipped or done.withheld))
