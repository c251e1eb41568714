"""A project of the real Compose file, with a name, ports and volumes of its own."""

import json
import os
import secrets
import shlex
import subprocess
import time

from backing import COMPOSE_FILE, ORIGINAL_ENVIRONMENT
from wikifact_evals.scratch import free_port

COMMAND = shlex.split(ORIGINAL_ENVIRONMENT.get("WIKIFACT_TEST_COMPOSE", ""))
SERVICES = ("postgres", "redis", "embedder", "gateway", "worker", "console")
_BASE_IMAGES = ("WIKIFACT_POSTGRES_IMAGE", "WIKIFACT_REDIS_IMAGE", "WIKIFACT_PYTHON_IMAGE")


class Project:
    def __init__(self):
        self.name = f"wikifact-test-{secrets.token_hex(3)}"
        self.image = f"wikifact:{self.name}"
        self.port, self.console_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.variables = {
            name: value
            for name, value in ORIGINAL_ENVIRONMENT.items()
            if name in _BASE_IMAGES or not name.startswith("WIKIFACT_")
        } | {
            "WIKIFACT_IMAGE": self.image,
            "WIKIFACT_PORT": str(self.port),
            "WIKIFACT_CONSOLE_PORT": str(self.console_port),
            "WIKIFACT_CLEANUP": "false",
        }

    def attempt(self, *arguments, **variables):
        # A developer's .env may name a paid judge.
        options = ["--project-name", self.name, "--file", COMPOSE_FILE, "--env-file", os.devnull]
        return subprocess.run(
            [*COMMAND, *options, *arguments],
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def run(self, *arguments, **variables):
        result = self.attempt(*arguments, **variables)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def execute(self, service, *command):
        return self.run("exec", "-T", service, *command)

    def up(self):
        self.run("up", "--detach")
        self.wait_until_healthy()

    def remove(self):
        self.run("down", "--volumes")
        # Its layers stay, for the next build. A failed build left no image.
        subprocess.run(["docker", "image", "rm", "--no-prune", self.image], capture_output=True)

    def containers(self):
        """What `docker inspect` says of each service."""
        label = f"label=com.docker.compose.project={self.name}"
        ids = docker("ps", "--all", "--quiet", "--filter", label).split()
        found = json.loads(docker("inspect", *ids))
        return {one["Config"]["Labels"]["com.docker.compose.service"]: one for one in found}

    def wait_until_healthy(self, seconds=1200):
        deadline = time.monotonic() + seconds
        while awaited := self._unhealthy():
            assert time.monotonic() < deadline, self.run("logs", "--tail", "20", *awaited)
            time.sleep(2)

    def _unhealthy(self):
        found = self.containers()
        return [name for name in SERVICES if found[name]["State"]["Health"]["Status"] != "healthy"]


def docker(*arguments):
    return subprocess.run(["docker", *arguments], capture_output=True, text=True, check=True).stdout
