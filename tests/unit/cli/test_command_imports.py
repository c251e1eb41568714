import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "needless"),
    [
        ("--version", {"httpx2", "wikifact_cli.commands.options"}),
        ("scan", {"httpx2", "pydantic_settings"}),
        ("status", {"httpx2"}),
        ("search", {"markdown_it", "wikifact.client.pages", "wikifact_cli.commands.facts"}),
        ("--help", {"psycopg", "numpy", "onnxruntime"}),
    ],
)
def test_a_command_starts_without_what_others_need(command, needless):
    code = "import sys, wikifact_cli.commands as c; c.build_app(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, command], text=True).split()
    assert not needless & set(loaded)
