"""The diff parser, and what a diff does to pages, with no server."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.errors import InvalidInput
from wikifact.kirograph import diff as diffs
from wikifact.kirograph.diff import PER_PAGE, parse_diff, steps_for
from wikifact.pages.edits import apply_changes
from wikifact.pages.parsing import parse_page

PAGE = """\
# Queue

## Decisions

- 2025-05-01 — Jobs wait in Redis

## Sources

- ADR-1.md (2025-05-01)
"""


def block(text="Text.", **header):
    return f"WIKI_DIFF_START\n{json.dumps(header)}\n{text}\nWIKI_DIFF_END\n"


def dispute(**fields):
    line = {
        "page": "queue",
        "section": "Decisions",
        "existing": "Jobs wait in Redis",
        "incoming": "Jobs wait in Postgres",
        "source": "ADR-2.md",
        "existingDate": "2025-05-01",
        "incomingDate": "2025-06-15",
    }
    return f"WIKI_DIFF_CONFLICTS\n{json.dumps(line | fields)}\nWIKI_DIFF_CONFLICTS_END\n"


def applied(text, auto=True, page=PAGE):
    steps = steps_for(parse_diff(text), {"queue": page}, auto)
    return apply_changes({"queue": page}, [step for _, step in steps.changes]), steps


def meaning(diff):
    return [(b.header, b.text) for b in diff.blocks], [c for _, c in diff.conflicts]


GOOD = block(page="first")


@pytest.mark.parametrize(
    ("bad", "line", "cause"),
    [
        ('WIKI_DIFF_START\n{"page": "a",\nText.\nWIKI_DIFF_END', 6, "valid JSON"),
        ("WIKI_DIFF_START\n[1]\nWIKI_DIFF_END", 6, "JSON object"),
        ("WIKI_DIFF_START\n" + "[" * 100_000 + "\nWIKI_DIFF_END", 6, "nested too deeply"),
        ("WIKI_DIFF_START\nWIKI_DIFF_END", 6, "header is missing"),
        ('WIKI_DIFF_START\n{"page": "a"}\nText.', 5, "no WIKI_DIFF_END"),
        ('WIKI_DIFF_START\n{"page": "a"}\n' + GOOD, 5, "before the WIKI_DIFF_START on line 7"),
        (block("```\ncode", page="a"), 5, "line 7 leaves open"),
        ('WIKI_DIFF_START {"page": "a"}\nText.', 5, "alone on its line"),
        ('{"page": "a"}\nWIKI_DIFF_END', 6, "no line WIKI_DIFF_START"),
        ('WIKI_DIFF_START\n{"page": "a", "page": "b"}\nWIKI_DIFF_END', 6, "given twice"),
        (block(page="a", action="delete"), 6, "action"),
        (block(page="a", section="S", mode="merge"), 6, "mode"),
        (block(page="a", mode="replace"), 6, "needs a section"),
        (block(page="a", secton="S"), 6, "did you mean section"),
        (block(action="append"), 6, "page is required"),
        *((block(page=slug), 6, "page must") for slug in ("../x", "/etc/x", "a/../../x", "a\\b")),
        (dispute(incomingDate="15/06/2025"), 6, "incomingDate must be a date"),
        (dispute(incomingDate="2025-13"), 6, "incomingDate must be a date"),
        (dispute(incomingDate=2025), 6, "incomingDate must be a date"),
        (dispute(existing=""), 6, "existing is empty"),
        (dispute().removesuffix("WIKI_DIFF_CONFLICTS_END\n"), 5, "no WIKI_DIFF_CONFLICTS_END"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_fault_names_its_block_and_line(bad, line, cause):
    with pytest.raises(
        InvalidInput, match=f"^Nothing was applied: block 2, line {line}: .*{cause}"
    ):
        parse_diff(GOOD + bad)


def test_text_without_a_block_is_refused_and_no_text_is_no_change():
    with pytest.raises(InvalidInput, match="no line WIKI_DIFF_START"):
        parse_diff("I updated the wiki.")
    assert meaning(parse_diff(" \n")) == ([], [])


def test_a_diff_past_a_limit_is_refused():
    for text in (GOOD * (diffs.BLOCKS + 1), "x" * (diffs.DIFF_CHARS + 1), GOOD * (PER_PAGE + 1)):
        with pytest.raises(InvalidInput, match=r"may hold|over the limit|may name"):
            applied(text)
    with pytest.raises(InvalidInput, match=r"block 2, line 6: .*over 200,000"):
        applied(block("x" * 150_000, page="a") * 2)


@pytest.mark.parametrize("date", ["2025/6/15", "20250615", "2025-06-15T02:00:00+02:00"])
def test_other_spellings_of_a_date_mean_the_same(date):
    assert meaning(parse_diff(dispute(incomingDate=date))) == meaning(parse_diff(dispute()))


def test_a_header_may_be_loose_in_letter_case_and_bring_other_fields():
    loose = block(Action="Upsert", page="queue.md", section="S", title=None, sources=["a"])
    assert meaning(parse_diff(loose)) == meaning(parse_diff(block(page="queue", section="S")))


@pytest.mark.parametrize("slug", ["queue", "Queue", "queue.md"])
def test_create_never_overwrites(slug):
    with pytest.raises(InvalidInput, match="block 1, line 2: the page exists"):
        applied(block(action="create", page=slug, title="Queue"))


def test_a_section_is_not_matched_by_a_prefix():
    after, _ = applied(block("Cold.", page="queue", section="Dec", mode="replace"))
    assert after["queue"] == PAGE.replace("## Sources", "## Dec\n\nCold.\n\n## Sources")


def test_upsert_appends_or_replaces_and_does_not_repeat_the_heading():
    after, _ = applied(block("## Decisions\n- Next", page="QUEUE", section="decisions"))
    assert after == {"queue": PAGE.replace("Redis\n", "Redis\n- Next\n")}
    after, _ = applied(block("- Next", page="queue", section="Decisions", mode="replace"))
    assert after == {"queue": PAGE.replace("2025-05-01 — Jobs wait in Redis", "Next")}


def test_appended_text_stays_out_of_the_sources_and_its_sources_join_them():
    after, _ = applied(block("- Late\n\n## Sources\n- B.md", action="append", page="queue"))
    assert after["queue"] == PAGE.replace("Redis\n", "Redis\n- Late\n") + "- B.md\n"


@pytest.mark.parametrize("action", ["upsert", "append"])
def test_upsert_and_append_create_a_missing_page(action):
    assert applied(block(action=action, page="arch/new"))[0] == {
        "arch/new": "# arch/new\n\nText.\n"
    }


@pytest.mark.parametrize("text", ["Text.", "# New\n\nText.", "---\nnumber: 1\n---\nText."])
@pytest.mark.parametrize("action", ["create", "upsert"])
def test_a_new_page_has_its_title_once(text, action):
    after, _ = applied(block(text, action=action, page="n", title="New"))
    meta = parse_page("n", after["n"]).meta
    assert (meta.title, len(meta.headings), meta.faults) == ("New", 1, [])


def test_a_page_about_a_schema_does_not_land_in_the_wikis_own():
    with pytest.raises(InvalidInput, match="SCHEMA is the wiki's own page"):
        steps_for(parse_diff(block(page="schema")), {"SCHEMA": "# Wiki Schema\n"}, False)


NEW_ITEM = "- 2025-06-15 — Jobs wait in Postgres"


@pytest.mark.parametrize(
    "blocks",
    [
        "",
        *(
            block(NEW_ITEM, page="queue", section="Decisions", mode=m)
            for m in ("append", "replace")
        ),
    ],
)
def test_a_newer_claim_replaces_the_old_one_and_leaves_a_note(blocks):
    after, steps = applied(blocks + dispute())
    note = "> Superseded on 2025-06-15 by ADR-2.md: ~~Jobs wait in Redis~~ (2025-05-01)"
    assert f"## Decisions\n\n{NEW_ITEM}\n\n{note}\n\n## Sources" in after["queue"]
    assert "\n- ADR-2.md (" in after["queue"]
    assert (len(steps.resolved), steps.pending) == (1, [])
    assert applied(dispute(), page=after["queue"])[0] == after


@pytest.mark.parametrize(
    ("existing", "incoming"),
    [("2025-05-01", "2025-06"), ("2025-05", "2025/6"), ("2024", "2025"), ("2024-06", "2025-06-15")],
)
def test_a_month_or_a_year_settles_a_conflict_that_lies_outside_it(existing, incoming):
    after, steps = applied(dispute(existingDate=existing, incomingDate=incoming))
    assert (len(steps.resolved), "~~Jobs wait in Redis~~" in after["queue"]) == (1, True)


@pytest.mark.parametrize("section", [None, "Decisions"])
def test_append_replaces_nothing_whatever_its_mode(section):
    header = {"action": "append", "page": "queue", "section": section}
    after, _ = applied(block("- Late", **header, mode="replace"))
    assert after == {"queue": PAGE.replace("Redis\n", "Redis\n- Late\n")}


def test_superseding_leaves_no_hole_in_a_sentence_and_no_longer_number_changed():
    page = "# Q\n\n## Decisions\n\nWe use v2 now, not v2.5.\n\nStaging has v3.\n"
    after, _ = applied(dispute(existing="v2", incoming="v3"), page=page)
    assert "We use v3 now, not v2.5." in after["queue"]


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"incomingDate": "2025-04-01"}, "not newer"),
        ({"incomingDate": "2025-05-01"}, "not newer"),
        ({"incomingDate": "2025"}, "not newer"),
        ({"existingDate": "2025-06"}, "do not show"),
        ({"existingDate": "2025"}, "do not show"),
        ({"existingDate": None}, "date is missing"),
        ({"page": "other"}, "no page"),
        ({"section": "Dec"}, "no such section"),
        ({"existing": "Redis holds the jobs"}, "does not have"),
        ({"section": None, "existing": "2025-05-01"}, "more than once"),
    ],
)
def test_a_conflict_that_code_cannot_settle_is_pending(fields, why):
    after, steps = applied(dispute(**fields))
    [(_, pending)] = steps.pending
    assert (after, steps.resolved) == ({}, [])
    assert why in pending.why


_WORDS = st.text("abcXYZ äö凌-_.:#*{}\"'\u2028\x0c", max_size=20)
_NAME = st.from_regex(r"x[a-z0-9]{1,6}", fullmatch=True)
_FENCED = st.sampled_from(["```\nWIKI_DIFF_END\n```", "- ~~~\n  WIKI_DIFF_START\n  ~~~"])
_LINE = _WORDS | _FENCED | st.sampled_from(["See WIKI_DIFF_END here.", "```a``` b", "## Part"])
_TEXT = st.lists(_LINE, max_size=5).map(lambda lines: "\n".join(lines).rstrip().lstrip("\n"))
_HEADER = st.fixed_dictionaries(
    {"page": st.lists(_NAME, min_size=1, max_size=3).map("/".join)},
    optional={"action": st.sampled_from(["create", "upsert", "append"]), "section": _NAME},
)
_BLOCKS = st.lists(st.tuples(_HEADER, _TEXT), min_size=1, max_size=4)


def written(blocks, between=""):
    return between.join(block(text, **header) for header, text in blocks)


@given(_BLOCKS, st.sampled_from(["", "\n", "Next:\n", "```\n\n```text\n"]))
def test_what_is_written_is_what_is_parsed(blocks, between):
    parsed = parse_diff(written(blocks, between)).blocks
    assert [(b.header.model_dump(exclude_unset=True), b.text) for b in parsed] == blocks


@given(_BLOCKS, st.sampled_from(["\r\n", "\r"]), st.sampled_from(["", "  ", "\t"]))
def test_line_ends_a_byte_order_mark_and_indentation_change_nothing(blocks, end, indent):
    clean = written(blocks) + dispute()
    saved = "\ufeff" + end.join(indent + line for line in clean.split("\n"))
    assert meaning(parse_diff(saved)) == meaning(parse_diff(clean))


@given(_BLOCKS, st.data())
def test_a_diff_that_is_cut_off_inside_a_block_is_refused(blocks, data):
    header, text = blocks[-1]
    last = block(text, **header).rstrip()
    cut = data.draw(st.integers(len("WIKI_DIFF_START"), len(last) - 1))
    with pytest.raises(InvalidInput, match=f"block {len(blocks)}, "):
        parse_diff(written(blocks[:-1]) + last[:cut])


@given(_BLOCKS, st.data())
def test_a_lost_marker_or_header_never_goes_unnoticed(blocks, data):
    parts = [block("Text.", **header).splitlines() for header, _ in blocks]
    del data.draw(st.sampled_from(parts))[data.draw(st.sampled_from([0, 1, 3]))]
    with pytest.raises(InvalidInput, match=r"block \d+, line \d+"):
        parse_diff("\n".join(line for part in parts for line in part))


_JSON = st.recursive(st.none() | st.integers() | st.text(max_size=8), st.lists, max_leaves=3)
_FIELDS = st.sampled_from(["page", "action", "section", "title", "existing", "incomingDate"])
_PIECES = st.sampled_from([*(GOOD + dispute()).splitlines(), "```", "\x00", "\ud800"])


@given(st.lists(_PIECES | st.text(max_size=9) | st.dictionaries(_FIELDS, _JSON).map(json.dumps)))
def test_any_text_is_applied_or_refused_at_one_of_its_lines(lines):
    text = "\n".join(lines)
    try:
        after, steps = applied(text)
    except InvalidInput as error:
        named = [int(line) for line in re.findall(r"line (\d+)", str(error))]
    else:
        named = [place.line for place, _ in steps.changes]
        assert set(after) == {step.slug for _, step in steps.changes}
    assert all(1 <= line <= len(re.split(r"[\r\n]", text)) for line in named)


@given(_TEXT, st.sampled_from(["append", "replace"]))
def test_an_upsert_leaves_the_other_sections_as_they_were(text, mode):
    after, _ = applied(block(text, page="queue", section="Decisions", mode=mode))
    assert after["queue"].startswith("# Queue\n\n## Decisions\n")
    assert parse_page("queue", after["queue"]).meta.sources == ["ADR-1.md (2025-05-01)"]
