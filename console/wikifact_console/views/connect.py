"""What an empty wiki shows: how to get something into it."""

import shlex

import streamlit as st

from wikifact.connect import one_liners
from wikifact_console import pieces
from wikifact_console.markup import show, tag
from wikifact_console.session import Session


def draw(session: Session) -> None:
    heading = f"No facts in {session.wiki} yet" if session.wiki else "There is no wiki yet"
    show(pieces.title(heading, "Connect an agent, and what it learns will appear here."))
    commands = one_liners(session.context.settings, ["wikifact", "mcp"])
    wiki = f" --wiki {shlex.quote(session.wiki)}" if session.wiki else ""
    for label, command in {
        **commands,
        "Or start from a repository's documents": f"wikifact ingest .{wiki}",
    }.items():
        with st.container(gap=None):
            show(tag("h2", label))
            st.code(command, language=None, wrap_lines=True)
    if session.may("write"):
        show(tag("p.muted", "You can also ", session.link("add a first fact by hand", "add"), "."))
