"""Submit a claim, or upload a document. A refusal leaves what was typed in place."""

from dataclasses import replace
from typing import get_args

import streamlit as st

from wikifact.documents.statements import MARKDOWN, PLAIN, RST
from wikifact.domain import limits
from wikifact.domain.documents import Document
from wikifact.domain.evidence import Kind
from wikifact.domain.facts import Fact
from wikifact.domain.ids import wiki_name
from wikifact.domain.inputs import Submission
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.text import decoding
from wikifact.usecases import facts, sources
from wikifact_console import pieces
from wikifact_console.markup import show
from wikifact_console.session import Session, plain_errors

_SUFFIXES = [suffix for suffix in MARKDOWN + RST + PLAIN if suffix.startswith(".")]


def claim_form(session: Session, corrects: Fact | None = None, query: str | None = None) -> None:
    """`query` is the search that should find it."""
    with st.form("claim", border=False):
        wiki = _wiki(session)
        text = st.text_area(
            "Claim",
            corrects.text if corrects else "",
            height=80,
            placeholder="One lasting fact that names its subject",
        )
        left, right = st.columns([1, 3])
        kind = left.selectbox("Kind of evidence", get_args(Kind))
        ref = right.text_input(
            "Where it is from", placeholder="path:line, the command, the URL, or who said it"
        )
        quote = st.text_area("Quote", height=110, placeholder="The exact words that show it")
        scope = st.text_area(
            "Scope (optional)",
            "\n".join(corrects.scope) if corrects else "",
            height=68,
            placeholder="The folders or globs where it holds, one a line, as in apps/legacy/**",
        )
        if st.form_submit_button("Submit", type="primary"):
            with plain_errors():
                if not (ref.strip() and quote.strip()):
                    raise InvalidInput("the judge reads only evidence: give a quote and its origin")
                given = {
                    "claim": text,
                    "evidence": [{"kind": kind, "ref": ref, "text": quote}],
                    "corrects": corrects.id if corrects else None,
                    "query": query,
                    "scope": [line for line in scope.splitlines() if line.strip()],
                }
                filed = facts.submit(session.context, wiki, build(Submission, given))
                replace(session, wiki=wiki_name(wiki)).go("requests", id=filed.id)


def document_form(session: Session) -> None:
    with st.form("document", border=False):
        wiki = _wiki(session, key="document's wiki")
        file = st.file_uploader("Markdown, reStructuredText or plain text", type=_SUFFIXES)
        left, right = st.columns(2)
        name = left.text_input(
            "Path (optional)", placeholder="Default: the file's name", max_chars=limits.NAME_CHARS
        )
        repo = right.text_input("Repository (optional)", max_chars=limits.LABEL_CHARS)
        complete = st.checkbox(
            "This is the whole document: doubt what an earlier upload said and this does not", True
        )
        if st.form_submit_button("Upload and judge", type="primary"):
            with plain_errors():
                if file is None:
                    raise InvalidInput("choose a file first")
                given = {
                    "name": name.strip() or file.name,
                    "text": decode(file.getvalue()),
                    "repo": repo.strip() or None,
                    "complete": complete,
                }
                filed = sources.ingest(session.context, wiki, build(Document, given))
                replace(session, wiki=wiki_name(wiki)).go("requests", id=filed.id)


def _wiki(session: Session, key: str | None = None) -> str:
    return session.wiki or st.text_input("Name of the new wiki", key=key, placeholder="my-repo")


def decode(data: bytes) -> str:
    try:
        return decoding.decode(data)
    except InvalidInput as error:
        raise InvalidInput(f"the file {error}") from None


def draw(session: Session) -> None:
    show(pieces.title("Add knowledge", "It goes before the judge, like anything an agent sends."))
    with st.container(width=820):
        claim, document = st.tabs(["A claim", "A document"])
        with claim:
            claim_form(session)
        with document:
            document_form(session)
