"""What a killed supervisor leaves behind."""

from contextlib import suppress

from wikifact.errors import Conflict
from wikifact.settings import Settings
from wikifact_infra import health, home
from wikifact_infra.process import end_recorded


def clear_leftovers(settings: Settings) -> None:
    """Stop the orphans in order. The caller holds the supervisor's lock."""
    health.failure_file(settings.home).unlink(missing_ok=True)
    for name in reversed(health.SERVICES):
        end_recorded(settings.home, name)
    # While their lock is held they are no orphans: someone runs them without a supervisor.
    with suppress(Conflict), home.exclusive(settings.home, "backing", busy=""):
        for name in reversed(health.BACKING):
            end_recorded(settings.home, name)
    health.no_console_file(settings.home).unlink(missing_ok=True)
    settings.gateway_url_file.unlink(missing_ok=True)
