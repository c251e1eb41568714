"""A real stack is uninstalled, and started again on the wikis that it left."""

import os
import subprocess
import sys

from wikifact.client import Client
from wikifact.domain.inputs import Import, Search
from wikifact.settings import Settings
from wikifact_evals.scratch import free_port

FACT = "Invoices are rendered as PDF files by Typst."


def test_kept_wikis_open_whole_and_the_last_uninstall_leaves_no_home(tmp_path):
    # Behind links, which uninstall does not follow, the shared downloads are safe.
    (cache := tmp_path / "cache").mkdir()
    for name in ("models", "conda"):
        (shared := Settings().cache / name).mkdir(parents=True, exist_ok=True)
        (cache / name).symlink_to(shared)
    settings = Settings(home=tmp_path / "home", cache=cache, port=free_port())
    env = os.environ | {
        "WIKIFACT_HOME": str(settings.home),
        "WIKIFACT_CACHE": str(cache),
        "WIKIFACT_PORT": str(settings.port),
        "CLAUDE_CONFIG_DIR": str(tmp_path / "claude"),
    }

    def wikifact(*arguments):
        command = [sys.executable, "-m", "wikifact_cli", *arguments]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    try:
        wikifact("up", "--detach")
        token = wikifact("token", "show")
        with Client(settings) as client:
            [fact_id] = client.import_facts("shop", Import(facts=[{"text": FACT}]), 120).fact_ids
            before = client.fact("shop", fact_id)
            client.console_link()

        said = wikifact("uninstall", "--yes")
        assert "Stop the stack" in said
        assert "not known" not in said
        assert {path.name for path in settings.home.iterdir()} == {"postgres", "token"}
        assert not (settings.home / "postgres" / "postmaster.pid").exists()

        wikifact("up", "--detach")
        assert wikifact("token", "show") == token
        with Client(settings) as client:
            assert client.fact("shop", fact_id) == before
            assert client.search("shop", Search(q="invoices")).hits

        assert "  shop: 1 fact\n" in wikifact("uninstall", "--yes", "--delete-wikis")
        assert not settings.home.exists()
    finally:
        wikifact("down")
