"""Where the tests' PostgreSQL and Redis come from: testcontainers, or the embedded services."""

import os
import secrets
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import yaml

from wikifact_infra.backing import Addresses, backing_services

COMPOSE_FILE = Path(__file__).parents[1] / "docker-compose.yml"
# Read on import, because the tests run with the WIKIFACT_* variables removed.
ORIGINAL_ENVIRONMENT = dict(os.environ)


def compose_service(name):
    return yaml.safe_load(COMPOSE_FILE.read_text())["services"][name]


def image_of(service, variables=ORIGINAL_ENVIRONMENT):
    """The image that Compose would run: the variable's, or else the default."""
    variable, default = compose_service(service)["image"].strip("${}").split(":-")
    return variables.get(variable) or default


def missing(*images):
    """Why containers of these images can't be run without a download, or None if they can."""
    import docker

    try:
        with closing(docker.from_env(timeout=20)) as engine:
            absent = [image for image in images if not engine.images.list(image)]
    except (docker.errors.DockerException, OSError):
        return "Docker is not available"
    return f"Docker lacks {' and '.join(absent)}" if absent else None


def choose(variables=ORIGINAL_ENVIRONMENT):
    """Return the context manager that starts the two servers, and a line that describes it."""
    images = image_of("postgres", variables), image_of("redis", variables)
    match variables.get("WIKIFACT_TEST_BACKING", ""):
        case "containers":
            obstacle = None
        case "embedded":
            obstacle = "WIKIFACT_TEST_BACKING asks for them"
        case "":
            obstacle = missing(*images)
        case other:
            pytest.exit(f"WIKIFACT_TEST_BACKING is {other!r}; use `containers` or `embedded`", 4)
    if obstacle:
        return backing_services, f"the embedded services ({obstacle})"
    return lambda _settings: _containers(*images), f"testcontainers ({', '.join(images)})"


@contextmanager
def _containers(postgres_image, redis_image):
    from testcontainers.community.postgres import PostgresContainer
    from testcontainers.community.redis import RedisContainer
    from testcontainers.core.config import testcontainers_config as config

    # The reaper only tidies up after a killed run, and its image may be out of reach.
    if missing(config.ryuk_image):
        config.ryuk_disabled = True
    password = secrets.token_hex(16)
    locale = compose_service("postgres")["environment"]["POSTGRES_INITDB_ARGS"]
    postgres = PostgresContainer(
        postgres_image, username="wikifact", password=password, dbname="wikifact", driver=None
    ).with_env("POSTGRES_INITDB_ARGS", locale)
    with postgres, RedisContainer(redis_image, password=password) as redis:
        address = f"{redis.get_container_host_ip()}:{redis.get_exposed_port(redis.port)}"
        yield Addresses(postgres.get_connection_url(), f"redis://:{password}@{address}")
