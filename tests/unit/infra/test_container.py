"""What the containers work out for themselves, and what the Compose file promises."""

import os
import re
import shutil
import subprocess
import tomllib

import pytest

import backing
from backing import COMPOSE_FILE, compose_service
from wikifact.settings import Settings
from wikifact_evals.scratch import free_port
from wikifact_infra import container, passwords, probe
from wikifact_worker.judges.settings import JudgeSettings

ROOT = COMPOSE_FILE.parent
SERVICES = ("embedder", "gateway", "worker", "console")


def settings_with(monkeypatch, folder, **given):
    for name, value in container.environment(given, folder).items():
        monkeypatch.setenv(name, value)
    return Settings()


def test_passwords_are_made_once_and_differ(tmp_path):
    passwords.generate(tmp_path)
    first = {path.name: path.read_text() for path in tmp_path.iterdir()}
    passwords.generate(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == first
    assert first["postgres"] != first["redis"]
    assert first["redis.conf"] == f'requirepass "{first["redis"]}"\n'


def test_the_urls_carry_the_passwords_unless_others_are_given(tmp_path):
    passwords.generate(tmp_path)
    (tmp_path / "postgres").write_text("p@ss/word\r\n")
    found = container.environment({"WIKIFACT_REDIS_URL": "redis://mine"}, tmp_path)
    assert found["WIKIFACT_DATABASE_URL"] == "postgresql://wikifact:p%40ss%2Fword@postgres/wikifact"
    assert found["WIKIFACT_REDIS_URL"] == "redis://mine"


def test_a_service_knows_that_it_is_in_a_container(monkeypatch, tmp_path):
    assert not Settings().in_container
    assert settings_with(monkeypatch, tmp_path).in_container


def test_the_probe_names_a_gateway_that_does_not_answer(monkeypatch):
    monkeypatch.setenv("WIKIFACT_PORT", str(free_port()))
    assert probe.fault("gateway").startswith("/healthz does not answer")


def test_the_home_with_the_token_is_written_by_the_gateway_and_hidden_from_the_models():
    image = (ROOT / "infra/Dockerfile").read_text()
    [home] = re.findall(r"WIKIFACT_HOME=(\S+)", image)
    assert home in re.findall(r"install -d -o wikifact (.*)", image)[0].split()
    mounts = {
        name: volume
        for name in (*SERVICES, "postgres", "redis", "demo")
        for volume in compose_service(name)["volumes"]
        if volume.startswith("home:")
    }
    readers = dict.fromkeys(("console", "demo"), f"home:{home}:ro")
    assert mounts == {"gateway": f"home:{home}", **readers}


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_that_hangs_is_ended_and_started_again(name):
    service = compose_service(name)
    assert service["command"] == ["python", "-m", "wikifact_infra.watched", name]
    assert service["restart"] == "unless-stopped"


@pytest.mark.skipif(not shutil.which("timeout"), reason="the images have coreutils' timeout")
@pytest.mark.parametrize(("name", "client"), [("postgres", "pg_isready"), ("redis", "redis-cli")])
@pytest.mark.parametrize(
    ("conduct", "status", "killed"),
    [("echo PONG", 0, False), ("exit 2", 1, False), ("exec sleep 600", 1, True)],
    ids=["answers", "refuses", "hangs"],
)
def test_a_servers_check_kills_it_only_when_it_hangs(
    tmp_path, name, client, conduct, status, killed
):
    (tmp_path / client).write_text(f"#!/bin/sh\n{conduct}\n")
    (tmp_path / client).chmod(0o755)
    check = compose_service(name)["healthcheck"]["test"].replace("$$", "$")
    check = re.sub("/tmp/|/passwords/", f"{tmp_path}/", check)
    check = check.replace("timeout 20", "timeout 0.1") if killed else check
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PGDATA": str(tmp_path)}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as server:
        for file in ("postmaster.pid", "redis.pid", "redis"):
            (tmp_path / file).write_text(f"{server.pid}\n")
        assert subprocess.run(["sh", "-c", check], env=env).returncode == status
    assert server.returncode == (-9 if killed else 0)


def test_every_setting_is_passed_on_and_the_judges_only_to_the_worker():
    passed = {name: set(compose_service(name)["environment"]) for name in SERVICES}
    judges = {f"WIKIFACT_{name.upper()}" for name in JudgeSettings.model_fields}
    assert {name for name in SERVICES if passed[name] & judges} == {"worker"}
    assert judges <= passed["worker"]
    of_clients = {"home", "url", "token", "console"}
    set_by_the_image = {"cache", "database_url", "redis_url", "in_container"}
    shared = Settings.model_fields.keys() - of_clients - set_by_the_image
    assert {f"WIKIFACT_{name.upper()}" for name in shared} <= passed["gateway"] | passed["console"]


def test_the_build_is_given_every_package_of_the_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert set(packages) <= set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M))


@pytest.mark.parametrize(
    ("wanted", "obstacle", "printed"),
    [
        ("", None, "testcontainers (pgvector/pgvector:pg18, my-redis)"),
        ("", "Docker is not available", "the embedded services (Docker is not available)"),
        ("containers", "Docker lacks my-redis", "testcontainers"),
        ("embedded", None, "the embedded services"),
    ],
)
def test_the_suite_takes_containers_where_it_can(monkeypatch, wanted, obstacle, printed):
    monkeypatch.setattr(backing, "missing", lambda *_: obstacle)
    variables = {"WIKIFACT_TEST_BACKING": wanted, "WIKIFACT_REDIS_IMAGE": "my-redis"}
    assert backing.choose(variables)[1].startswith(printed)
