"""`wikifact demo`, on the running stack."""

import os
import subprocess
import sys
from pathlib import Path

from wikifact.domain.inputs import Import
from wikifact_cli import demo
from wikifact_cli.demo import first_start

ROOT = Path(__file__).parents[2]


def play(stack, *arguments):
    env = os.environ | {"WIKIFACT_HOME": str(stack.settings.home)}
    command = [sys.executable, "-m", "wikifact_cli", "demo", *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True)


def standing(stack):
    return {fact.text: fact.status for fact in stack.all_facts("demo")}


def test_each_demo_quote_stands_at_its_line_in_this_repository():
    pieces = [
        demo.correction()[1],
        *(piece for fact in demo.demo_facts() for piece in fact.evidence),
    ]
    for piece in (piece for piece in pieces if piece.kind == "file"):
        line = int(piece.ref.rpartition(":")[2])
        assert piece.text in (ROOT / piece.source).read_text().splitlines()[line - 1]


def test_the_demo_plays_the_loop_and_can_be_run_again_or_reset(stack):
    stack.import_facts("demo", Import(facts=[{"text": "The logo is blue."}]), wait=120)
    assert "your own wiki" in play(stack, "--reset").stderr
    assert standing(stack) == {"The logo is blue.": "active"}
    stack.delete("demo")

    output = play(stack).stdout
    for shown in ("] corrected", "] rejected: this is a belief", "claude mcp add", "codex mcp add"):
        assert shown in output
    played = standing(stack)
    assert (played[demo.correction()[0]], played[demo.DEPENDENT]) == ("active", "retired")
    assert "] changed: " in output
    assert "answers applied: 1" in output
    assert list(played.values()).count("active") == len(played) - 1

    assert (play(stack).returncode, standing(stack)) == (0, played)
    assert "] corrected" in play(stack, "--reset").stdout
    assert standing(stack) == played


def test_a_first_start_plays_on_a_copy_that_it_deletes(stack, capsys):
    before = {wiki.name for wiki in stack.wikis().wikis}
    first_start.play_on_a_copy(stack)
    assert "] corrected" in capsys.readouterr().out
    assert {wiki.name for wiki in stack.wikis().wikis} == before
