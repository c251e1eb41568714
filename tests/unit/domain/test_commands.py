"""Commands store the JSON that was always stored, and read all of it back."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.domain import commands, limits
from wikifact.domain.documents import Document
from wikifact.domain.inputs import Retraction, Submission
from wikifact.domain.requests import RequestKind
from wikifact_worker.handlers.table import HANDLERS

FACT = "f_7k2m9q4x0abc"
QUOTE = {"kind": "file", "ref": "a.py:1", "text": "a = 1"}
STORED = [
    ("claim", {"claim": "A is 1.", "evidence": [QUOTE], "corrects": FACT}),
    ("claim", {"claim": "A.", "corrects": None, "ingest": {"verbatim": True, "batch": None}}),
    ("ingest", Document(name="a.md", text="A is 1.").model_dump()),
    ("import", {"facts": [{"id": FACT, "text": "A.", "evidence": [QUOTE]}], "links": []}),
    ("import", {"facts": [{"id": FACT, "text": "A.", "repeat": 1}], "links": [[FACT, "f_b"]]}),
    ("import", {}),
    ("verify", {"findings": [{"fact_id": FACT, "position": 0, "found": "present"}]}),
    ("reread", {"fact": FACT, "claim": "A.", "commit": None}),
    ("review", {"fact": FACT, "claim": "A."}),
    ("expire", {"facts": [FACT]}),
    ("keep", {"fact": FACT, "keep": "this"}),
    ("retract", {"fact": FACT, "reason": "No.", "if_version": None}),
    ("revert", {"fact": FACT, "reason": None, "version": None}),
    (
        "sync",
        {"repo": "shop", "commit": "ab12", "committed_at": "2026-03-01T00:00:00Z", "committed": []}
        | {"written": [{"name": "a", "fact_id": FACT, "entry": None}]},
    ),
    ("rejudge", {}),
    ("purge", {}),
    ("cleanup", {}),
    ("cleanup", {"facts": []}),
    ("undo", {"request": "r_a"}),
    ("answers", {"answers": [{"question": "q_a", "choice": "holds"}]}),
    (
        "answer",
        {"answer": {"question": "q_a", "choice": "holds"}, "conversation": None, "claim": "q_a"},
    ),
    (
        "model_answer",
        {"question": "q_a", "claim": "A.", "digest": "00", "choice": None, "text": None}
        | {"sure": False, "reason": "", "seconds": 0.5},
    ),
    ("pages", {"edit": {"summary": "Add a", "changes": [{"slug": "a", "content": "A."}]}}),
    ("pages", {"check": "all"}),
    (
        "pages",
        {"check": "part", "slug": "a", "sha": "0", "state": "3", "said": [[1, "A."]], "last": True},
    ),
]


@pytest.mark.parametrize(("kind", "payload"), STORED)
def test_a_command_stores_what_it_was_read_from(kind, payload):
    command = commands.read(kind, payload)
    assert (command.kind, command.payload()) == (kind, payload)


def test_every_kind_has_an_example():
    assert {kind for kind, _ in STORED} == set(get_args(RequestKind))


@pytest.mark.parametrize("name", ["archive-1.jsonl", "doubts-archive-1.jsonl"])
def test_every_request_of_an_old_archive_is_read(name):
    lines = (Path(__file__).parents[2] / "fixtures" / name).read_text().splitlines()
    rows = [line["row"] for line in map(json.loads, lines) if line.get("table") == "requests"]
    assert rows
    for row in rows:
        command = commands.read(row["kind"], row["payload"])
        if isinstance(command, commands.Dropped):
            assert row["outcome"]
        else:
            assert command.kind == row["kind"]
            assert getattr(command, "claim", None) == row["payload"].get("claim")


words = st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=20)
moments = st.floats(0, 1.5e9).map(lambda seconds: datetime.fromtimestamp(seconds, UTC))
quotes = st.fixed_dictionaries(
    {"kind": st.sampled_from(["file", "user"]), "ref": words, "text": words},
    optional={"observed_at": st.none() | moments, "repo": words, "checked": st.booleans()},
)
submissions = st.fixed_dictionaries(
    {"claim": words},
    optional={
        "evidence": st.lists(quotes, max_size=3),
        "corrects": st.sampled_from([None, FACT]),
        "key": words,
        "whole": st.booleans(),
    },
).map(Submission.model_validate)


@given(submissions)
@settings(derandomize=True, max_examples=50, deadline=None)
def test_a_claim_is_stored_without_its_key_or_defaults_and_read_back(submission):
    command = commands.SubmitClaim.of(submission)
    stored = json.loads(json.dumps(command.payload()))
    assert stored == submission.model_dump(mode="json", exclude={"key"}, exclude_defaults=True)
    assert dict(commands.read("claim", stored)) == dict(submission) | {"key": None}


def test_a_command_names_the_facts_that_must_exist():
    claim = commands.SubmitClaim(claim="A.", corrects="f_a", rests_on=["f_b"])
    assert claim.facts_named == ["f_a", "f_b"]
    assert commands.RetractFact.of(Retraction(reason="No."), fact=FACT).facts_named == [FACT]


def test_what_would_now_fail_a_check_of_length_or_time_is_still_read():
    long, later = "x" * (limits.QUOTE_CHARS + 1), "2999-01-01T00:00:00Z"
    payload = {"claim": long, "evidence": [QUOTE | {"text": long, "observed_at": later}]}
    command = commands.read("claim", payload)
    assert command.evidence[0].observed_at.year == 2999
    assert command.payload() == payload


@pytest.mark.parametrize("kind", ["pages", "verify", "ingest", "sync"])
def test_a_dropped_payload_is_read_as_that(kind):
    assert isinstance(commands.read(kind, {}), commands.Dropped)


@pytest.mark.parametrize(
    ("payload", "problem"),
    [
        ({}, "claim is required"),
        ({"claim": "A.", "evidence": [{"kind": "user"}]}, "evidence.0.ref"),
    ],
)
def test_an_unreadable_payload_says_what_is_wrong(payload, problem):
    with pytest.raises(commands.Unreadable, match=problem):
        commands.read("claim", payload)


def test_every_command_has_a_handler():
    defined = {one for one in vars(commands).values() if isinstance(one, type)}
    concrete = {
        one for one in defined if issubclass(one, commands.Command) and hasattr(one, "kind")
    }
    assert HANDLERS.keys() == concrete | {commands.Dropped}
