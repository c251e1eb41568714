"""The demo's facts, with quotes from the installed source, and the loop that is played on them."""

import math
import textwrap
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Import, ImportedFact, Search
from wikifact.domain.questions import Answer, Answers
from wikifact.errors import Conflict
from wikifact_cli import submission

WIKI = "demo"
STALE = "The gateway's default port is 8080."
DEPENDENT = "Agents reach the MCP endpoint at http://127.0.0.1:8080/mcp."

_FILE = tomllib.loads(resources.files(__package__).joinpath("facts.toml").read_text())

_QUERY = Search(q="gateway port", limit=1)
_BELIEF = "I think the gateway would be faster in Rust."


def demo_facts() -> list[ImportedFact]:
    true = [ImportedFact(text=row["text"], evidence=[_quoted(row)]) for row in _FILE["facts"]]
    planted = Evidence(kind="user", ref="the demo, wrong on purpose", text=STALE)
    return [
        *true,
        ImportedFact(text=STALE, key="stale", evidence=[planted]),
        ImportedFact(text=DEPENDENT, rests_on=["stale"]),
    ]


def correction() -> tuple[str, Evidence]:
    row = _FILE["correction"]
    return row["text"], _quoted(row)


@contextmanager
def source_folder() -> Iterator[Path]:
    """The quoted files, laid out as in the repository, wherever WikiFact is installed."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "wikifact")
        for row in (*_FILE["facts"], _FILE["correction"]):
            (folder / row["file"]).parent.mkdir(parents=True, exist_ok=True)
            (folder / row["file"]).write_text(_source(row), encoding="utf-8")
        yield folder


def _source(row: dict[str, str]) -> str:
    _folder, package, inside = row["file"].split("/", 2)
    return resources.files(package).joinpath(inside).read_text(encoding="utf-8")


def _quoted(row: dict[str, str]) -> Evidence:
    source = _source(row)
    line = source.count("\n", 0, source.index(row["quote"])) + 1
    return Evidence(kind="file", ref=f"{row['file']}:{line}", text=row["quote"])


def play(client: Client, reset: bool, wiki: str = WIKI) -> None:
    held = {fact.text: fact for fact in client.all_facts(wiki)}
    facts = demo_facts()
    if held and held.keys().isdisjoint(fact.text for fact in facts):
        raise Conflict(f"your own wiki is named {wiki}; run the demo with another WIKIFACT_HOME")
    if held and reset:
        client.delete(wiki)
    if reset or not held:
        client.import_facts(wiki, Import(facts=facts), math.inf)
        held = {fact.text: fact for fact in client.all_facts(wiki)}
    if STALE not in held or DEPENDENT not in held:
        _scene("The loop has been played here; `wikifact demo --reset` plays it again.")
        _search(client, wiki, _QUERY)
        return

    _scene(f"The wiki {wiki} holds {len(held)} facts about this repository. One is stale:")
    _search(client, wiki, _QUERY)
    _scene("An agent reads the code, and cites the line. It retypes nothing:")
    claim, cited = correction()
    _submit(client, wiki, claim, cited.ref)
    _scene("The next search has the corrected fact, and the old one is history:")
    _search(client, wiki, _QUERY)
    _search(client, wiki, Search(q="default port is 8080", limit=1, history=True))
    _scene("A fact rested on the old port. The wiki cannot mend it alone, so it asks:")
    _review(client, wiki, held[DEPENDENT].id)
    _scene("An agent sends a belief:")
    _submit(client, wiki, _BELIEF, cited.ref)


def _scene(title: str) -> None:
    typer.secho(f"\n{title}", bold=True)


def _search(client: Client, wiki: str, asked: Search) -> None:
    typer.echo(f'> search "{asked.q}"' + (" with history" if asked.history else ""))
    _answer(render.search_result(client.search(wiki, asked)))


def _submit(client: Client, wiki: str, claim: str, ref: str) -> None:
    typer.echo(f'> submit "{claim}" --ref {ref}')
    given = {"claim": claim, "evidence": [{"kind": "file", "ref": ref}]}
    with source_folder() as folder:
        _answer(render.request(submission.submit(client, wiki, folder, given, math.inf)))


def _review(client: Client, wiki: str, fact_id: str) -> None:
    typer.echo("> review")
    for question in client.questions(wiki).questions:
        if question.kind == "changed" and question.fact_ids == [fact_id]:
            _answer(question.shown)
            typer.echo(f"> review {question.id}: false")
            answers = Answers(answers=[Answer(question=question.id, choice="false")])
            _answer(render.request(client.answer(wiki, answers, math.inf)))


def _answer(text: str) -> None:
    typer.secho(textwrap.indent(text, "  "), fg="cyan")
