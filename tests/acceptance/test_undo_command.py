"""`wikifact undo`, as a user types it."""

import json

from acceptance.test_data_commands import cli
from wikifact.domain.inputs import Import


def test_an_import_is_undone_once_and_comes_back(stack):
    home, batch = stack.settings.home, Import(facts=[{"text": "Shelf 1 is blue."}])
    added = stack.import_facts("undone", batch, wait=60)

    done = json.loads(cli(home, "undo", added.id, "-w", "undone", "--json"))
    assert stack.fact("undone", added.fact_ids[0]).status == "retired"
    assert "already undone" in cli(home, "undo", added.id, "-w", "undone", status=1)
    assert b"brought back as active" in cli(home, "undo", done["id"], "-w", "undone")
    assert stack.fact("undone", added.fact_ids[0]).status == "active"
