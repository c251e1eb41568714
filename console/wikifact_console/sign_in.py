"""Asks for a token. It is kept in the visitor's session on the server, never in an address."""

import streamlit as st

from wikifact.domain.access import Caller
from wikifact.errors import Unauthorized, WikiFactError
from wikifact.usecases import UseCases
from wikifact_console import pieces
from wikifact_console.markup import Content, show, tag
from wikifact_console.visit import TOKEN


def ask(use_cases: UseCases) -> None:
    revoked = st.session_state.get(TOKEN) is not None
    st.space("large")
    with st.container(horizontal_alignment="center"), st.form("sign in", width=440):
        hint: Content = ["An admin makes a token with ", pieces.mono("wikifact token create"), "."]
        show(pieces.title("Sign in to WikiFact", hint))
        token = st.text_input("Token", type="password", autocomplete="current-password")
        if st.form_submit_button("Sign in", type="primary", width="stretch"):
            _try(use_cases, token)
        elif revoked:
            show(pieces.notice("warn", "Your token has been revoked."))


def _try(use_cases: UseCases, token: str) -> None:
    try:
        use_cases.signed_in(token)
    except Unauthorized:
        show(pieces.notice("bad", "This token is unknown or revoked."))
    except WikiFactError as error:
        show(pieces.problem(error))
    else:
        st.session_state[TOKEN] = token
        st.rerun()


def identity(caller: Caller) -> None:
    if caller.token_id is None:
        return
    st.divider()
    show(tag("p.muted", "Signed in as ", tag("b", caller.name), f" ({caller.role})"))
    st.button("Sign out", on_click=st.session_state.clear, icon=":material/logout:")
