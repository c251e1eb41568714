import gc
import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from wikifact import own_gateway, owner_token, service
from wikifact.settings import Settings
from wikifact.store import gap_backlog

log = logging.getLogger("wikifact.gateway")


def main(settings: Settings) -> None:
    # What start-up makes lives to the end. Searching it for garbage would slow the start, and
    # later pause a search.
    gc.disable()
    import uvicorn

    from wikifact.context import Context
    from wikifact_gateway.app import create_app

    with (
        service.open_database(settings, max_connections=16) as database,
        gap_backlog.kept(database),
    ):
        app = create_app(Context(database, service.open_redis(settings), settings))
        gc.freeze()
        gc.enable()
        config = uvicorn.Config(
            app,
            log_config=None,
            # A search's URL holds its query before masking.
            access_log=False,
            timeout_graceful_shutdown=2,
            ws="none",
        )
        with _listening(settings) as listener:
            # The server closes its copy early, and the port must be held for as long as the lock.
            uvicorn.Server(config).run(sockets=[listener.dup()])


@contextmanager
def _listening(settings: Settings) -> Iterator[socket.socket]:
    family = socket.AF_INET6 if settings.host.version == 6 else socket.AF_INET
    with ExitStack() as held:
        bound = socket.create_server((str(settings.host), settings.port), family=family)
        # asyncio turns Nagle's algorithm off only on sockets that name their protocol.
        listener = socket.socket(proto=socket.IPPROTO_TCP, fileno=bound.detach())
        held.enter_context(listener)
        try:
            owner_token.ensure(settings.home)
            held.enter_context(own_gateway.announced(settings.home, settings.own_url))
        except OSError as error:
            log.warning("The owner's clients need WIKIFACT_TOKEN: the home is unusable (%s)", error)
        else:
            run = "docker compose exec gateway wikifact" if settings.in_container else "wikifact"
            log.info("Every call needs a token. `%s token show` prints the owner's.", run)
        yield listener


if __name__ == "__main__":
    service.run(main)
