"""The lines that a caller's claim cites."""

import pytest

from wikifact.domain.documents import Document, lines_of
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput


def document(lines, text="One.\n\nTwo\x0cthree.\nFour.\n"):
    return build(Document, {"name": "a.md", "text": text, "claims": {"claim": "C", "lines": lines}})


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_quote_is_cut_at_an_editors_lines_without_the_blank_ones(end):
    sent = document("2-3", f"\ufeffOne.{end}{end}Two\x0cthree.{end}Four.")
    cut = sent.claims[0].cut_from(lines_of(sent.text))
    assert (cut.quote, cut.line) == ("Two\x0cthree.", 3)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        *((bad, "FIRST-LAST") for bad in ("0", "3-2", "1,3", "L1", "", [1, 2], None, True)),
        ("4-5", "last line is 4"),
        (2, "is blank"),
    ],
)
def test_a_bad_range_is_refused_by_name(lines, cause):
    with pytest.raises(InvalidInput, match=rf"claims\W0\W+lines.*{cause}"):
        document(lines)
