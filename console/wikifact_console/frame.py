"""What surrounds every view: the sign-in, the sidebar, and word of any service that is down."""

from functools import partial
from importlib import resources

import streamlit as st

from wikifact.context import Context
from wikifact.domain.health import Health
from wikifact.domain.ids import wiki_name
from wikifact.errors import Unauthorized, WikiFactError
from wikifact.usecases.wikis import wiki_names
from wikifact_console import actions, pieces, sign_in
from wikifact_console.markup import Html, show, tag
from wikifact_console.navigation import VIEWS, Entry
from wikifact_console.session import Session, plain_errors
from wikifact_console.views import connect

_PAGES = "pages"
_ASSETS = resources.files(__package__).joinpath("assets")
_STYLE = f"<style>{_ASSETS.joinpath('console.css').read_text()}</style>"
_SCRIPT = f"<script>{_ASSETS.joinpath('links.js').read_text()}</script>"
_ICON = _ASSETS.joinpath("icon.svg").read_text()
_WHEN_DOWN = {
    "redis": "Redis is not answering, so requests wait and search uses keywords only.",
    "worker": "The worker is not running, so requests wait in line until it is back.",
    "embedder": "The embedder is not ready, so search uses keywords only.",
}


def draw(context: Context) -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=230)
    st.html(_STYLE)
    with st.container(key="links"):
        st.html(_SCRIPT, unsafe_allow_javascript=True)
        sign_in.listen_to_browser(context)
    st.session_state[_PAGES] = pages = {
        entry.path: st.Page(
            partial(_page, context, entry),
            title=f"{entry.title} · WikiFact",
            url_path=entry.path or "home",
            default=not entry.path,
        )
        for entry in VIEWS
    }
    st.navigation(list(pages.values()), position="hidden").run()


def _page(context: Context, entry: Entry) -> None:
    try:
        context = sign_in.signed_in(context)
        wikis = wiki_names(context)
    except Unauthorized:
        sign_in.ask(context)
        return
    except WikiFactError as error:
        show(pieces.problem(error))
        st.button("Try again")
        return
    # A token can name a wiki before there is one.
    first = next(iter(wikis or sorted(context.caller.wikis or [])), "")
    session = Session(context, st.query_params.get("wiki", "").strip().lower() or first)
    _sidebar(session, wikis, entry)
    with plain_errors():
        # Always drawn, or the view would move and lose its state whenever a notice came or went.
        with st.container():
            if notices := [*_outage(context.health()), *actions.take_news()]:
                show(tag("div.stack", notices))
        context.caller.check(wiki_name(session.wiki) if session.wiki else None, entry.role)
        if entry.needs_wiki and session.wiki not in wikis:
            connect.draw(session)
        else:
            entry.draw(session)


def _sidebar(session: Session, wikis: list[str], current: Entry) -> None:
    with st.sidebar:
        show(tag("div.brand", "WikiFact"))
        if wikis:
            index = wikis.index(session.wiki) if session.wiki in wikis else None
            chosen = st.selectbox("Wiki", wikis, index, key=f"wiki of {session.wiki}")
            if chosen not in (None, session.wiki):
                Session(session.context, str(chosen)).go(current.path)
        with st.container(gap="xsmall"):
            for entry in VIEWS:
                if session.may(entry.role):
                    st.page_link(
                        st.session_state[_PAGES][entry.path],
                        label=entry.title,
                        icon=f":material/{entry.icon}:",
                        width="stretch",
                        query_params={"wiki": session.wiki} if session.wiki else None,
                    )
        sign_in.identity(session.context.caller)


def _outage(health: Health) -> list[Html]:
    """One sentence, on the fault that explains the most."""
    for name, consequence in _WHEN_DOWN.items():
        service = health.services[name]
        if not service.ok:
            paused = f"The {name} is paused: {service.detail.rstrip('.')}."
            return [pieces.notice("warn", paused if service.ready else consequence)]
    return []
