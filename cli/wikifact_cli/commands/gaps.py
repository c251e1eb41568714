"""`wikifact gaps`."""

from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.gaps import Closing, Gap, GapList, GapListing, NewGap
from wikifact.domain.validation import build
from wikifact.text.markers import inert, item
from wikifact_cli.commands.options import (
    DEFAULT_WIKI,
    Cursor,
    Json,
    Wiki,
    check_wiki,
    pass_down,
    show,
)

app = typer.Typer()


@app.callback(invoke_without_command=True)
def gaps(
    context: typer.Context,
    wiki: Wiki = DEFAULT_WIKI,
    status: Annotated[str, typer.Option(help="open, answered, dismissed or all.")] = "open",
    limit: Annotated[int, typer.Option(help="How many gaps.")] = 50,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """List the questions that a wiki could not answer, most asked first.

    Rewordings of one question count as one gap. A search is not logged if it has
    a path, asks for history or a past date, or names no subject. A closed gap
    opens again when it is next missed.

    Nor is one that finds two relevant pages. In doubt, two wordings stay apart,
    because a question that is merged wrongly is hidden. An answerable gap stays
    open until you close it, since a relevant fact may still not be the answer.
    """
    if pass_down(context, wiki, as_json):
        return
    listing = build(GapListing, {"status": status, "limit": limit, "cursor": cursor})
    with Client() as client:
        page = client.gaps.listing(wiki, listing)
        if not page.gaps:
            check_wiki(client, wiki)
    show(page, as_json, _page_text)


@app.command()
def add(
    query: Annotated[list[str], typer.Argument(help="The question.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Add a question that the wiki should answer."""
    new = build(NewGap, {"query": " ".join(query)})
    with Client() as client:
        show(client.gaps.add(wiki, new), as_json, _gap_text)


@app.command()
def close(
    gap: Annotated[str, typer.Argument(help="The gap's id.")],
    fact: Annotated[str | None, typer.Option(help="Id of the fact that answers it.")] = None,
    page: Annotated[str | None, typer.Option(help="The page that answers it.")] = None,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Close it with no answer.")] = False,
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Close a gap with the fact or page that answers it, or dismiss it."""
    closing = build(Closing, {"fact": fact, "page": page, "dismiss": dismiss})
    with Client() as client:
        show(client.gaps.close(wiki, gap, closing), as_json, _gap_text)


def _page_text(page: GapList) -> str:
    more = [f"For more, add --cursor {page.next}"] if page.next else []
    return "\n".join([*map(_gap_text, page.gaps), *more]) or "No gaps."


def _gap_text(gap: Gap) -> str:
    state = "answerable" if gap.answerable else gap.status
    closer = f"[[{gap.closed_with_page}]]" if gap.closed_with_page else gap.closed_with
    by = f" by {closer}" if closer else ""
    about = f"({state}{by} | asked {gap.count}× | last {gap.last_asked_at:%Y-%m-%d})"
    lines = [
        item(gap.id, f"{gap.query} {about}"),
        *(inert(f"also: {wording}") for wording in gap.rewordings),
        *([render.fact_line(gap.answer)] if gap.answer else []),
        *map(render.page_line, gap.pages),
    ]
    return "\n  ".join(lines)
