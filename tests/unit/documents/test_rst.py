"""Statements from reStructuredText and plain text."""

import pytest

from wikifact.documents.statements import read
from wikifact.errors import InvalidInput


def claims(text, name="README.rst"):
    return [statement.claim for statement in read(name, text).statements]


def test_titles_fields_and_inline_markup():
    text = (
        "======\nLedger\n======\n\n:Owner: payments team\n\nJobs\n----\n\n"
        "The :class:`~Worker` polls ``queue_`` in `Redis <https://redis.test>`_ every *5* s.\n"
    )
    assert claims(text, "README.RST") == [
        "Ledger: Owner: payments team",
        "Ledger, Jobs: The Worker polls queue_ in Redis every 5 s.",
    ]


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        (".. note:: Jobs over 1 MB\n   are refused.", "Jobs over 1 MB are refused."),
        (".. warning::\n\n   The queue is **not** durable.", "The queue is not durable."),
        (".. option:: --tries\n\n   Default: 3.", "--tries: Default: 3."),
        ("timeout\n    Defaults to 600.", "timeout: Defaults to 600."),
        ("Start the worker with::\n\n    worker run", "Start the worker with: worker run"),
        ("Build with:\n\n.. code-block:: sh\n\n   make all", "Build with: make all"),
        ("Ids go up to 2\\ :sup:`32`.", "Ids go up to 2^32."),
        ("The port is |port|.\n\n.. |port| replace:: 7777", "The port is 7777."),
        ("The port is 80 [1]_.\n\n.. [1] On Linux.", "The port is 80 (On Linux)."),
        (".. tabs::\n\n   .. tab:: Linux\n\n      The port is 80.", "Linux: The port is 80."),
        (".. admonition:: Before v2\n\n   The port is 80.", "Before v2: The port is 80."),
        ("-v  Prints each job.", "-v: Prints each job."),
        (
            ".. data:: POOL\n\n   How many there are.\n\n   .. deprecated:: 2.0",
            "POOL: How many there are. Deprecated since 2.0",
        ),
        ("Do not:\n\n- edit jobs by hand", "Do not: edit jobs by hand"),
    ],
)
def test_directives_terms_and_lead_ins(text, claim):
    assert claims(text) == [claim]


@pytest.mark.parametrize(
    "text",
    [
        ".. include:: {}",
        "- .. include:: {}",
        ".. note:: .. include:: {}",
        ".. raw:: html\n   :file: {}",
        ".. csv-table::\n   :file: {}",
        ".. |a| raw:: html\n   :file: {}\n\nThe port is |a|.",
        ".. |a| replace:: |a| |a|\n\nThe port is |a|.",
        "The port is |undefined|.",
    ],
)
def test_what_cannot_be_resolved_is_reported_and_opens_no_file(tmp_path, text):
    (other := tmp_path / "other.rst").write_text("The port is 80.")
    reading = read("a.rst", text.format(other))
    assert (reading.statements, [one.reason for one in reading.skipped]) == ([], ["unresolved"])


def test_lines_are_exact_at_any_depth():
    text = (
        ".. The port is 82.\n\n.. data:: A\n\n   .. note::\n\n      Jobs last 5 s.\n\n"
        "=== ===\nKey Max\n=== ===\na   1\nb   1\n=== ===\n\n.. note:: The port is 82.\n"
    )
    found = [(s.line, s.quote) for s in read("a.rst", text).statements]
    assert found == [(7, "Jobs last 5 s."), (12, "a   1"), (13, "b   1"), (16, "The port is 82.")]


def test_too_many_lines_are_refused():
    with pytest.raises(InvalidInput, match="20,000 lines"):
        read("a.rst", "a\n" * 20_001)


@pytest.mark.parametrize(
    "table",
    [
        "=====  ======\nQueue  Weight\n=====  ======\nhigh   10\n=====  ======",
        "+-----+------+\n|Queue|Weight|\n+=====+======+\n|high | 10   |\n+-----+------+",
        ".. list-table::\n   :header-rows: 1\n\n   * - Queue\n     - Weight\n"
        "   * - high\n     - 10",
        '.. csv-table::\n   :header: "Queue", "Weight"\n\n   "high", 10',
    ],
)
def test_a_row_is_read_with_its_headers(table):
    assert claims(f"{table}\n\nJobs last 5 s.") == ["Queue: high; Weight: 10", "Jobs last 5 s."]


def test_a_table_whose_cells_span_rows_is_not_guessed_at():
    table = "+---+---+\n| A | B |\n+===+===+\n| 1 | 2 |\n+   +---+\n|   | 3 |\n+---+---+"
    assert claims(table) == []


def test_plain_notes():
    text = (
        "Ledger\n\nDeploys need\nPython 3.9.\n\nBACKUPS\n\nSnapshots last 30 days\n"
        "Restores need two approvals\n\nRegion: eu-west-1\nBucket: *_dump_*\n\n"
        "Never:\n  * delete a snapshot\n"
    )
    assert claims(text, "notes.txt") == [
        "Ledger: Deploys need Python 3.9.",
        "Ledger, BACKUPS: Snapshots last 30 days",
        "Ledger, BACKUPS: Restores need two approvals",
        "Ledger, BACKUPS: Region: eu-west-1. Bucket: *_dump_*",
        "Ledger, BACKUPS: Never: delete a snapshot",
    ]


@pytest.mark.parametrize("name", ["adr/1.rst", "adr/1.txt"])
def test_a_superseded_record_states_nothing(name):
    text = "Queue\n=====\n\nStatus\n------\n\n{}\n\nDecision\n--------\n\nJobs go through Redis.\n"
    assert claims(text.format("Accepted"), name) == ["Queue: Jobs go through Redis."]
    assert claims(text.format("Superseded"), name) == []


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("README.rst", "| Queue | Weight |\n|---|--:|\n| high | 10 |\n| low | 1 |"),
        ("README.txt", "+--+--+\n| Queue | Weight |\n+--+--+\n| high | 10 |\n| low | 1 |\n+--+--+"),
        ("README.txt", "+-+-+\n|Queue|Weight|\n+=+=+\n|high|10|\n+-+-+\n|low|1|\n+-+-+"),
        ("README.txt", "Queue  Weight\n-----  ------\nhigh   10\nlow    1"),
        ("README.txt", "===== ======\nQueue Weight\n===== ======\nhigh  10\nlow   1\n===== ======"),
        ("README.txt", " Queue | Weight\n-------+-------\n high  | 10\n low   | 1"),
    ],
)
def test_a_table_is_read_in_a_format_that_lacks_its_kind(name, table, end):
    text = f"Per pool:\n\n{table}\n\nJobs last 5 s.".replace("\n", end)
    high, low, after = read(name, text).statements
    assert high.claim == "Per pool: Queue: high; Weight: 10"
    assert (low.claim, after.claim) == ("Per pool: Queue: low; Weight: 1", "Jobs last 5 s.")
    assert "low" in low.quote
    assert low.quote in text.splitlines()[low.line - 1]


@pytest.mark.parametrize(
    "table",
    [
        "+-+-+\n|A|B|\n+=+=+\n|1|2|\n+ +-+\n| |3|\n+-+-+",
        "+-+-+\n|A|B|\n+=+=+\n|not|2|\n|on|3|\n+-+-+\n|x|4|\n+-+-+",
        "Queue  Weight\n-----  ------\nhighest one 10",
    ],
)
def test_a_drawn_table_whose_cells_are_unclear_is_reported(table):
    reading = read("README.txt", table)
    assert (reading.statements, {one.reason for one in reading.skipped}) == ([], {"unresolved"})


def test_a_few_words_after_an_admonition_are_its_title():
    assert claims(".. warning:: Before v2\n\n   The port is 9.") == ["Before v2: The port is 9."]


def test_a_trackers_number_keeps_its_role():
    text = "Since :pr:`152` the limit is :const:`0`.\n"
    assert claims(text) == ["Since pr #152 the limit is 0."]
