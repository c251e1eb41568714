"""`wikifact learn` and `wikifact scan`, which find the user's corrections in transcripts."""

import math
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from wikifact.client import Client
from wikifact.domain.drafts import DraftList, NewDraft
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact_cli.commands import options
from wikifact_cli.commands.drafts import describe
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki
from wikifact_cli.learn.drafts import drafts_in, project_transcripts
from wikifact_cli.learn.notes import project_root
from wikifact_cli.transcripts.report import printable, report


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
    """Keep the user's corrections as drafts, for a person to apply or dismiss."""
    found = [new for path in transcripts for new in drafts_in(path)] if transcripts else _project()
    if page:
        aimed = {"target": "page", "page": page}
        found = [n if n.target == "noise" else build(NewDraft, dict(n) | aimed) for n in found]
    if dry_run:
        options.show(Preview(drafts=found), as_json, _preview)
        return
    with Client() as client:
        added = client.drafts.keep(wiki, found)
        for draft in added.drafts:
            if draft.request_id:
                client.request(wiki, draft.request_id, math.inf)
    options.show(added, as_json, lambda kept: _report(kept, len(found), wiki))


def _project() -> list[NewDraft]:
    found = []
    for path in project_transcripts(Path.cwd(), project_root()):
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
    lines = [describe(draft) for draft in added.drafts if draft.target != "noise"]
    advice = f" Apply one with `wikifact drafts apply ID --wiki {wiki}`." if lines else ""
    if counts["page"]:
        advice = f" {counts['page']} wait for `wikifact pages accept`."
    summary = (
        f"Corrections: {found} (wiki {counts['wiki']}, note {counts['note']},"
        f" noise {counts['noise']}, seen before {found - len(added.drafts)})."
    )
    return "\n".join([*lines, summary + advice])


def scan(
    transcript: Annotated[Path, typer.Argument(help="A Claude Code transcript (.jsonl).")],
    as_json: Json = False,
) -> None:
    """List the messages in which the user pushes back or states a rule."""
    typer.echo(report(transcript, as_json))
