"""Submit a claim, or upload a document."""

import streamlit as st

from wikifact_console import forms, pieces
from wikifact_console.markup import show
from wikifact_console.visit import Visit


def draw(visit: Visit) -> None:
    show(pieces.title("Add knowledge", "It goes before the judge, like anything an agent sends."))
    with st.container(width=820):
        claim, document = st.tabs(["A claim", "A document"])
        with claim:
            forms.claim(visit)
        with document:
            forms.document(visit)
