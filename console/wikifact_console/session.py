"""Who is looking at which wiki. Their token is checked again on every run of any part of a page."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn
from urllib.parse import urlencode

import streamlit as st

from wikifact.context import Context
from wikifact.domain.access import Role
from wikifact.errors import Unauthorized, WikiFactError
from wikifact.usecases import checkouts
from wikifact_console import pieces, sign_in
from wikifact_console.markup import Content, Html, show, tag

log = logging.getLogger(__name__)

_REFRESH_SECONDS = 2
Parameter = str | int | None


@dataclass(frozen=True)
class Session:
    context: Context
    wiki: str

    def may(self, role: Role) -> bool:
        return self.context.caller.may(role)

    @cached_property
    def web_addresses(self) -> dict[str, str]:
        return checkouts.addresses(self.context, self.wiki)

    def url(self, view: str, /, **parameters: Parameter) -> str:
        given = {name: value for name, value in {"wiki": self.wiki, **parameters}.items() if value}
        return f"./{view}?{urlencode(given)}"

    def link(self, text: Content, view: str, **parameters: Parameter) -> Html:
        return tag("a", text, href=self.url(view, **parameters))

    def go(self, view: str, **parameters: Parameter) -> NoReturn:
        """As a click on a link. `st.switch_page` would leave a broken step in the history."""
        address = json.dumps(self.url(view, **parameters))
        st.html(f"<script>wikifactGo({address})</script>", unsafe_allow_javascript=True)
        st.stop()

    def live(self, draw: "View", seconds: float = _REFRESH_SECONDS) -> None:
        """Draw a part of the page, and draw it again every few seconds."""
        st.fragment(self._alone(draw), run_every=seconds)()

    def dialog(self, title: str, draw: "View") -> None:
        st.dialog(title, width="medium")(self._alone(draw))()

    def _alone(self, draw: "View") -> Callable[[], None]:
        """A fragment runs without the rest of the page, and so without its sign-in."""

        def signed_in() -> None:
            with plain_errors():
                draw(replace(self, context=sign_in.signed_in(self.context)))

        return signed_in


View = Callable[[Session], None]


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except Unauthorized:
        # The whole page must go, and the sign-in take its place.
        st.rerun()
    except WikiFactError as error:
        show(pieces.problem(error))
    except Exception:
        # Streamlit's own handler would log it without masking secrets.
        log.exception("A page failed")
        show(pieces.notice("bad", "This page failed. The console's log has the details."))
