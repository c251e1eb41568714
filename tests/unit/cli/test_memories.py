"""Other tools' memories, in the shapes that their source and documentation give."""

import json
import zipfile
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.errors import InvalidInput
from wikifact_cli import memories
from wikifact_cli.memories import Tool

GRAPH = [
    {"type": "entity", "name": "Billing", "entityType": "service", "observations": ["Port 81", ""]},
    {"type": "entity", "name": "Ledger", "entityType": "service", "observations": []},
    {"type": "relation", "from": "Billing", "to": "Ledger", "relationType": "depends_on"},
]
TABS = {"id": "a1", "memory": "Prefers tabs", "user_id": "alice", "created_at": "2025-03-01T10:00Z"}
NOTE = """\
---
title: "Clock: design"
permalink: clock
---
# Clock: design

Time comes from [[NTP]].

## Observations
- [decision] The face is #fff (since May)
- [ ] Ask about leap seconds

## Relations
- depends_on [[Time Server]]
- [[Calendar]]

## Windows
**Never:**
- call `sleep(0)`

Reset it with:
```sh
w32tm /resync
```

| Setting | Default |
|---|---|
| Drift | 5 s |
"""


def exported(data, tool=None):
    data = data if isinstance(data, bytes) else json.dumps(data, indent=2).encode()
    return memories.from_export(BytesIO(data), "m.json", tool)


def notes(folder, files, tool=None):
    for name, text in files.items():
        (folder / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return memories.from_notes(folder, tool)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_observation_keeps_its_entity_and_a_broken_line_costs_only_itself(encoding):
    found = exported("\r\n".join(["{oops", "", *map(json.dumps, GRAPH)]).encode(encoding))

    assert list(found.facts) == ["Billing (service): Port 81", "Billing depends on Ledger"]
    [origin] = found.facts["Billing (service): Port 81"].evidence
    assert (origin.ref, origin.text) == ("mcp-memory:m.json:3", "Port 81")
    assert all(fact.unverified for fact in found.facts.values())
    assert found.skipped == {
        "not JSON": ["m.json:1"],
        "no text": ["m.json:3"],
        "an entity with no observations": ["m.json:4"],
    }


@pytest.mark.parametrize(
    "export", [[TABS], {"results": [TABS]}, {"memories": [TABS]}, json.dumps(TABS).encode()]
)
def test_a_mem0_memory_keeps_its_user_id_and_date(export):
    [origin] = exported(export).facts["alice: Prefers tabs"].evidence
    assert (origin.ref, origin.observed_at.month) == ("mem0:m.json#a1", 3)


def test_what_mem0_no_longer_serves_is_left_out():
    rows = [TABS, TABS | {"id": "a2"}, TABS | {"id": "a3", "expiration_date": "2020-01-01"}]
    rows += [{"id": "a4", "memory": "x" * 2_001}, {"id": "a5", "memory": "a\0b"}]
    assert exported(rows).skipped == {
        "repeats an earlier entry": ["m.json#a2"],
        "expired": ["m.json#a3"],
        "over 2,000 characters": ["m.json#a4"],
        "not plain text": ["m.json#a5"],
    }
    packed = BytesIO()
    rows = [{"content": state, "state": state, "user_id": "0f3e"} for state in ("active", "paused")]
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("memories.json", json.dumps({"user": {"user_id": "bo"}, "memories": rows}))
    found = exported(packed.getvalue())
    assert (list(found.facts), len(found.skipped)) == (["bo: active"], 1)


@pytest.mark.parametrize(
    "data", [b'{"text": "A.", "memory": 1}\n', b'{"format": "x"}', b'{"txt": "A."}', b"", b"\xff"]
)
def test_our_own_formats_and_their_faults_are_left_to_their_reader(data):
    assert exported(data) is None


def test_each_part_of_a_basic_memory_note_stands_alone(tmp_path):
    found = notes(tmp_path, {"clock.md": NOTE, "face.png": ""})

    assert {text: fact.evidence[0].ref for text, fact in found.facts.items()} == {
        "Clock: design: Time comes from NTP.": "basic-memory:clock.md:7",
        "Clock: design (decision): The face is #fff (since May)": "basic-memory:clock.md:10",
        "Clock: design depends on Time Server": "basic-memory:clock.md:14",
        "Clock: design: Windows: Never: call `sleep(0)`": "basic-memory:clock.md:19",
        "Clock: design: Windows: Reset it with: w32tm /resync": "basic-memory:clock.md:21",
        "Clock: design: Windows: Setting: Drift; Default: 5 s": "basic-memory:clock.md:28",
    }
    assert set(found.skipped) == {"not a Markdown file", "a task", "only a link"}


def test_a_memory_of_claude_code_keeps_its_reason_and_the_users_profile_stays_out(tmp_path):
    matter = "---\nname: x\ndescription: Tests: no mocks\nmetadata:\n  type: {}\n---\n\n"
    files = {
        "MEMORY.md": "- [Tests](tests.md) — no mocks\n\n## Build\n- Run `make` twice\n",
        "tests.md": matter.format("feedback") + "Use a database.\n\n**Why:** a mock hid a bug.\n",
        "me.md": matter.format("user") + "Has two children.",
    }
    found = notes(tmp_path, files)

    assert list(found.facts) == [
        "Build: Run `make` twice",
        "Tests: no mocks: Use a database. Why: a mock hid a bug.",
    ]
    assert list(found.skipped.values()) == [["MEMORY.md:1"], ["me.md"]]


def test_notes_of_no_plain_origin_need_the_tools_name(tmp_path):
    with pytest.raises(InvalidInput, match="--from basic-memory"):
        notes(tmp_path, {"Cache.md": "- [fact] Holds 5 rows"})
    assert list(notes(tmp_path, {}, Tool.BASIC).facts) == ["Cache (fact): Holds 5 rows"]


_KEYS = "type name observations entities relations relationType memory results state id user"
_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["entity", "", "A b"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)


@given(st.lists(_JSON, max_size=3), st.sampled_from([Tool.MCP, Tool.MEM0]))
def test_json_of_any_shape_is_read_or_counted(rows, tool):
    found = exported("\n".join(map(json.dumps, [{"a": 1}, *rows])).encode(), tool)
    assert found.skipped
    assert all(fact.evidence[0].ref.startswith(tool) for fact in found.facts.values())
