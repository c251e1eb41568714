"""Commands whose output nobody reads."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mcp_rig import WIKIFACT

_AS_A_COMMAND = """
import pathlib, sys
from wikifact_cli import main, streams
def command():
    {}
    pathlib.Path(sys.argv[1]).touch()
    sys.exit()
main._run_command = command
main.main()
"""


def unread(*command, also_errors=False):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as broken:
        errors = broken if also_errors else subprocess.PIPE
        return subprocess.run(command, stdout=broken, stderr=errors, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["--version"], 141), (["down", "--help"], 141), (["down"], 141), (["hook", "wiki"], 0)],
)
def test_a_broken_pipe_prints_nothing(monkeypatch, tmp_path, arguments, status):
    monkeypatch.setenv("WIKIFACT_HOME", str(tmp_path))
    monkeypatch.setenv("WIKIFACT_WIKI", "shop")
    monkeypatch.chdir(tmp_path)
    run = unread(WIKIFACT, *arguments)
    assert (run.returncode, run.stderr) == (status, b"")


def test_a_change_is_finished_after_its_reader_has_gone(tmp_path):
    talk = "for stream in (sys.stdout, sys.stderr) * 3: print('x' * 100_000, file=stream)"
    script = _AS_A_COMMAND.format(talk)
    run = unread(sys.executable, "-c", script, tmp_path / "done", also_errors=True)
    assert (run.returncode, (tmp_path / "done").exists()) == (141, True)


def test_an_archive_that_nobody_reads_stops_and_is_never_called_written(tmp_path):
    write = "with streams.writing(streams.STREAM, False) as file: file.write(b'archive')"
    run = unread(sys.executable, "-c", _AS_A_COMMAND.format(write), tmp_path / "done")
    assert run.stderr.endswith(b"cannot write -: Broken pipe\n")
    assert not (tmp_path / "done").exists()


@pytest.mark.parametrize("arguments", ["--version", "hook", "mcp"])
def test_closed_streams_are_no_fault(arguments):
    assert subprocess.run(["sh", "-c", f'"$0" {arguments} <&- >&- 2>&-', WIKIFACT]).returncode == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has /dev/full")
def test_output_that_cannot_be_stored_is_an_error():
    run = subprocess.run(["sh", "-c", '"$0" --version >/dev/full', WIKIFACT], capture_output=True)
    said = b"wikifact: cannot write the output: No space left on device\n"
    assert (run.returncode, run.stderr) == (1, said)
