"""What holds for every document."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.documents.statements import extract
from wikifact.domain import limits

NAMES = st.sampled_from(["README.md", "guide.rst", "notes.txt", "adr/1.md"])
PIECES = [
    *("\n", "\n\n", "\n\n", "  ", "\t", "# ", "- ", "1. ", "> ", ": ", "**", "`", "```", "|", "::"),
    *("===", "---", "=== ===", "+--+--+", "|--|--|", "!!! note", ".. note:: ", ".. list-table::"),
    *("<p>", "<tr><td>", "</tr>", "<li>", "[a](b)", "Never:", "Status", "make all # build it"),
    *("The port is 80. ", "It lasts 5 s. ", "Jobs run at night", "Default: 3. ", "缓存每天清空。"),
    *("\x0c", "\u2028", "\xa0", "\x02", "\x00", "For example", "* - "),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@settings(max_examples=400)
@given(NAMES, TEXTS, st.sampled_from(["\n", "\r\n", "\r"]))
def test_every_quote_starts_on_its_line(name, text, line_end):
    text = text.replace("\n", line_end)
    starts = [0, *(end.end() for end in re.finditer(line_end, text)), len(text) + 1]
    for statement in extract(name, text):
        at = text.find(statement.quote, starts[statement.line - 1])
        assert 0 <= at < starts[statement.line]
        assert statement.quote.strip()
        assert 0 < len(statement.claim) <= limits.CLAIM_CHARS


@given(NAMES, TEXTS, st.sampled_from(["\r\n", "\r"]))
def test_line_ends_change_no_claim(name, text, line_end):
    plain, other = extract(name, text), extract(name, text.replace("\n", line_end))
    assert [(s.claim, s.line) for s in plain] == [(s.claim, s.line) for s in other]


@given(st.lists(st.integers(1, 999), min_size=4, max_size=4, unique=True), st.integers(0, 3))
def test_a_changed_value_changes_one_claim(values, place):
    text = (
        "# Ledger\n\nJobs last {} s. Logs are kept for {} days.\n\n## Limits\n\n"
        "- `--size` - The largest upload. Default: {}.\n\n| Plan | Seats |\n|-|-|\n| Team | {} |\n"
    )
    edited = [1000 if at == place else value for at, value in enumerate(values)]
    old, new = ({s.claim for s in extract("a.md", text.format(*v))} for v in (values, edited))
    assert len(old - new) == len(new - old) == 1


@pytest.mark.parametrize("name", ["a.md", "a.rst", "a.txt"])
def test_deep_nesting_and_an_endless_sentence_leave_the_rest_readable(name):
    deep = "".join(f"{'  ' * depth}- item {depth}\n" for depth in range(300))
    text = f"The port is 80.\n\n{deep}\n{'> ' * 3000}x\n\n{'word ' * 5000}\n\nJobs last 5 s."
    found = [statement.claim for statement in extract(name, text)]
    assert (found[0], found[-1]) == ("The port is 80.", "Jobs last 5 s.")
    assert max(map(len, found)) <= limits.CLAIM_CHARS
