"""Real PostgreSQL, Redis and models, each started once and shared."""

import os
import subprocess
import sys
from itertools import count

import pytest
from hypothesis import settings as hypothesis_settings

from backing import choose as choose_backing
from rig import Rig, wait_until
from wikifact import service
from wikifact.embedding import Embedder
from wikifact.settings import Settings
from wikifact_evals.scratch import free_port, scratch_stack
from wikifact_worker.judges.local.judge import LocalJudge

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

_wikis = count(1)
_BACKING_SOURCE = pytest.StashKey[str]()


def pytest_terminal_summary(terminalreporter, config):
    if source := config.stash.get(_BACKING_SOURCE, None):
        terminalreporter.write_line(f"PostgreSQL and Redis: {source}")


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """No test sees the developer's settings or data. Only the cache of downloads is shared."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("WIKIFACT_") and name != "WIKIFACT_CACHE":
                patch.delenv(name)
        # No test may reach GitHub, or find the developer's token for it.
        for name in ("GH_TOKEN", "GITHUB_TOKEN"):
            patch.delenv(name, raising=False)
        # An agent may be running the tests.
        for name in ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"):
            patch.delenv(name, raising=False)
        patch.setenv("WIKIFACT_GITHUB_API_URL", f"http://127.0.0.1:{free_port()}")
        patch.setenv("WIKIFACT_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def backing(tmp_path_factory, pytestconfig):
    """Settings that point at the one PostgreSQL and Redis that the tests share."""
    settings = Settings(home=tmp_path_factory.mktemp("backing"))
    servers, pytestconfig.stash[_BACKING_SOURCE] = choose_backing()
    with servers(settings) as addresses:
        yield settings.model_copy(
            update={"database_url": addresses.database_url, "redis_url": addresses.redis_url}
        )


@pytest.fixture(scope="session")
def database(backing):
    with service.open_database(backing, max_connections=8) as opened:
        yield opened


@pytest.fixture(scope="session")
def _embedder(backing):
    env = os.environ | {"WIKIFACT_REDIS_URL": backing.redis_url}
    with (
        subprocess.Popen([sys.executable, "-m", "wikifact_embedder"], env=env) as process,
        service.open_redis(backing) as redis,
    ):
        try:
            wait_until(lambda: process.poll() is not None or Embedder(redis).model(), seconds=600)
            assert process.poll() is None
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def local_judge():
    return LocalJudge(Settings())


@pytest.fixture
def rig(backing, database, _embedder, local_judge):
    """A new wiki, with a worker that runs in the test's own thread."""
    with service.open_redis(backing) as redis:
        yield Rig(backing, database, redis, local_judge, f"wiki-{next(_wikis)}")


@pytest.fixture(scope="session")
def _stack():
    """A client of a whole stack, as `wikifact up` runs it."""
    with scratch_stack() as client:
        yield client


@pytest.fixture
def stack(_stack, monkeypatch):
    """The commands that the test runs are its owner's."""
    monkeypatch.setenv("WIKIFACT_HOME", str(_stack.settings.home))
    return _stack
