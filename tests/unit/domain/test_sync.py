"""The format of a file in `.wikifact/facts`."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

import wikifact_cli
from wikifact.domain.evidence import Evidence
from wikifact.domain.sync import Entry, name_for, parse, render
from wikifact.errors import InvalidInput
from wikifact.safety.echoes import without_echoes

VERSION_1 = """\
---
wikifact: 1
---

The mailer listens on port 2525.

## Evidence

- file: `src/mail.py`
- symbol: `PORT`

  ```
  PORT = 2525

      # The host blocks 25.
  ```

## Rests on

- [host](host.md): The host blocks port 25.

## Scope

- `src/**`
"""
MAILER = Entry(
    claim="The mailer listens on port 2525.",
    evidence=[
        {"kind": "file", "ref": "src/mail.py", "symbol": "PORT"}
        | {"text": "PORT = 2525\n\n    # The host blocks 25."}
    ],
    rests_on=[{"name": "host", "claim": "The host blocks port 25."}],
    scope=["src/**"],
)

STRUCTURE = [
    *("\n", "\r\n", " ", "  ", "\t", "---", "## Evidence", "## Scope", "#", "- file: `a`", "`"),
    *("```", "````", "~~~", "- repo: `x`", "- [a](a.md)", "<<<<<<< HEAD", ">>>>>>> x", "======="),
    *("\\", '"', ":", "wikifact: 2", "\u2028", "\x85", "\x0c", "\ufeff", "\U0001f600", "word"),
]
words = st.lists(st.sampled_from(STRUCTURE) | st.text(max_size=3), min_size=1, max_size=8).map(
    "".join
)
pieces = st.fixed_dictionaries(
    {"kind": st.sampled_from(["file", "command", "user"]), "ref": words, "text": words},
    optional={"symbol": words, "repo": words},
)
premises = st.fixed_dictionaries({"name": st.just("a.b-1")}, optional={"claim": words})
entries = st.fixed_dictionaries(
    {
        "claim": words,
        "evidence": st.lists(pieces, max_size=2),
        "rests_on": st.lists(premises, max_size=2),
        "scope": st.lists(words, max_size=2),
    }
)


@given(entries)
def test_no_text_forges_a_field_and_every_entry_is_read_back(fields):
    try:
        entry = Entry(**fields)
    except ValidationError:
        return
    text = render(entry)
    assert parse(text) == entry
    assert parse("\ufeff" + text.replace("\n", "\r\n")) == entry


@given(st.lists(st.sampled_from([*STRUCTURE, *VERSION_1.split("\n")]), max_size=12))
def test_any_text_is_an_entry_or_an_error_with_its_line(lines):
    try:
        entry = parse("\n".join(lines))
    except InvalidInput as error:
        entry = str(error)
    assert re.match(r"\d+: \w", entry) if isinstance(entry, str) else parse(render(entry)) == entry


def test_version_1_keeps_its_bytes_and_its_name():
    assert (parse(VERSION_1), render(MAILER)) == (MAILER, VERSION_1)
    assert name_for(MAILER) == "a47408879a89"


def test_a_file_is_read_as_a_person_saves_it():
    typed = (
        "\n\nThe mailer listens\non port 2525.  \n\n\n### evidence:\n* File: src/mail.py\n"
        "* symbol: PORT\n~~~python\nPORT = 2525\n\n    # The host blocks 25.\n~~~\n"
        "## Rests on\n- [the host](./host.md): The host blocks port 25.\n## Scope\n- src/**"
    )
    assert parse(typed) == MAILER


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("wikifact: 1", "colour: red\nwikifact: 2", "3: is in format 2.*upgrade"),
        ("wikifact: 1", "wikifact: 1\ncolour: red", "3: the front matter holds only"),
        ("  PORT = 2525", "<<<<<<< HEAD\n  PORT = 2525", "13: has a merge marker"),
        ("25.\n  ```", "25.", "12: the quote does not end"),
        ("## Scope", "## Notes", "22: the only headings"),
        ("- file:", "- rumour:", "9: expected - file"),
        ("src/mail.py", "../other/mail.py", "9: the path leads outside"),
        ("src/mail.py", "/etc/passwd", "9: the path leads outside"),
        ("src/**", "../**", "24: scope is outside"),
        ("(host.md)", "(../../host.md)", "20: expected a link"),
        ("The mailer listens on port 2525.", "", "7: claim is empty"),
        ("The mailer", "x" * 2000, "5: claim.*2,?000"),
        ("PORT = 2525", "PORT\0", "13: holds a NUL"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, error):
    with pytest.raises(InvalidInput, match=f"^{error}"):
        parse(VERSION_1.replace(old, new))


@pytest.mark.parametrize("page", ["sync/sync.md", "../../docs/reference/sync-format.md"])
def test_the_examples_in_the_docs_are_what_sync_writes(page):
    text = (Path(wikifact_cli.__file__).parent / page).read_text()
    [example] = re.findall(r"````markdown\n(.*?)````", text, re.DOTALL)
    assert render(parse(example)) == example


@pytest.mark.parametrize(
    ("kind", "ref", "counts"),
    [
        ("file", ".wikifact/facts/a.md:5", False),
        ("document", "C:\\shop\\.wikifact\\README.md", False),
        ("command", "grep -r port .wikifact", False),
        ("command", "cat .wikifact/facts/a.md", False),
        ("file", "docs/about.wikifact.md:1", True),
        ("command", "tail ~/.wikifact/logs/worker.log", True),
    ],
)
def test_the_folder_is_no_evidence(kind, ref, counts):
    assert bool(without_echoes(Evidence(kind=kind, ref=ref, text="PORT = 2525"))) == counts
