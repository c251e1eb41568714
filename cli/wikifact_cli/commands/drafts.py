"""`wikifact drafts`: list them, apply one, dismiss one."""

from pathlib import Path
from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.drafts import Application, Applied, Draft, DraftList, DraftListing
from wikifact.domain.validation import build
from wikifact.text.markers import inert
from wikifact_cli.commands import options
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki
from wikifact_cli.learn import notes
from wikifact_cli.learn.wording import needs_a_subject
from wikifact_cli.transcripts.report import printable

drafts_app = typer.Typer()
DraftId = Annotated[str, typer.Argument(metavar="ID", help="A draft's id.")]


@drafts_app.callback(invoke_without_command=True)
def listing(
    context: typer.Context,
    wiki: Wiki = DEFAULT_WIKI,
    everything: Annotated[
        bool, typer.Option("--all", help="Include noise, and applied and dismissed drafts.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the drafts that `learn` kept, or apply or dismiss one."""
    if context.invoked_subcommand:
        # `drafts --wiki W apply ID` means what `drafts apply ID --wiki W` does.
        context.default_map = {context.invoked_subcommand: {"wiki": wiki, "as_json": as_json}}
        return
    with Client() as client:
        options.show(client.drafts.listing(wiki, DraftListing(all=everything)), as_json, _list)


@drafts_app.command()
def apply(
    draft_id: DraftId,
    wiki: Wiki = DEFAULT_WIKI,
    text: Annotated[str | None, typer.Option(help="A better wording.")] = None,
    target: Annotated[str | None, typer.Option(help="wiki or note.")] = None,
    page: Annotated[
        str | None, typer.Option(metavar="SLUG", help="Let it wait for a page, as _pending-SLUG.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="For a note. Default: the project's AGENTS.md or CLAUDE.md.")
    ] = None,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the verdict.")] = 60,
    as_json: Json = False,
) -> None:
    """Submit a wiki draft to the judge, append a note to the instructions, or aim it at a page."""
    # Here, so that the other commands start without the secret scanner.
    from wikifact.safety.secrets import mask

    asked = build(Application, {"text": text and mask(text), "target": target, "page": page})
    written = ""
    with Client() as client:
        draft = client.drafts.get(wiki, draft_id)
        destination, wording = draft.resolve(asked)
        if destination == "note":
            # The file comes first: if the gateway then fails, a second try writes nothing twice.
            path = file or notes.notes_file(notes.project_root())
            added = notes.append(path, wording, draft.learned_from)
            written = f"[{draft.id}] {'added to' if added else 'already in'} {path}"
        elif file:
            raise typer.BadParameter("--file is for a note; add --target note")
        applied = client.drafts.apply(wiki, draft_id, asked, wait)
    options.show(applied, as_json, lambda done: written or _verdict(done))
    if applied.draft.status == "open":
        raise typer.Exit(1)


@drafts_app.command()
def dismiss(draft_id: DraftId, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Drop a draft. `learn` will not bring it back."""
    with Client() as client:
        dropped = client.drafts.dismiss(wiki, draft_id)
    options.show(dropped, as_json, lambda draft: f"[{draft.id}] dismissed")


def describe(draft: Draft) -> str:
    state = "" if draft.status == "open" else f", {draft.status}"
    if draft.page and draft.taken:
        state = f", waits in {draft.place}"
    lines = [
        f"{draft.target}{state}: {draft.text}",
        f'said {draft.observed_at:%Y-%m-%d}: "{draft.quote}" ({draft.learned_from})',
    ]
    if draft.status == "open" and draft.reason:
        lines.append(f"not accepted: {draft.reason}")
    elif draft.status == "open" and draft.target == "wiki" and needs_a_subject(draft.text):
        lines.append("It may not stand alone: name its subject with --text.")
    return f"[{draft.id}] " + "\n  ".join(inert(printable(line)) for line in lines)


def _list(found: DraftList) -> str:
    return "\n".join(map(describe, found.drafts)) or "No drafts; `wikifact learn` looks for some."


def _verdict(applied: Applied) -> str:
    lines = [render.request(applied.request)] if applied.request else []
    if applied.draft.status == "open":
        lines.append(f"Draft {applied.draft.id} stays open: reword it with --text, or dismiss it.")
    elif applied.draft.page:
        lines.append(f"`wikifact pages accept {applied.draft.page}` moves it into the page.")
    return "\n".join(lines)
