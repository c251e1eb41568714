"""Who is signed in, by an id that their browser keeps.

The ids end with this process, so they are of no use to whoever takes its port afterwards.
"""

import secrets
from collections import OrderedDict

import streamlit as st

from wikifact.context import Context

ID = "session"
_KEPT = 10_000
# Of each session's token, which is looked up again on every run.
_digests: OrderedDict[str, bytes] = OrderedDict()


def begin(digest: bytes) -> None:
    st.session_state[ID] = session = secrets.token_hex(32)
    _digests[session] = digest
    if len(_digests) > _KEPT:
        _digests.popitem(last=False)


def end() -> None:
    _digests.pop(st.session_state.get(ID, ""), None)
    st.session_state.clear()


def digest() -> bytes | None:
    return _digests.get(st.session_state.get(ID, ""))


def signed_in(context: Context) -> Context:
    return context.signed_in_by(digest())
