"""PostgreSQL and Redis for a home: the ones that the settings name, or else private ones."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from wikifact.settings import Settings
from wikifact_infra import home, postgres, redis_server
from wikifact_infra.home import socket_folder
from wikifact_infra.process import Process
from wikifact_infra.programs import installed_programs


@dataclass(frozen=True)
class Addresses:
    database_url: str = field(repr=False)
    redis_url: str = field(repr=False)
    private: tuple[Process, ...] = ()


@contextmanager
def backing_services(settings: Settings) -> Iterator[Addresses]:
    """Install, start and at last stop whichever of the two has no URL in the settings."""
    if settings.database_url and settings.redis_url:
        yield Addresses(settings.database_url, settings.redis_url)
        return
    home.prepare(settings.home)
    busy = f"PostgreSQL and Redis of {settings.home} are in use. Run `wikifact down` first."
    with ExitStack() as stack:
        stack.enter_context(home.exclusive(settings.home, "backing", busy))
        programs = installed_programs(settings)
        sockets = stack.enter_context(socket_folder(settings.home))
        private = [
            stack.enter_context(server.running(settings.home, programs, sockets))
            for server, given in (
                (postgres, settings.database_url),
                (redis_server, settings.redis_url),
            )
            if not given
        ]
        yield Addresses(
            settings.database_url or postgres.url(sockets),
            settings.redis_url or redis_server.url(sockets),
            tuple(private),
        )
