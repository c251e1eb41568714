"""Signs a visitor in: by a link, by the session that their browser kept, or by a typed token."""

from functools import partial
from importlib import resources

import streamlit as st

from wikifact.context import Context
from wikifact.domain.access import Caller
from wikifact.errors import Unauthorized, Unavailable, WikiFactError
from wikifact.store import tokens
from wikifact.usecases import console
from wikifact_console import browser_sessions, pieces
from wikifact_console.markup import Content, show, tag

_SCRIPT = resources.files(__package__).joinpath("assets", "session.js").read_text()
_BROWSER, _HEARD, _PROBLEM = "browser", "heard from the browser", "problem with the link"
_SPENT = f"This link has been used, or is over {console.MINUTES} minutes old."


def listen_to_browser(context: Context) -> None:
    known = st.session_state.get(browser_sessions.ID) if browser_sessions.digest() else None
    st.components.v2.component("session", js=_SCRIPT)(
        key=_BROWSER,
        data={"asking": _HEARD not in st.session_state, "session": known},
        on_arrive_change=partial(_arrive, context),
    )


def _arrive(context: Context) -> None:
    state = st.session_state
    state[_HEARD] = True
    offer = state[_BROWSER].get("arrive")
    match offer:
        case {"session": str(kept)} if not browser_sessions.digest():
            state[browser_sessions.ID] = kept
    match offer:
        case {"code": str(code)}:
            try:
                if digest := console.redeem(context.redis, code):
                    browser_sessions.begin(digest)
                elif not browser_sessions.digest():
                    state[_PROBLEM] = _SPENT
            except Unavailable:
                state[_PROBLEM] = "A link needs Redis, which is not answering. Type a token."


def ask(context: Context) -> None:
    if _HEARD not in st.session_state:
        return
    problem = st.session_state.get(_PROBLEM)
    if browser_sessions.digest():
        problem = "Your token has been revoked."
    command = "docker compose exec gateway " * context.settings.in_container + "wikifact console"
    st.space("large")
    with st.container(horizontal_alignment="center"), st.form("sign in", width=440):
        hint: Content = ["Open the link that ", pieces.mono(command), " prints, or type a token."]
        show(pieces.title("Sign in to WikiFact", hint))
        token = st.text_input("Token", type="password", autocomplete="off")
        if st.form_submit_button("Sign in", type="primary", width="stretch"):
            _try(context, token)
        elif problem:
            show(pieces.notice("warn", problem))


def _try(context: Context, token: str) -> None:
    try:
        context.signed_in(token)
    except Unauthorized:
        show(pieces.notice("bad", "This token is unknown or revoked."))
    except WikiFactError as error:
        show(pieces.problem(error))
    else:
        browser_sessions.begin(tokens.digest_of(token))
        st.rerun()


def identity(caller: Caller) -> None:
    st.divider()
    show(tag("p.muted", "Signed in as ", tag("b", caller.name), f" ({caller.role})"))
    st.button("Sign out", on_click=browser_sessions.end, icon=":material/logout:")
