"""Plays the loop. Every line of output is the gateway's own answer."""

import math
import textwrap

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.inputs import Import, Search
from wikifact.domain.questions import Answer, Answers
from wikifact.errors import Conflict
from wikifact_cli.checkout import submitting
from wikifact_cli.demo import seed
from wikifact_cli.demo.seed import WIKI

_QUERY = Search(q="gateway port", limit=1)
_BELIEF = "I think the gateway would be faster in Rust."


def play(client: Client, reset: bool) -> None:
    held = {fact.text: fact for fact in client.all_facts(WIKI)}
    facts = seed.facts()
    if held and held.keys().isdisjoint(fact.text for fact in facts):
        raise Conflict(f"your own wiki is named {WIKI}; run the demo with another WIKIFACT_HOME")
    if held and reset:
        client.delete(WIKI)
    if reset or not held:
        client.import_facts(WIKI, Import(facts=facts), math.inf)
        held = {fact.text: fact for fact in client.all_facts(WIKI)}
    if seed.STALE not in held or seed.DEPENDENT not in held:
        _scene("The loop has been played here; `wikifact demo --reset` plays it again.")
        _search(client, _QUERY)
        return

    _scene(f"The wiki {WIKI} holds {len(held)} facts about this repository. One is stale:")
    _search(client, _QUERY)
    _scene("An agent reads the code, and cites the line. It retypes nothing:")
    claim, cited = seed.correction()
    _submit(client, claim, cited.ref)
    _scene("The next search has the corrected fact, and the old one is history:")
    _search(client, _QUERY)
    _search(client, Search(q="default port is 8080", limit=1, history=True))
    _scene("A fact rested on the old port. The wiki cannot mend it alone, so it asks:")
    _review(client, held[seed.DEPENDENT].id)
    _scene("An agent sends a belief:")
    _submit(client, _BELIEF, cited.ref)


def _scene(title: str) -> None:
    typer.secho(f"\n{title}", bold=True)


def _search(client: Client, asked: Search) -> None:
    typer.echo(f'> search "{asked.q}"' + (" with history" if asked.history else ""))
    _answer(render.search_result(client.search(WIKI, asked)))


def _submit(client: Client, claim: str, ref: str) -> None:
    typer.echo(f'> submit "{claim}" --ref {ref}')
    given = {"claim": claim, "evidence": [{"kind": "file", "ref": ref}]}
    with seed.source_folder() as folder:
        _answer(render.request(submitting.submit(client, WIKI, folder, given, math.inf)))


def _review(client: Client, fact_id: str) -> None:
    typer.echo("> review")
    for question in client.questions(WIKI).questions:
        if question.kind == "changed" and question.fact_ids == [fact_id]:
            _answer(question.shown)
            typer.echo(f"> review {question.id}: false")
            answers = Answers(answers=[Answer(question=question.id, choice="false")])
            _answer(render.request(client.answer(WIKI, answers, math.inf)))


def _answer(text: str) -> None:
    typer.secho(textwrap.indent(text, "  "), fg="cyan")
