"""Plays the loop. Every line of output is the gateway's own answer."""

import math
import textwrap

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.inputs import Import, Search, Submission
from wikifact.errors import Conflict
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
    _scene("An agent reads the code, and submits what it saw:")
    correction = seed.correction()
    _submit(client, correction)
    _scene("The next search has the corrected fact, and the old one is history:")
    _search(client, _QUERY)
    _search(client, Search(q="default port is 8080", limit=1, history=True))
    _scene("A fact that rested on the old port was re-checked:")
    _answer(render.fact_line(client.fact(WIKI, held[seed.DEPENDENT].id)))
    _scene("An agent sends a belief:")
    _submit(client, Submission(claim=_BELIEF, evidence=correction.evidence))


def _scene(title: str) -> None:
    typer.secho(f"\n{title}", bold=True)


def _search(client: Client, asked: Search) -> None:
    typer.echo(f'> search "{asked.q}"' + (" with history" if asked.history else ""))
    _answer(render.search_result(client.search(WIKI, asked)))


def _submit(client: Client, submission: Submission) -> None:
    typer.echo(f'> submit "{submission.claim}", quoting {submission.evidence[0].ref}')
    _answer(render.request(client.submit(WIKI, submission, math.inf)))


def _answer(text: str) -> None:
    typer.secho(textwrap.indent(text, "  "), fg="cyan")
