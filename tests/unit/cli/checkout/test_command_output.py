"""Output of grep, cat and the like becomes a quote of the file, where that is certain."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkout_rig import Place
from wikifact_cli.checkout.command_output import printed_lines
from wikifact_cli.checkout.evidence import EvidenceReader
from wikifact_cli.checkout.files import Files

TWINS = "search:\n  enabled: true\n\nmail:\n  enabled: true\n  port: 25\n"


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    place = Place(tmp_path_factory.mktemp("output") / "shop")
    place.git("init", "-b", "main")
    files = {
        "conf/my-app.yml": TWINS,
        "b.py": "port = 80\n",
        "ports": "80:8080\n",
        ".gitignore": ".env\n",
    }
    place.commit(files | {".env": "port = 1\n", "../outside": "port = 2\n", "many": "x\ny\n" * 30})
    return place


def read(repo, command, output=None):
    output = output or subprocess.check_output(command, shell=True, cwd=repo.root, text=True)
    piece = {"kind": "command", "ref": command, "text": output}
    return EvidenceReader(Files(repo.root), {"main"}).for_submission({"evidence": piece})[
        "evidence"
    ]


@pytest.mark.parametrize(
    ("command", "refs"),
    [
        ("grep -n port b.py", "b.py:1"),
        ("grep enabled conf/my-app.yml", "conf/my-app.yml:2 conf/my-app.yml:5"),
        ("grep -rn -A1 mail conf 2>/dev/null | head -5", "conf/my-app.yml:4-5"),
        ("git grep 'port[: ]'", "b.py:1 conf/my-app.yml:6"),
        ("git grep --heading -n 'port[: ]'", "b.py:1 conf/my-app.yml:6"),
        ("cat -n conf/my-app.yml", "conf/my-app.yml:1-6"),
        ("cat b.py ports", "b.py:1 ports:1"),
        ("cd conf && sed -n 5p my-app.yml", "conf/my-app.yml:5"),
        ("tail -n2 b.py conf/my-app.yml", "b.py:1 conf/my-app.yml:5-6"),
    ],
)
def test_lines_that_are_found_become_checked_quotes(repo, command, refs):
    pieces = read(repo, command)
    assert [piece["ref"] for piece in pieces] == refs.split()
    assert {(piece["kind"], piece["checked"], piece["branch"]) for piece in pieces} == {
        ("file", True, "main")
    }


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("grep -c port b.py", None),
        ("grep -l port b.py", None),
        ("sed s/80/81/ b.py", None),
        ("grep -m1 enabled conf/my-app.yml", None),
        ("grep -n x many", None),
        ("cat .env", None),
        ("cat ../outside", None),
        ("cat b.py", "port = 80\nport = 81"),
        ("ssh prod cat b.py", "port = 80"),
        ("touch ran && cat b.py", "port = 80"),
        ("cat 'b.py", "port = 80"),
    ],
)
def test_other_output_stays_a_commands(repo, command, output):
    [piece] = read(repo, command, output)
    assert (piece["kind"], piece["ref"], "checked" in piece) == ("command", command, False)
    assert not (repo.root / "ran").exists()


WORDS = st.lists(st.sampled_from([*"\n:-|'\0/~ 15", "b.py", "port = 80", "cd ", "x" * 300])).map(
    "".join
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(WORDS, WORDS)
def test_only_lines_that_were_printed_are_quoted(repo, arguments, output):
    for file, lines in printed_lines(Files(repo.root), f"cat b.py {arguments}", output):
        assert all(file.text.lines[line] in output for line in lines)
