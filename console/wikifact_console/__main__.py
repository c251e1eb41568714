import asyncio
import logging
import socket
import tomllib
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from importlib import resources

import streamlit as st
import uvicorn
from redis import Redis
from starlette.middleware import Middleware
from streamlit.web.bootstrap import load_config_options

from wikifact import console_port, service
from wikifact.context import Context
from wikifact.heartbeat import Heartbeat
from wikifact.settings import Settings
from wikifact_console import frame, sign_in
from wikifact_console.guard import OwnPagesOnly
from wikifact_console.visits import Visits

log = logging.getLogger("wikifact.console")


def main(settings: Settings) -> None:
    options = resources.files("wikifact_console").joinpath("assets", "streamlit.toml").read_text()
    # As flags, these outrank any Streamlit configuration that the user has for other apps.
    load_config_options(tomllib.loads(options))
    redis = service.open_redis(settings)
    with service.open_database(settings, max_connections=8) as database:
        context = Context(database, redis, settings)
        if loan := console_port.borrow():
            with loan.listener, loan.sessions, sign_in.sessions_kept_in(loan.sessions):
                _serve(context, loan.listener, partial(_ending_when_idle, settings))
        else:
            with console_port.listen(settings) as listener:
                _serve(context, listener, lambda *_: _announced(redis, listener))


def _serve(
    context: Context,
    listener: socket.socket,
    while_serving: Callable[[uvicorn.Server, Visits], AbstractAsyncContextManager[None]],
) -> None:
    def script() -> None:
        frame.draw(context)

    visits = Visits()
    app = st.App(
        script,
        lifespan=lambda _: while_serving(server, visits),
        middleware=[Middleware(OwnPagesOnly, context.settings), Middleware(visits.counting)],
    )
    # No access log: a search's URL holds its query before masking.
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2)
    server: uvicorn.Server = uvicorn.Server(config)
    log.info("The console is at %s", console_port.url(listener))
    server.run(sockets=[listener])


@asynccontextmanager
async def _announced(redis: Redis, listener: socket.socket) -> AsyncIterator[None]:
    heartbeat = Heartbeat(redis, "console")
    with heartbeat.beating():
        # The gateway's /console/ leads to this address.
        heartbeat.report(ok=True, detail=console_port.url(listener))
        yield


@asynccontextmanager
async def _ending_when_idle(
    settings: Settings, server: uvicorn.Server, visits: Visits
) -> AsyncIterator[None]:
    async def end_when_idle() -> None:
        while (left := settings.console_idle_seconds - visits.idle_seconds) > 0:
            await asyncio.sleep(left)
        log.info("No browser has the console open. It stops until one does.")
        server.should_exit = True

    ending = asyncio.create_task(end_when_idle())
    yield
    ending.cancel()


if __name__ == "__main__":
    service.run(main)
