"""`wikifact review`: the wiki's open questions, and answers to them."""

import json
import math
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.inputs import Retraction
from wikifact.domain.questions import Answers, Question, QuestionList, QuestionListing, as_case
from wikifact.domain.validation import build
from wikifact.domain.views import RequestView
from wikifact.errors import Forbidden, InvalidInput
from wikifact_cli import conversation as conversations
from wikifact_cli.commands.options import DEFAULT_WIKI, Cursor, Json, Wiki, check_wiki

_WRONG, _SKIP, _QUIT = "wrong", "skip", "quit"


class Review(QuestionList):
    # That of the answers which were read from standard input.
    request: RequestView | None = None


def review(
    wiki: Wiki = DEFAULT_WIKI,
    kind: Annotated[str | None, typer.Option(help="support, relation or changed.")] = None,
    path: Annotated[
        list[str] | None,
        typer.Option(help="A file or folder, from the repository's root; repeatable."),
    ] = None,
    limit: Annotated[int, typer.Option(help="How many questions to print as JSON.")] = 50,
    cursor: Cursor = None,
    conversation: Annotated[
        str | None, typer.Option(help="Default: the agent's, where one runs this command.")
    ] = None,
    export: Annotated[
        bool, typer.Option("--export", help="Print the answered questions as evaluation cases.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Answer the open questions: one by one at a terminal, and otherwise as JSON in and out.

    Standard input takes a list of {"question": ID, "choice": CHOICE}, with "text" for reword.

    At a terminal, `wrong` retracts the claim of a relation question, as `retract` does.

    An answer to a question that has closed is skipped. A `changed` question gets
    a new id when its lines change again, so a late answer cannot vouch for lines
    that it never saw. What --export prints can be given to `wikifact eval
    --data`.
    """
    given = {"kind": kind, "path": path or [], "limit": limit, "cursor": cursor}
    asker = None if export else conversation or conversations.current()
    listing = build(QuestionListing, given | {"conversation": asker, "answered": export})
    with Client() as client:
        if export:
            for question in _every(client, wiki, listing):
                typer.echo(json.dumps(as_case(question), ensure_ascii=False))
        elif sys.stdin.isatty() and sys.stdout.isatty() and not as_json:
            _interview(client, wiki, listing)
        else:
            answers = None if sys.stdin.isatty() else _read_answers(asker)
            request = client.answer(wiki, answers, math.inf) if answers else None
            found = client.questions(wiki, listing)
            if not (found.questions or request):
                check_wiki(client, wiki)
            typer.echo(Review(**dict(found), request=request).model_dump_json(indent=2))


def _every(client: Client, wiki: str, listing: QuestionListing) -> Iterator[Question]:
    asked = listing.model_copy(update={"limit": limits.PAGE_QUESTIONS})
    while True:
        page = client.questions(wiki, asked)
        yield from page.questions
        if page.next is None:
            return
        asked.cursor = page.next


def _read_answers(conversation: str | None) -> Answers | None:
    sent = sys.stdin.buffer.read(limits.BODY_BYTES + 1)
    if len(sent) > limits.BODY_BYTES:
        raise InvalidInput(f"standard input is over the limit of {limits.BODY_BYTES:,} bytes")
    if not sent.strip():
        return None
    try:
        given = json.loads(sent)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"standard input is not JSON ({error}); send one list, such as"
            ' [{"question": "q_7k2m9q4x0abc", "choice": "yes"}]'
        ) from None
    body = given if isinstance(given, dict) and "answers" in given else {"answers": given}
    return build(Answers, {"conversation": conversation} | body) if body["answers"] != [] else None


def _interview(client: Client, wiki: str, listing: QuestionListing) -> None:
    """Each answer is sent at once, since it may close the questions after it."""
    asked = listing.model_copy(update={"limit": 1})
    while (page := client.questions(wiki, asked)).questions:
        [question] = page.questions
        typer.echo(f"\n{render.question(question)}")
        if question.kind == "relation":
            typer.echo(f"  or: {_WRONG} (the claim is false, so retract it)")
        choice = _choose(question, page.open)
        if choice == _QUIT:
            return
        if choice == _SKIP:
            if page.next is None:
                break
            asked.cursor = page.next
            continue
        if choice == _WRONG:
            _retract_claim(client, wiki, question)
            continue
        text = typer.prompt("The true wording") if choice == "reword" else None
        one = {"question": question.id, "choice": choice, "text": text}
        answers = build(Answers, {"answers": [one], "conversation": listing.conversation})
        typer.echo(render.request(client.answer(wiki, answers, math.inf)))
    left = client.questions(wiki, listing)
    typer.echo(f"Open questions: {left.open}." if left.open else render.none_open(left))
    check_wiki(client, wiki)


def _retract_claim(client: Client, wiki: str, question: Question) -> None:
    """It is no answer, because only an admin may retire a fact whose quote may stand."""
    why = Retraction(reason="A review found the claim wrong.")
    try:
        typer.echo(render.request(client.retract(wiki, question.fact_ids[-1], why, math.inf)))
    except Forbidden as refusal:
        typer.echo(refusal)


def _choose(question: Question, waiting: int) -> str:
    offered = [*question.choices, *([_WRONG] if question.kind == "relation" else []), _SKIP, _QUIT]
    while True:
        typed = typer.prompt(f"({waiting} open) {', '.join(offered)}").strip().lower()
        if len(fitting := [choice for choice in offered if choice.startswith(typed)]) == 1:
            return fitting[0]
        typer.echo("Type one of these, or enough of its start.")
