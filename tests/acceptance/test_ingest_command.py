"""`wikifact ingest` against a running stack."""

import json
import os
import subprocess
import sys
from pathlib import Path

WIKIFACT = Path(sys.executable).with_name("wikifact")
README = "# Ledger\n\nLedger listens on port {port}.\n\nInvoices are kept for seven years.\n"


def ingest(url, *arguments):
    return subprocess.run(
        [WIKIFACT, "ingest", "--wiki", "ingest-command", *arguments],
        env=os.environ | {"WIKIFACT_URL": url},
        capture_output=True,
        text=True,
    )


def test_a_folder_is_ingested_and_then_only_its_changes(stack, tmp_path):
    url = stack.settings.gateway_url()
    (tmp_path / "README.md").write_text(README.format(port=8080))
    (tmp_path / "broken.md").write_bytes(bytes(range(256)))
    first = ingest(url, tmp_path)
    assert first.returncode == 1
    assert first.stdout.endswith("1 document: 2 created\n")
    assert "broken.md: is binary" in first.stderr
    assert "of 2 claims judged: README.md (1 of 1)" in first.stderr

    again = ingest(url, tmp_path / "README.md")
    assert (again.returncode, again.stdout.splitlines()[-1]) == (0, "1 document: no new claims")
    assert again.stderr == ""

    (tmp_path / "README.md").write_text(README.format(port=9090))
    changed = ingest(url, tmp_path / "README.md", "--json")
    assert json.loads(changed.stdout)["outcomes"] == {"corrected": 1}
    assert {(fact.text, fact.status) for fact in stack.all_facts("ingest-command")} == {
        ("Ledger listens on port 9090.", "active"),
        ("Ledger: Invoices are kept for seven years.", "active"),
    }

    (tmp_path / "broken.md").unlink()
    (tmp_path / "ops.md").write_text("<!-- old -->\n\nLedger backups are taken at 01:00.\n")
    (tmp_path / "mail.md").write_text("Ledger sends mail through relay 7.\n")
    assert "1 passage skipped: 1 comment" in ingest(url, tmp_path).stdout
    (tmp_path / "ops.md").unlink()
    (tmp_path / "docs").mkdir()
    (tmp_path / "mail.md").rename(tmp_path / "docs/mail.md")
    assert "ops.md (deleted)" in ingest(url, tmp_path).stdout
    facts = list(stack.all_facts("ingest-command"))
    assert [fact.text for fact in facts if fact.status != "active"] == [
        "ops: Ledger backups are taken at 01:00."
    ]
    assert len(facts) == 4


def test_a_document_gets_one_line_and_a_secret_is_placed(stack, tmp_path):
    code = "```python\ndef connect():\n    return Db(password='k3Vq9xLw27Zp')\n```\n"
    (tmp_path / "db.md").write_text(f"The database listens on port 5433.\n\n{code}")
    head, *rest = ingest(
        stack.settings.gateway_url(), tmp_path, "--wiki", "ingest-secret"
    ).stdout.splitlines()
    assert head.startswith("db.md: statements: 1 new [r_")
    assert rest == [
        "  line 5: what looks like a secret was not stored",
        "1 passage skipped: 1 program (`wikifact ingest --dry-run` lists them)",
        "1 document: 1 created",
    ]
