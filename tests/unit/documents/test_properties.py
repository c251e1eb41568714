"""What holds for every document."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.documents.statements import read
from wikifact.domain import limits

NAMES = st.sampled_from(["README.md", "guide.rst", "notes.txt", "adr/1.md", "a.mdx"])
PIECES = [
    *("\n", "\n\n", "\n\n", "  ", "\t", "# ", "- ", "1. ", "> ", ": ", "**", "`", "```", "|", "::"),
    *("===", "---", "=== ===", "+--+--+", "|--|--|", "!!! note", ".. note:: ", ".. list-table::"),
    *("<p>", "<tr><td>", "</tr>", "<li>", "[a](b)", "Never:", "Status", "make all # build it"),
    *("The port is 80. ", "It lasts 5 s. ", "Jobs run at night", "Default: 3. ", "缓存每天清空。"),
    *("\x0c", "\u2028", "\xa0", "\x02", "\x00", "For example", "* - "),
    *("~~", "<del>", "</Tab>", '<Tab title="a">', ":::", "{{", "}}", "|a|", ".. ", "[^a]", "$ "),
    *("[!tip] ", "<sup>", ".. data:: ", ".. csv-table::", "   ", "<dt>", "<h2>", "[1]_", "{/*"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@settings(max_examples=400)
@given(NAMES, TEXTS, st.sampled_from(["\n", "\r\n", "\r"]))
def test_every_quote_starts_on_its_line(name, text, line_end):
    text = text.replace("\n", line_end)
    starts = [0, *(end.end() for end in re.finditer(line_end, text)), len(text) + 1]
    for statement in read(name, text).statements:
        at = text.find(statement.quote, starts[statement.line - 1])
        assert 0 <= at < starts[statement.line]
        assert statement.quote.strip()
        assert 0 < len(statement.claim) <= limits.CLAIM_CHARS


@given(NAMES, TEXTS, st.sampled_from(["\r\n", "\r"]))
def test_line_ends_change_no_claim(name, text, line_end):
    plain, other = read(name, text).statements, read(name, text.replace("\n", line_end)).statements
    assert [(s.claim, s.line) for s in plain] == [(s.claim, s.line) for s in other]


PASSAGES = {
    "md": ["## Windows", "Never:\n\n- push\n\t- to `main`", "Build:\n\n\tmake all", "-\tPort: 80"],
    "rst": ["Windows\n-------", "Build::\n\n\tmake all", ".. note::\n\n\tThe port is 80."],
    "txt": ["WINDOWS", "Build:\n\n\tmake all", "*\tThe port is 80."],
}
VARIANTS = [
    lambda text: "\ufeff" + text,
    lambda text: text.expandtabs(4),
    lambda text: text.replace("\n", " \n"),
    lambda text: text.replace("\n", "\r\n"),
    lambda text: f"---\nlayout: page\ntags: [a, b]\n---\n{text}",
    lambda text: f"\ufeff+++\r\nweight = 3\r\n+++\r\n\r\n{text}",
    lambda text: f"\n\n{text.rstrip()}",
]


@given(st.sampled_from(list(PASSAGES)), st.sampled_from(VARIANTS), st.data())
def test_ordinary_variants_give_the_clean_files_claims(suffix, variant, data):
    passages = data.draw(st.lists(st.sampled_from(PASSAGES[suffix]), max_size=5))
    text = "\n\n".join(["Ledger", "Jobs last 5 s.", *passages]) + "\n"
    clean, other = (read(f"a.{suffix}", one).statements for one in (text, variant(text)))
    assert clean
    assert [s.claim for s in clean] == [s.claim for s in other]


@given(st.lists(st.integers(1, 999), min_size=4, max_size=4, unique=True), st.integers(0, 3))
def test_a_changed_value_changes_one_claim(values, place):
    text = (
        "# Ledger\n\nJobs last {} s. Logs are kept for {} days.\n\n## Limits\n\n"
        "- `--size` - The largest upload. Default: {}.\n\n| Plan | Seats |\n|-|-|\n| Team | {} |\n"
    )
    edited = [1000 if at == place else value for at, value in enumerate(values)]
    old, new = (
        {s.claim for s in read("a.md", text.format(*v)).statements} for v in (values, edited)
    )
    assert len(old - new) == len(new - old) == 1


@pytest.mark.parametrize("name", ["a.md", "a.rst", "a.txt"])
def test_deep_nesting_and_an_endless_sentence_leave_the_rest_readable(name):
    deep = "".join(f"{'  ' * depth}- item {depth}\n" for depth in range(300))
    text = f"The port is 80.\n\n{deep}\n{'> ' * 3000}x\n\n{'word ' * 5000}\n\nJobs last 5 s."
    found = [statement.claim for statement in read(name, text).statements]
    assert (found[0], found[-1]) == ("The port is 80.", "Jobs last 5 s.")
    assert max(map(len, found)) <= limits.CLAIM_CHARS
