"""The stack as processes, restarted by the supervisor's own keepers."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from shutil import copytree
from typing import NoReturn

import psutil
from redis import Redis

from wikifact.access import owner
from wikifact.settings import Settings
from wikifact_evals.faults.target import WORKERS, eventually
from wikifact_evals.faults.traps import Traps
from wikifact_evals.scratch import free_port
from wikifact_infra import pids
from wikifact_infra.embedded import backing_services
from wikifact_infra.environment import as_variables
from wikifact_infra.process import Process
from wikifact_infra.restarts import Keeper
from wikifact_infra.supervisor import TICK_SECONDS

_RESTART_SECONDS = 60


@dataclass
class Processes:
    gateway_url: str
    database_url: str
    traps: Traps
    services: tuple[str, ...]
    home: Path
    redis_url: str

    @property
    def token(self) -> str:
        return owner.ensure(self.home)

    def kill(self, *services: str) -> None:
        for process in [self._find(service) for service in services]:
            process.kill()

    @contextmanager
    def paused(self, service: str) -> Iterator[None]:
        process = self._find(service)
        process.suspend()
        try:
            yield
        finally:
            with suppress(psutil.NoSuchProcess):
                process.resume()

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
def running(judge: str, lease: float, console: bool, logs: Path | None) -> Iterator[Processes]:
    with tempfile.TemporaryDirectory(prefix="wikifact-") as folder, ExitStack() as stack:
        home = Path(folder)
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
        traps = Traps(home / "traps")
        traps.folder.mkdir()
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
        stack.enter_context(_kept_alive(processes))
        names = tuple(process.name for process in processes)
        yield Processes(
            settings.own_url, backing.database_url, traps, names, home, backing.redis_url
        )


@contextmanager
def _kept_alive(processes: list[Process]) -> Iterator[None]:
    keepers, stopped = [Keeper(process) for process in processes], threading.Event()

    def tend() -> None:
        while not stopped.wait(TICK_SECONDS):
            for keeper in keepers:
                keeper.tend()

    thread = threading.Thread(target=tend)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
