"""What an empty wiki shows: how to get something into it."""

import shlex

import streamlit as st

from wikifact_console import pieces
from wikifact_console.markup import show, tag
from wikifact_console.visit import Visit


def draw(visit: Visit) -> None:
    heading = f"No facts in {visit.wiki} yet" if visit.wiki else "There is no wiki yet"
    show(pieces.title(heading, "Connect an agent, and what it learns will appear here."))
    endpoint = shlex.quote(f"{visit.app.settings.gateway_url()}/mcp")
    claude = f"claude mcp add --scope user --transport http wikifact {endpoint}"
    codex = f"codex mcp add wikifact --url {endpoint}"
    if visit.app.caller.token_id:
        claude += ' --header "Authorization: Bearer $WIKIFACT_TOKEN"'
        codex += " --bearer-token-env-var WIKIFACT_TOKEN"
    wiki = f" --wiki {shlex.quote(visit.wiki)}" if visit.wiki else ""
    for label, command in {
        "Claude Code": claude,
        "Codex": codex,
        "Or start from a repository's documents": f"wikifact ingest .{wiki}",
    }.items():
        with st.container(gap=None):
            show(tag("h2", label))
            st.code(command, language=None, wrap_lines=True)
    if visit.may("write"):
        show(tag("p.muted", "You can also ", visit.link("add a first fact by hand", "add"), "."))
