from hypothesis import given
from hypothesis import strategies as st

from wikifact_worker.judges.remote.forms import SECTION_BYTES, sections

PIECES = st.sampled_from(["# Title\n", "\n", "word " * 700, "字" * 4000, "x" * 9500, "```\n", "🙂"])


@given(st.lists(PIECES, max_size=12).map("".join))
def test_sections_are_small_and_add_up_to_the_document(text):
    found = [section.text for section in sections(text)]
    assert "".join(found) == text
    assert all(0 < len(part.encode()) <= SECTION_BYTES for part in found)


def test_a_section_ends_before_a_heading_and_a_comment_in_code_is_none():
    first = "# Guide\n\n## Old\n\n```\n# a comment\n```\n" + "Some words.\n\n" * 500
    one, two = sections(first + "## New\n\n" + "Other words.\n\n" * 500)
    assert (one.text, one.opening) == (first, "")
    assert two.headings == "# Guide\n## Old"
    assert two.opening.startswith("# Guide")
