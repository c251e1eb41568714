"""The stack as processes, restarted by the supervisor's own keepers."""

import errno
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from shutil import copytree, disk_usage
from typing import NoReturn

import psutil
from redis import Redis

from wikifact import owner_token
from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact_evals.faults.target import WORKERS, eventually
from wikifact_evals.faults.traps import Traps
from wikifact_evals.scratch import free_port
from wikifact_infra import pids
from wikifact_infra.embedded import backing_services
from wikifact_infra.environment import as_variables
from wikifact_infra.process import Process
from wikifact_infra.restarts import Keeper, Watchdog
from wikifact_infra.supervisor import TICK_SECONDS

_RESTART_SECONDS = 120
_SMALL_DISK_BYTES = 8 * 1024**3


@dataclass
class Processes:
    gateway_url: str
    database_url: str
    traps: Traps
    services: tuple[str, ...]
    home: Path
    redis_url: str
    small_disk: bool
    taken_for_hung: list[str] = field(default_factory=list)
    _keepers: dict[str, Keeper] = field(default_factory=dict)
    _stopped: set[psutil.Process] = field(default_factory=set)

    @property
    def token(self) -> str:
        return owner_token.ensure(self.home)

    def kill(self, *services: str) -> None:
        for process in [self._find(service) for service in services]:
            process.kill()

    @contextmanager
    def paused(self, service: str) -> Iterator[None]:
        """Hidden from its watchdog meanwhile, since the point is what it does on waking."""
        process, keeper = self._find(service), self._keepers[service]
        watchdog, keeper.watchdog = keeper.watchdog, None
        process.suspend()
        try:
            yield
        finally:
            with suppress(psutil.NoSuchProcess):
                process.resume()
            eventually("it to wake", lambda: not (watchdog and watchdog.hung), _RESTART_SECONDS)
            keeper.watchdog = watchdog

    @contextmanager
    def hung(self, service: str) -> Iterator[None]:
        """Stops it with all of its children, and leaves the rest to its watchdog."""
        process = self._find(service)
        self._stopped.add(process)
        process.suspend()
        for child in process.children():
            with suppress(psutil.NoSuchProcess):
                child.suspend()
        yield
        eventually("its watchdog", lambda: not pids.is_alive(process), _RESTART_SECONDS)

    @contextmanager
    def disk_filled(self) -> Iterator[None]:
        if not self.small_disk:
            raise ValueError("the disk is not the run's own")
        # Unnamed, so that the space returns however the run ends.
        with tempfile.TemporaryFile(dir=self.home, buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1024**2))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            yield

    def cut_off(self, service: str) -> NoReturn:
        raise ValueError(f"{service} is a process on a socket; only a container can be cut off")

    def wipe_redis(self) -> None:
        with Redis.from_url(self.redis_url) as redis:
            redis.flushall()

    def restart_postgres(self) -> None:
        pids.end(self._find("postgres"), signal.SIGINT, _RESTART_SECONDS)

    def _find(self, service: str) -> psutil.Process:
        return eventually(service, lambda: pids.find(self.home, service), _RESTART_SECONDS)

    @contextmanager
    def keeping(self, processes: list[Process], hang_seconds: float) -> Iterator[None]:
        stopped = threading.Event()

        def tend() -> None:
            while not stopped.wait(TICK_SECONDS):
                for name, keeper in self._keepers.items():
                    hung, deaths = keeper.watchdog and keeper.watchdog.hung, keeper.deaths
                    keeper.tend()
                    if hung and keeper.deaths > deaths and hung not in self._stopped:
                        self.taken_for_hung.append(name)

        with ExitStack() as watched:
            for process in processes:
                watchdog = Watchdog(process.home, process.name, hang_seconds)
                watched.enter_context(watchdog.watching())
                self._keepers[process.name] = Keeper(process, watchdog)
            thread = threading.Thread(target=tend)
            thread.start()
            try:
                yield
            finally:
                stopped.set()
                thread.join()


@contextmanager
def running(
    judge: str,
    lease: float,
    console: bool,
    logs: Path | None,
    hang_seconds: float = Settings.model_fields["hang_seconds"].default,
    disk: Path | None = None,
) -> Iterator[Processes]:
    if disk:
        _require_spare(disk)
    with ExitStack() as stack:
        home, trap_folder = (
            Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wikifact-", dir=parent)))
            for parent in (disk and disk.resolve(), None)
        )
        if logs:
            stack.callback(copytree, home / "logs", logs, dirs_exist_ok=True)
        # Built without the environment: none of the user's servers or paid models may take part.
        settings = Settings.model_construct(
            home=home,
            cache=Settings().cache,
            port=free_port(),
            console_port=free_port(),
            lock_seconds=lease,
        )
        backing = stack.enter_context(backing_services(settings))
        env = {name: value for name, value in os.environ.items() if "WIKIFACT_" not in name}
        env |= as_variables(settings)
        env["WIKIFACT_DATABASE_URL"] = backing.database_url
        env["WIKIFACT_REDIS_URL"] = backing.redis_url
        traps = Traps(trap_folder)
        others = ["embedder", "gateway", *["console"] * console]
        modules = {name: [f"wikifact_{name}"] for name in others} | {
            name: ["wikifact_evals.faults.worker", name, str(traps.folder), judge]
            for name in WORKERS
        }
        processes = list(backing.private)
        for name, module in modules.items():
            processes.append(Process(home, name, [sys.executable, "-P", "-m", *module], env))
            stack.callback(processes[-1].stop)
            processes[-1].start()
        names = tuple(process.name for process in processes)
        target = Processes(
            settings.own_url,
            backing.database_url,
            traps,
            names,
            home,
            backing.redis_url,
            bool(disk),
        )
        with target.keeping(processes, hang_seconds):
            yield target


def _require_spare(disk: Path) -> None:
    """Filling a disk that anything else uses would break that too."""
    is_empty = {entry.name for entry in disk.iterdir()} <= {"lost+found"}
    if not (disk.resolve().is_mount() and is_empty and disk_usage(disk).total <= _SMALL_DISK_BYTES):
        raise InvalidInput(
            f"the run would fill {disk}, so it must be an empty file system of its own, of at most"
            f" 8 GiB. Make one with `sudo mount -t tmpfs -o size=2g tmpfs {disk}`"
        )
