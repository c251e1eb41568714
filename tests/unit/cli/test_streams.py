"""What a killed backup or export leaves behind."""

import subprocess
import sys

from wikifact_cli.streams import writing

_WRITER = """
import sys, pathlib
from wikifact_cli.streams import writing
with writing(pathlib.Path(sys.argv[1]), False) as file:
    file.write(b"private")
    file.flush()
    print("writing", flush=True)
    sys.stdin.read()
"""


def test_the_next_run_removes_a_killed_runs_copy_but_not_a_living_ones(tmp_path):
    def write(name):
        with writing(tmp_path / name, force=False) as file:
            file.write(b"whole")
        return sorted(path.name for path in tmp_path.rglob("*") if path.is_file())

    command = [sys.executable, "-c", _WRITER, str(tmp_path / "killed")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"writing\n"
        assert write("first") == ["first", "partial"]
        other.kill()
    assert write("second") == ["first", "second"]
    assert len(list(tmp_path.iterdir())) == 2
