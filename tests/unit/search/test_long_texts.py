"""The passages of a long text, and what counts as quoting an error."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.domain.limits import PASSAGE_CHARS
from wikifact.search import passages
from wikifact.search.relevance import Failure

STACK = (
    'Traceback (most recent call last):\n  File "{}", line 3, in main\n    load(MAX_POOL_SIZE)\n'
)
OUTPUT = f"Exit code 1\n{STACK.format('app.py')}OSError: ECONNRESET while reading from port 5432"


@given(st.text(), st.integers(1, 200))
def test_passages_are_short_and_distinct(text, times):
    found = passages.split(text * times)
    assert all(0 < len(passage) <= PASSAGE_CHARS for passage in found)
    assert len(set(found)) == len(found)


def test_a_wrapped_sentence_is_one_passage_and_a_logs_line_counts_once():
    start = "When the nightly export runs at the same time as the backup does, the"
    text = f"# Report\n{start}\nledger locks up. It took three days.\njob 1 lost\njob 22 lost"
    assert passages.split(text) == [
        f"{start} ledger locks up.",
        "It took three days.",
        "job 1 lost",
    ]


@pytest.mark.parametrize(
    ("claim", "quotes"),
    [
        ("ECONNRESET comes from the VPN.", True),
        ('"While reading from" means that the proxy is down.', True),
        ("It fails while reading from port 6543, unless the tunnel is up.", True),
        ("`MAX_POOL_SIZE` is 10, and `load` is in `app.py`.", False),
        ("The database's port is 5432, and it doesn't allow reading.", False),
    ],
)
def test_a_claim_quotes_an_error_by_its_words_and_not_by_its_subject(claim, quotes):
    assert Failure(OUTPUT).is_quoted_in(claim) == quotes


@pytest.mark.parametrize(
    ("stored", "repeated"),
    [
        ("OSError: ECONNRESET while reading from port 1", True),
        (STACK.format("a/long/way/" * 20) + OUTPUT.rpartition("\n")[2], True),
        (STACK.format("other.py") + "KeyError: 'region'", False),
        (STACK.format("app.py") + "KeyError: 'region'", False),
        ("Exit code 1", False),
    ],
)
def test_lines_that_all_failures_share_do_not_make_an_output_the_same(stored, repeated):
    failure = Failure(OUTPUT)
    assert failure.repeats(stored) == repeated
    assert not repeated or any(piece in stored for piece in failure.pieces())
