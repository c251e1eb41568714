import logging
import socket
import tomllib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import resources

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from streamlit.web.bootstrap import load_config_options

from wikifact import service
from wikifact.context import Context
from wikifact.errors import InvalidInput
from wikifact.heartbeat import Heartbeat
from wikifact.settings import Settings
from wikifact_console import frame
from wikifact_console.guard import OwnPagesOnly


def main(settings: Settings) -> None:
    options = resources.files("wikifact_console").joinpath("assets", "streamlit.toml").read_text()
    # As flags, these outrank any Streamlit configuration that the user has for other apps.
    load_config_options(tomllib.loads(options))
    redis = service.open_redis(settings)
    heartbeat = Heartbeat(redis, "console")
    with service.open_database(settings, max_connections=8) as database, _listen(settings) as ear:
        context = Context(database, redis, settings)
        url = f"http://127.0.0.1:{ear.getsockname()[1]}"

        @asynccontextmanager
        async def beating(_: st.App) -> AsyncIterator[None]:
            with heartbeat.beating():
                # The gateway's /console/ leads to this address.
                heartbeat.report(ok=True, detail=f"{url}/")
                logging.getLogger("wikifact.console").info("The console is at %s/", url)
                yield

        def script() -> None:
            frame.draw(context)

        guard = Middleware(OwnPagesOnly, settings)
        app = st.App(script, lifespan=beating, middleware=[guard])
        # No access log: a search's URL holds its query before masking.
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2)
        uvicorn.Server(config).run(sockets=[ear])


def _listen(settings: Settings) -> socket.socket:
    port = settings.console_port
    if not settings.in_container:
        try:
            # The gateway may not have taken its own port yet.
            return socket.create_server(("127.0.0.1", 0 if port == settings.port else port))
        except OSError:
            return socket.create_server(("127.0.0.1", 0))
    # A container's port is published under its number, so it cannot move.
    family = socket.AF_INET6 if settings.host.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(settings.host), port), family=family)
    except OSError as error:
        raise InvalidInput(f"the console cannot listen on port {port}: {error}") from error


if __name__ == "__main__":
    service.run(main)
