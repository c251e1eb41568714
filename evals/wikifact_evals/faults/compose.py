"""The stack as a Compose project of the run's own. No other container is touched."""

import json
import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

from wikifact.errors import Unavailable
from wikifact_evals.faults.target import WORKERS
from wikifact_evals.faults.traps import Traps
from wikifact_evals.scratch import free_port

_COMMAND_SECONDS = 3_600
_FLUSH = "REDISCLI_AUTH=$(cat /passwords/redis) redis-cli flushall | grep -q OK"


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
def running(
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
