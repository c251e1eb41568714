"""Starts the stack's processes, restarts those that die or hang, and stops them in order."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from wikifact import disk
from wikifact.console_port import LENT_VARIABLE
from wikifact.errors import Unavailable, WikiFactError
from wikifact.heartbeat import Heartbeat
from wikifact.settings import Settings, as_variables
from wikifact_infra import backing, first_start, health, home, logs, pids, redis_server
from wikifact_infra.backing import Addresses, backing_services
from wikifact_infra.console import OnDemand, held_port
from wikifact_infra.logs import say
from wikifact_infra.process import Process
from wikifact_infra.restarts import Restarter, Watchdog
from wikifact_infra.stack import Progress, clear_leftovers, ready_line, warn_of_faults

TICK_SECONDS = 0.25
TRIM_SECONDS = 5
# Until the stack has once been ready someone is waiting for it, and must be told.
DEATHS_BEFORE_GIVING_UP = 5


class StopRequest:
    """Set by a signal, which interrupts only the waits that are marked as safe to interrupt."""

    def __init__(self) -> None:
        self.made = False
        self._interruptible = False
        signal.signal(signal.SIGTERM, self._on_signal)
        signal.signal(signal.SIGINT, self._on_signal)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Ignored under nohup.
            signal.signal(signal.SIGHUP, self._on_signal)

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        self._interruptible = True
        try:
            if self.made:
                raise KeyboardInterrupt
            yield
        finally:
            self._interruptible = False

    def _on_signal(self, *_: object) -> None:
        self.made = True
        if self._interruptible:
            self._interruptible = False
            raise KeyboardInterrupt


def supervise(settings: Settings) -> None:
    """Run the stack until SIGTERM, SIGINT or SIGHUP."""
    home.prepare(settings.home)
    disk.require_room(settings.home)
    stop = StopRequest()
    busy = f"WikiFact already runs from {settings.home}. See `wikifact status` or `wikifact down`."
    with home.exclusive(settings.home, "supervisor", busy):
        try:
            clear_leftovers(settings)
            # Never removed from here: whoever waits for the end must see this process until then.
            pids.record(settings.home, "supervisor", os.getpid())
            with suppress(KeyboardInterrupt):
                _run(settings, stop)
        except WikiFactError as error:
            with suppress(OSError):
                health.failure_file(settings.home).write_text(f"{error}\n")
            raise


def _run(settings: Settings, stop: StopRequest) -> None:
    with ExitStack() as stack:
        with stop.interrupting():
            backing.preflight(settings)
            first_start.announce(settings, os.environ)
            addresses = stack.enter_context(backing_services(settings))
        names = [name for name in health.SERVICES if name != health.CONSOLE]
        services = [_service(name, settings, addresses) for name in names]
        restarters: list[Restarter] = []
        if settings.console:
            restarters.append(stack.enter_context(_console(settings, addresses)))
        else:
            stack.callback(health.no_console_file(settings.home).unlink, missing_ok=True)
            health.no_console_file(settings.home).touch()
        stack.callback(settings.gateway_url_file.unlink, missing_ok=True)
        settings.gateway_url_file.write_text(f"{settings.own_url}\n")
        for service in services:
            stack.callback(service.stop)
            service.start()
        for process in (*addresses.private, *services):
            watchdog = Watchdog(process.home, process.name, settings.hang_seconds)
            stack.enter_context(watchdog.watching())
            restarters.append(Restarter(process, watchdog))
        with closing(Progress(settings.home)) as progress:
            _watch(settings, restarters, stop, progress)
        say("Stopping.")


@contextmanager
def _console(settings: Settings, addresses: Addresses) -> Iterator[Restarter]:
    process = _service(health.CONSOLE, settings, addresses)
    watchdog = Watchdog(process.home, process.name, settings.hang_seconds)
    with redis_server.client(addresses.redis_url, health.SECONDS) as redis:
        pulse = Heartbeat(redis, "console")
        with held_port(settings) as port, pulse.beating(), watchdog.watching():
            process.env, process.stdin = {**process.env, LENT_VARIABLE: "true"}, port.lend
            # The gateway's /console/ and its links lead to this address.
            pulse.report(ok=True, detail=port.url)
            try:
                yield OnDemand(process, watchdog, port=port, pulse=pulse)
            finally:
                process.stop()


def _service(name: str, settings: Settings, addresses: Addresses) -> Process:
    env = {
        **os.environ,
        **as_variables(settings),
        "WIKIFACT_DATABASE_URL": addresses.database_url,
        "WIKIFACT_REDIS_URL": addresses.redis_url,
    }
    return Process(settings.home, name, [sys.executable, "-P", "-m", f"wikifact_{name}"], env)


def _watch(
    settings: Settings, restarters: list[Restarter], stop: StopRequest, progress: Progress
) -> None:
    was_ready, trim_at = False, 0.0
    while not stop.made:
        restarters = [restarter for restarter in restarters if _tend(restarter)]
        if time.monotonic() >= trim_at:
            logs.trim_all(settings.home)
            trim_at = time.monotonic() + TRIM_SECONDS
        if not was_ready:
            _give_up_on_crash_loop(restarters)
            was_ready = _announce_if_ready(health.status(settings), progress)
        time.sleep(TICK_SECONDS)


def _tend(restarter: Restarter) -> bool:
    """Return whether it is worth tending again."""
    try:
        restarter.tend()
    except Unavailable as error:
        if restarter.process.name != health.CONSOLE:
            raise
        say(str(error))
        return False
    return True


def _announce_if_ready(status: health.Status, progress: Progress) -> bool:
    if status.awaited:
        progress.show(status)
        return False
    progress.close()
    warn_of_faults(status)
    say(ready_line(status))
    return True


def _give_up_on_crash_loop(restarters: list[Restarter]) -> None:
    for restarter in restarters:
        if restarter.deaths >= DEATHS_BEFORE_GIVING_UP and restarter.process.name != health.CONSOLE:
            process = restarter.process
            disk.require_room(process.home)
            raise Unavailable(
                f"The {process.name} died {restarter.deaths} times while starting; "
                f"see {process.log}. It ends: {logs.last_line(process.log)}"
            )
