"""A number and its words agree."""

import pytest

from wikifact.text.plurals import counted


@pytest.mark.parametrize(
    ("number", "regular", "irregular"),
    [
        (0, "0 facts", "0 requests wait"),
        (1, "1 fact", "1 request waits"),
        (1001, "1,001 facts", "1,001 requests wait"),
    ],
)
def test_only_one_takes_the_singular(number, regular, irregular):
    assert counted(number, "fact") == regular
    assert counted(number, "request waits", "requests wait") == irregular
