"""The database of an installation, for the commands that work on it directly."""

from collections.abc import Iterator
from contextlib import contextmanager

from wikifact.settings import Settings
from wikifact_infra import pids, postgres, preflight
from wikifact_infra.embedded import backing_services
from wikifact_infra.home import socket_folder


@contextmanager
def database_url(settings: Settings) -> Iterator[str]:
    """A private PostgreSQL that is not running is started for the time of the block."""
    if settings.database_url:
        preflight.check_database(settings.database_url)
        yield settings.database_url
    elif pids.find(settings.home, "postgres"):
        with socket_folder(settings.home) as folder:
            yield postgres.url(folder)
    else:
        with backing_services(settings) as addresses:
            yield addresses.database_url


def has_database(settings: Settings) -> bool:
    return bool(settings.database_url) or (settings.home / "postgres").is_dir()


def runs_elsewhere(settings: Settings) -> bool:
    """Whether WIKIFACT_URL names a gateway whose database these settings do not lead to."""
    return (
        bool(settings.url) and not settings.database_url and not settings.gateway_url_file.exists()
    )
