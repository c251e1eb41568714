"""Draws what a fact rests on, and what rests on it."""

import textwrap
from html import escape

from wikifact.domain.views import FactView
from wikifact.oversight.models import Graph
from wikifact.render import inert
from wikifact_console import rows
from wikifact_console.visit import Visit

_SETUP = """bgcolor=transparent rankdir=LR nodesep=0.2 ranksep=0.45 tooltip=" "
node [shape=box style="rounded,filled" fontname=Helvetica fontsize=10 margin="0.14,0.09"]
edge [arrowsize=0.6 tooltip=" "]"""


def dot(visit: Visit, graph: Graph, centre: str) -> str:
    names = {fact.id: f"n{position}" for position, fact in enumerate(graph.facts)}
    nodes = [f"{names[fact.id]} [{_node(visit, fact, centre)}]" for fact in graph.facts]
    edges = [f"{names[premise]} -> {names[fact]}" for premise, fact in graph.links]
    return "\n".join(["digraph {", _SETUP, *nodes, *edges, "}"])


def _node(visit: Visit, fact: FactView, centre: str) -> str:
    lines = textwrap.wrap(inert(fact.text), 34, max_lines=4, placeholder=" …")
    lines += [] if fact.status == "active" else [f"({rows.standing(fact)})"]
    label = r"\n".join(map(_quoted, lines))
    kind = f"{fact.status} this" if fact.id == centre else fact.status
    link = _quoted(visit.url("facts", id=fact.id))
    return f'label="{label}" class="{kind}" href="{link}" tooltip="{_quoted(fact.id)}"'


def _quoted(text: str) -> str:
    """Inside a quoted label, Graphviz reads both HTML's entities and its own backslashes."""
    return escape(text, quote=False).replace("\\", "\\\\").replace('"', "&quot;")
