"""Export, import, purge, delete, backup, restore, compact and doctor, as a user types them."""

import json
import os
import subprocess
import sys

import pytest

from wikifact.domain.inputs import Search
from wikifact.settings import Settings
from wikifact.store.backup import connected
from wikifact_evals.scratch import free_port
from wikifact_infra.backing import database_url

LEAK = "Ottoline Vandersloot"
FACTS = [
    {"key": "owner", "text": f"Billing is owned by {LEAK}."},
    {"text": "The cache is emptied every night.", "rests_on": ["owner"]},
]


def cli(home, *arguments, given=b"", status=0, **variables):
    ended = subprocess.run(
        [sys.executable, "-m", "wikifact_cli", *map(str, arguments)],
        env=os.environ | {"WIKIFACT_HOME": str(home), **variables},
        input=given,
        capture_output=True,
    )
    assert ended.returncode == status, ended.stderr.decode() + ended.stdout.decode()
    return ended.stderr.decode() if status and not ended.stdout else ended.stdout


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def levels(report):
    return {check["name"]: check["level"] for check in json.loads(report)["checks"]}


def test_a_wiki_is_imported_exported_copied_purged_and_deleted(stack, tmp_path):
    home, file = stack.settings.home, tmp_path / "kept.jsonl.gz"
    added = json.loads(cli(home, "import", "-", "-w", "kept", "--json", given=lines(FACTS)))
    assert stack.fact("kept", added["fact_ids"][1]).rests_on == added["fact_ids"][:1]
    cli(home, "export", file, "-w", "kept")
    assert file.stat().st_mode & 0o077 == 0
    assert "already holds data" in cli(home, "import", file, status=1)
    assert b"2 facts" in cli(home, "import", file, "-w", "kept-2")
    [hit, *_] = stack.search("kept-2", Search(q="nightly purge of cached data")).hits
    assert (hit.text, hit.id in added["fact_ids"]) == (FACTS[1]["text"], False)

    assert b"Erased from" in cli(home, "purge", "-w", "kept", given=f"{LEAK}\r\n".encode())
    assert LEAK.encode() not in cli(home, "export", "-w", "kept")

    assert "nothing was deleted" in cli(home, "delete", "kept-2", given=b"y\n", status=1)
    cli(home, "delete", "kept-2", given=b"kept-2\n")
    cli(home, "delete", "--wiki", "kept", "--yes")
    assert {"kept", "kept-2"}.isdisjoint(wiki.name for wiki in stack.wikis().wikis)
    gateway_log = (home / "logs" / "gateway.log").read_text().splitlines()
    assert "/api/v1/wikis/{wiki}/purge" in [json.loads(line).get("route") for line in gateway_log]


def test_doctor_examines_a_running_stack_from_its_home_and_from_afar(stack, tmp_path):
    url, token = stack.settings.gateway()
    afar = {"WIKIFACT_URL": url, "WIKIFACT_TOKEN": token}
    for report in (
        cli(stack.settings.home, "doctor", "--json"),
        cli(tmp_path, "doctor", "--json", **afar),
    ):
        assert levels(report).items() >= {"worker": "ok", "invariants": "ok"}.items()
    assert "docker compose exec" in cli(tmp_path, "backup", "-", status=1, **afar)


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).parts[0] for path in files if text in path.read_bytes()}


def test_a_running_stacks_backup_fills_an_empty_home(stack, tmp_path):
    home, file, port = tmp_path / "home", tmp_path / "backup", str(free_port())
    cli(stack.settings.home, "import", "-", "-w", "backed-up", given=lines(FACTS))
    cli(stack.settings.home, "backup", file)
    stack.delete("backed-up")
    assert "holds no data" in cli(home, "backup", file, status=1)

    assert b"Restored" in cli(home, "restore", "-", given=file.read_bytes())
    stopped = levels(cli(home, "doctor", "--json", status=1, WIKIFACT_PORT=port))
    assert stopped.items() >= {"services": "failed", "invariants": "ok", "models": "ok"}.items()

    with database_url(Settings(home=home)) as url, connected(url) as db:
        assert "--replace" in cli(home, "restore", file, status=1)
        assert "--force" in cli(home, "backup", file, status=1)
        assert db.execute("DELETE FROM wikis WHERE name = 'backed-up'").rowcount == 1
        assert files_holding(home / "postgres", LEAK.encode()) == {"base", "pg_wal"}
        assert b"may remain" not in cli(home, "compact")
        assert files_holding(home / "postgres", LEAK.encode()) == set()


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({"WIKIFACT_PORT": "many"}, "settings"),
        ({"WIKIFACT_DATABASE_URL": "postgresql://me:hunter2@/db?host=/nowhere"}, "database"),
    ],
)
def test_doctor_says_how_to_mend_a_bad_setting(tmp_path, variables, name):
    variables = {"WIKIFACT_PORT": str(free_port())} | variables
    report = cli(tmp_path, "doctor", "--json", status=1, **variables)
    [check] = [check for check in json.loads(report)["checks"] if check["name"] == name]
    assert (check["level"], bool(check["mend"]), b"hunter2" in report) == ("failed", True, False)
