"""Signs a visitor in: by a link, by the session that their browser kept, or by a typed token."""

import json
import secrets
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import resources
from typing import IO

import streamlit as st

from wikifact.context import Context
from wikifact.domain.access import Caller
from wikifact.errors import Unauthorized, Unavailable, WikiFactError
from wikifact.store import tokens
from wikifact.usecases import console
from wikifact_console import pieces
from wikifact_console.markup import Content, show, tag

_SCRIPT = resources.files(__package__).joinpath("assets", "session.js").read_text()
_BROWSER, _HEARD, _PROBLEM = "browser", "heard from the browser", "problem with the link"
_SPENT = f"This link has been used, or is over {console.MINUTES} minutes old."

_SESSION = "session"
_KEPT = 10_000
# Of each session's token, which is looked up again on every run. The ids end when the port is
# given up, so they are of no use to whoever takes it afterwards.
_digests: OrderedDict[str, bytes] = OrderedDict()


@contextmanager
def sessions_kept_in(file: IO[bytes]) -> Iterator[None]:
    """Lets them outlast a console that ends in order."""
    file.seek(0)
    # A full disk may have cut it short.
    with suppress(ValueError):
        _digests.update({key: bytes.fromhex(digest) for key, digest in json.load(file).items()})
    # Or a crash would bring back a session that has signed out since.
    file.seek(0)
    file.truncate()
    yield
    with suppress(OSError):
        file.write(json.dumps({key: digest.hex() for key, digest in _digests.items()}).encode())


def listen_to_browser(context: Context) -> None:
    known = st.session_state.get(_SESSION) if _digest() else None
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
        case {"session": str(kept)} if not _digest():
            state[_SESSION] = kept
    match offer:
        case {"code": str(code)}:
            try:
                if digest := console.redeem(context.redis, code):
                    _begin(digest)
                elif not _digest():
                    state[_PROBLEM] = _SPENT
            except Unavailable:
                state[_PROBLEM] = "A link needs Redis, which is not answering. Type a token."


def ask(context: Context) -> None:
    if _HEARD not in st.session_state:
        return
    problem = st.session_state.get(_PROBLEM)
    if _digest():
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
        _begin(tokens.digest_of(token))
        st.rerun()


def identity(caller: Caller) -> None:
    st.divider()
    show(tag("p.muted", "Signed in as ", tag("b", caller.name), f" ({caller.role})"))
    st.button("Sign out", on_click=_end, icon=":material/logout:")


def _begin(digest: bytes) -> None:
    st.session_state[_SESSION] = session = secrets.token_hex(32)
    _digests[session] = digest
    if len(_digests) > _KEPT:
        _digests.popitem(last=False)


def _end() -> None:
    _digests.pop(st.session_state.get(_SESSION, ""), None)
    st.session_state.clear()


def _digest() -> bytes | None:
    return _digests.get(st.session_state.get(_SESSION, ""))


def signed_in(context: Context) -> Context:
    return context.signed_in_by(_digest())
