"""What `verify` suggests fits the kind of source that changed."""

import re

import pytest

from wikifact_cli.verify.report import Affected, Report, as_text


@pytest.mark.parametrize(
    ("is_document", "deleted", "commands"),
    [
        (False, [], ["submit", "review"]),
        (True, [], ["ingest", "review"]),
        (False, ["f_1"], ["verify", "review"]),
    ],
)
def test_only_commands_that_would_help_are_suggested(is_document, deleted, commands):
    fact = Affected(fact_id="f_1", text="", why="", path="a", line=1, is_document=is_document)
    counts = dict.fromkeys(("present", "moved", "vanished", "unanchored", "skipped"), 0)
    place = {"folder": "shop", "repo": "shop", "branch": None, "commit": None, "quotes": []}
    report = Report(**counts, **place, changed=1, requests=["r_1"], doubted=[fact], deleted=deleted)
    assert re.findall(r"`wikifact (\w+)", as_text(report)) == commands
