"""A stack that can be broken, as processes or as containers. Whatever is killed restarts."""

import errno
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from shutil import copytree, disk_usage
from typing import NoReturn, Protocol
from urllib.parse import quote

import httpx2
import psutil
from redis import Redis

from wikifact import owner_token
from wikifact.errors import InvalidInput, Unavailable
from wikifact.settings import Settings, as_variables
from wikifact_evals.faults.worker import Traps
from wikifact_evals.scratch import eventually, free_port
from wikifact_infra import pids
from wikifact_infra.backing import backing_services
from wikifact_infra.process import Process
from wikifact_infra.restarts import Restarter, Watchdog
from wikifact_infra.supervisor import TICK_SECONDS

WORKERS = ("worker", "worker2")

_RESTART_SECONDS = 120
_SMALL_DISK_BYTES = 8 * 1024**3

_COMMAND_SECONDS = 3_600
_FLUSH = "REDISCLI_AUTH=$(cat /passwords/redis) redis-cli flushall | grep -q OK"


class Stack(Protocol):
    gateway_url: str
    database_url: str
    traps: Traps
    services: tuple[str, ...]
    # Those that were restarted as hung, and that the run had not stopped.
    taken_for_hung: list[str]

    @property
    def token(self) -> str: ...
    def kill(self, *services: str) -> None: ...
    def paused(self, service: str) -> AbstractContextManager[None]: ...
    def cut_off(self, service: str) -> AbstractContextManager[None]: ...
    def hung(self, service: str) -> AbstractContextManager[None]: ...
    def disk_filled(self) -> AbstractContextManager[None]: ...
    def wipe_redis(self) -> None: ...
    def restart_postgres(self) -> None: ...


def is_ready(target: Stack) -> bool:
    return readiness(target).is_success


def readiness(target: Stack, token: str | None = None) -> httpx2.Response:
    """Only a caller with a token is told the causes."""
    url = f"{target.gateway_url}/readyz"
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # Plain HTTP needs no certificates loaded.
    return httpx2.get(url, headers=headers, timeout=15, trust_env=False, verify=False)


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
    _keepers: dict[str, Restarter] = field(default_factory=dict)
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
                self._keepers[process.name] = Restarter(process, watchdog)
            thread = threading.Thread(target=tend)
            thread.start()
            try:
                yield
            finally:
                stopped.set()
                thread.join()


@contextmanager
def as_processes(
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


@dataclass
class Containers:
    gateway_url: str
    database_url: str
    traps: Traps
    services: tuple[str, ...]
    ids: dict[str, str]
    network: str
    taken_for_hung: list[str] = field(default_factory=list)

    @cached_property
    def token(self) -> str:
        return _docker("exec", self.ids["gateway"], "wikifact", "token", "show")

    def kill(self, *services: str) -> None:
        ids = [self.ids[service] for service in services]
        _docker("kill", *ids)
        _docker("wait", *ids)
        # Docker takes a kill from outside as an order, and does not apply the restart policy.
        _docker("start", *ids)

    @contextmanager
    def paused(self, service: str) -> Iterator[None]:
        _docker("pause", self.ids[service])
        try:
            yield
        finally:
            _docker("unpause", self.ids[service])

    @contextmanager
    def cut_off(self, service: str) -> Iterator[None]:
        """Its peers get no reset: what they send simply vanishes."""
        _docker("network", "disconnect", self.network, self.ids[service])
        try:
            yield
        finally:
            _docker("network", "connect", "--alias", service, self.network, self.ids[service])

    def hung(self, service: str) -> NoReturn:
        raise ValueError(f"nothing would restart {service}: Docker only marks it unhealthy")

    def disk_filled(self) -> NoReturn:
        raise ValueError("the containers' disk is not the run's own")

    def wipe_redis(self) -> None:
        _docker("exec", self.ids["redis"], "sh", "-c", _FLUSH)

    def restart_postgres(self) -> None:
        _docker("restart", self.ids["postgres"])


@contextmanager
def as_containers(
    files: Sequence[Path], judge: str, lease: float, console: bool, logs: Path | None
) -> Iterator[Containers]:
    project, port, database_port = (
        f"wikifact-faults-{secrets.token_hex(4)}",
        free_port(),
        free_port(),
    )
    # The user's choice of images holds. None of their servers or paid models may take part.
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("WIKIFACT_") or name.endswith("_IMAGE")
    }
    env |= {"WIKIFACT_PORT": f"{port}", "WIKIFACT_CONSOLE_PORT": f"{free_port()}"}
    env |= {"WIKIFACT_LOCK_SECONDS": f"{lease}", "WIKIFACT_DEMO": "false"}
    services = ("postgres", "redis", "embedder", "gateway", *["console"] * console, *WORKERS)
    with tempfile.TemporaryDirectory(prefix="wikifact-") as folder:
        traps, changed = Traps(Path(folder, "traps")), Path(folder, "compose.json")
        traps.folder.mkdir()
        # The workers are another user. The folder above keeps this machine's users out.
        traps.folder.chmod(0o777)

        def compose(*words: str, files: Sequence[Path] = (changed,)) -> str:
            chosen = [f"--file={file}" for file in files]
            options = [f"--project-name={project}", f"--env-file={os.devnull}", *chosen]
            return _docker("compose", *options, *words, env=env)

        model = json.loads(compose("config", "--format=json", files=files))
        described = model["services"]
        described["postgres"]["ports"] = [f"127.0.0.1:{database_port}:5432"]
        mounts = [*described["worker"]["volumes"], f"{traps.folder}:/traps"]
        for name in WORKERS:
            command = ["python", "-m", "wikifact_evals.faults.worker", name, "/traps", judge]
            described[name] = described["worker"] | {"command": command, "volumes": mounts}
        changed.write_text(json.dumps(model))
        try:
            compose("up", "--detach", *services)
            ids = {name: compose("ps", "--all", "--quiet", name) for name in services}
            password = quote(_docker("exec", ids["postgres"], "cat", "/passwords/postgres"), "")
            url = f"postgresql://wikifact:{password}@127.0.0.1:{database_port}/wikifact"
            gateway = f"http://127.0.0.1:{port}"
            yield Containers(gateway, url, traps, services, ids, f"{project}_default")
        finally:
            try:
                if logs:
                    logs.mkdir(parents=True, exist_ok=True)
                    (logs / "compose.log").write_text(compose("logs", "--no-color", "--timestamps"))
            finally:
                compose("down", "--volumes", "--timeout=2")


def _docker(*words: str, env: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            ["docker", *words], env=env, capture_output=True, text=True, timeout=_COMMAND_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"could not run `docker {words[0]}`: {error}") from error
    if done.returncode:
        raise Unavailable(f"`docker {words[0]}` failed: {done.stderr.strip()[-2000:]}")
    return done.stdout.strip()
