"""`wikifact learn`, which keeps the user's corrections as drafts, and `wikifact drafts`."""

import math
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from wikifact import render
from wikifact.client import Client
from wikifact.domain.drafts import Application, Applied, Draft, DraftList, DraftListing, NewDraft
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.text.markers import inert
from wikifact.text.plurals import counted
from wikifact_cli import notes
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wait, Wiki, pass_down, show
from wikifact_cli.commands.transcripts import printable
from wikifact_cli.learning import drafts_in, needs_a_subject, project_transcripts

app = typer.Typer()
DraftId = Annotated[str, typer.Argument(metavar="ID", help="A draft's id.")]


class Preview(BaseModel):
    drafts: list[NewDraft]


def learn(
    transcripts: Annotated[
        list[Path] | None,
        typer.Argument(help="Claude Code transcripts. Default: those of this project."),
    ] = None,
    wiki: Wiki = DEFAULT_WIKI,
    page: Annotated[
        str | None, typer.Option(metavar="SLUG", help="Let them wait for a page, as _pending-SLUG.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the sorting, and keep nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Keep the user's corrections as drafts, for a person to apply or dismiss.

    By default it reads the conversations that began in this folder or its
    repository's root. It uses no model, and skips subagents, tool results and
    long messages. Each correction is sorted as `wiki` (a fact), `note` (a rule
    for agents) or `noise` (a steer for one turn). Running it again repeats
    nothing, and revives no dismissed draft.
    """
    found = [new for path in transcripts for new in drafts_in(path)] if transcripts else _project()
    if page:
        aimed = {"target": "page", "page": page}
        found = [n if n.target == "noise" else build(NewDraft, dict(n) | aimed) for n in found]
    if dry_run:
        show(Preview(drafts=found), as_json, _preview)
        return
    with Client() as client:
        added = client.drafts.keep(wiki, found)
        for draft in added.drafts:
            if draft.request_id:
                client.request(wiki, draft.request_id, math.inf)
    show(added, as_json, lambda kept: _report(kept, len(found), wiki))


@app.callback(invoke_without_command=True)
def listing(
    context: typer.Context,
    wiki: Wiki = DEFAULT_WIKI,
    everything: Annotated[
        bool, typer.Option("--all", help="Include noise, and applied and dismissed drafts.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the drafts that `learn` kept, or apply or dismiss one."""
    if pass_down(context, wiki, as_json):
        return
    with Client() as client:
        show(client.drafts.listing(wiki, DraftListing(all=everything)), as_json, _list)


@app.command()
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
    wait: Wait = 60,
    as_json: Json = False,
) -> None:
    """Submit a wiki draft to the judge, append a note to the instructions, or aim it at a page.

    If the judge rejects it, the draft stays open and the exit status is 1. A note
    goes under the heading "Learned from corrections": in AGENTS.md if that exists
    and CLAUDE.md is absent or mentions it, and otherwise in CLAUDE.md.
    """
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
    stays_open = applied.draft.status == "open"
    show(applied, as_json, lambda done: written or _verdict(done), failed=stays_open)


@app.command()
def dismiss(draft_id: DraftId, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Drop a draft. `learn` will not bring it back."""
    with Client() as client:
        dropped = client.drafts.dismiss(wiki, draft_id)
    show(dropped, as_json, lambda draft: f"[{draft.id}] dismissed")


def _describe(draft: Draft) -> str:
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
    return "\n".join(map(_describe, found.drafts)) or "No drafts; `wikifact learn` looks for some."


def _verdict(applied: Applied) -> str:
    lines = [render.request(applied.request)] if applied.request else []
    if applied.draft.status == "open":
        lines.append(f"Draft {applied.draft.id} stays open: reword it with --text, or dismiss it.")
    elif applied.draft.page:
        lines.append(f"`wikifact pages accept {applied.draft.page}` moves it into the page.")
    return "\n".join(lines)


def _project() -> list[NewDraft]:
    found = []
    for path in project_transcripts(Path.cwd(), notes.project_root()):
        try:
            found += drafts_in(path)
        except InvalidInput as error:
            typer.echo(f"wikifact: skipped: {error}", err=True)
    return found


def _preview(preview: Preview) -> str:
    lines = [printable(f"{new.target}: {new.text}") for new in preview.drafts]
    return "\n".join(lines) or "No corrections found."


def _report(added: DraftList, found: int, wiki: str) -> str:
    if not found:
        return "No corrections found."
    counts = Counter(draft.target for draft in added.drafts)
    lines = [_describe(draft) for draft in added.drafts if draft.target != "noise"]
    advice = f" Apply one with `wikifact drafts apply ID --wiki {wiki}`." if lines else ""
    if counts["page"]:
        advice = f" {counted(counts['page'], 'waits', 'wait')} for `wikifact pages accept`."
    summary = (
        f"Corrections: {found} (wiki {counts['wiki']}, note {counts['note']},"
        f" noise {counts['noise']}, seen before {found - len(added.drafts)})."
    )
    return "\n".join([*lines, summary + advice])
