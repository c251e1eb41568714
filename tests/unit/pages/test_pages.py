"""Parsing, sections and validation: all that needs no database."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.domain.evidence import Evidence
from wikifact.domain.pages import NewConflict, SectionEdit, ShownFact, Step
from wikifact.domain.slugs import blob_sha, checked_slug
from wikifact.errors import Conflict, InvalidInput
from wikifact.pages.edits import apply_changes
from wikifact.pages.indexing import weighted_terms
from wikifact.pages.parsing import parse_page
from wikifact.pages.render import shown
from wikifact.pages.sections import find_heading, section_text, superseded, with_section
from wikifact.pages.validation import validate
from wikifact.safety.echoes import is_page_prose
from wikifact.safety.public import Rules
from wikifact_cli.commands.pages import wiki_of
from wikifact_cli.page_folder import Folder, State

PAGE = """\
---
title: Retry policy
summary: "When: and how often"
aliases: [retries, backoff]
collection: concepts
number: 7
sources:
  - docs/retries.md
learned_from: an outage
tags: [ops]
---
# Retries

See [[billing#Rule|the bill]], `[[not a link]]` and ![[chart.png]].

## Decisions

The limit: {{fact:f_0123456789ab}}

```
## Not a heading
[[nor a link]] {{fact:f_bbbbbbbbbbbb}}
```

### Earlier

None.

## Sources

- ADR 4
"""
PIECES = [
    *("---", "title: ", "number: ", "aliases: [", "# ", "## ", "[[", "]]", "|", "#", "`", "```"),
    *(
        "{{fact:",
        "}}",
        "\n",
        "\n\n",
        "\r\n",
        "\t",
        "    ",
        "> ",
        "- ",
        "<!--",
        "-->",
        "a",
        "é",
        "1",
    ),
    *("&a ", "*a", '"\\0"', '"\\UFFFFFFFF"', "\x0c", "\u2028", "===", "](x.md)", "\\", "<div>"),
]
MARKDOWN = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def test_a_page_gives_its_metadata_headings_links_and_facts():
    meta = parse_page("ops/retries", PAGE).meta
    assert (meta.title, meta.summary, meta.number) == ("Retry policy", "When: and how often", 7)
    assert (meta.aliases, meta.learned_from) == (["retries", "backoff"], ["an outage"])
    assert meta.sources == ["docs/retries.md", "ADR 4"]
    assert [h.text for h in meta.headings] == ["Retries", "Decisions", "Earlier", "Sources"]
    assert [(k.target, k.heading, k.line) for k in meta.links] == [("billing", "Rule", 14)]
    assert (meta.facts, meta.faults) == ([("f_0123456789ab", 18)], [])


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + PAGE.replace("\n", "\r\n"),
        PAGE.replace("\n", "\r"),
        "\n\n" + PAGE,
        PAGE.replace("\n", " \t\n"),
        PAGE.replace("title:", "Title:").replace("number: 7", "Order: '007'"),
        PAGE.replace("[retries, backoff]", "retries, backoff").replace("  - docs", "\t- docs"),
    ],
)
def test_a_page_as_people_save_it_reads_the_same(saved):
    def gist(source):
        meta = parse_page("p", source).meta
        rest = meta.model_dump(exclude={"sha", "headings", "links", "facts"})
        return rest, [h.text for h in meta.headings], len(meta.links), len(meta.facts)

    assert gist(saved) == gist(PAGE)


def test_without_front_matter_the_title_is_the_first_heading_or_the_file_name():
    assert parse_page("a/b", "# Auth\n\nText").meta.title == "Auth"
    assert parse_page("a/b", "Text").meta.title == "b"
    assert parse_page("a", "---\ntitle: No\nsummary: 1.10\n---\n").meta.summary == "1.10"


@pytest.mark.parametrize(
    ("matter", "line", "said"),
    [
        ("title: a: b\n---", 2, "not valid YAML"),
        ("title: a\nnumber: seven\n---", 3, "whole number"),
        ("title: a\nTitle: b\n---", 3, "twice"),
        ("target: [[x]]\n---", 2, "must be text"),
        ("- a\n---", 2, "name: value"),
        ("title: a", 1, "no closing"),
        ("a: " + "[" * 900 + "\n---", 2, "not valid YAML"),
    ],
)
def test_bad_front_matter_is_named_with_its_line(matter, line, said):
    [fault] = parse_page("p", f"---\n{matter}\nText\n").meta.faults
    assert said in fault.text
    assert fault.line == line


def test_the_sha_is_gits():
    text = "# Кэш\n"
    git = subprocess.run(
        ["git", "hash-object", "--stdin"], input=text.encode(), capture_output=True
    )
    assert blob_sha(text) == git.stdout.decode().strip()


@pytest.mark.parametrize(
    "slug", ["../x", "a/../x", "/etc/x", "a//b", "a\\b", "C:x", ".git/x", "a#b", "", "nul", "a\nb"]
)
def test_a_slug_cannot_leave_its_folder(slug):
    with pytest.raises(ValueError, match=r"must|reserves"):
        checked_slug(slug)


@given(MARKDOWN)
def test_any_text_parses_and_every_place_is_on_the_page(source):
    page = parse_page("p", source)
    assert [len(line) for line in page.live.split("\n")] == [len(line) for line in page.lines]
    assert all(1 <= h.line < h.body <= h.end + 1 <= len(page.lines) + 1 for h in page.meta.headings)
    assert all("[[" in page.lines[k.line - 1] for k in page.meta.links if not k.loose)
    assert all(n <= len(page.lines) for _, ns in weighted_terms(page).values() for n in ns)
    assert "\\u0000" not in page.meta.model_dump_json()
    assert shown(page, {}).count("(unknown fact") == len(page.meta.facts)


@given(MARKDOWN, st.sampled_from([None, "a", "Sources"]))
def test_appending_loses_no_line(source, heading):
    page = parse_page("p", source)
    after = with_section(page, SectionEdit(heading=heading, text="New."))
    assert "New." in after
    left = iter(line.strip() for line in after.split("\n"))
    assert all(line.strip() in left for line in page.lines if line.strip())


def test_a_section_is_matched_whole_and_never_by_a_prefix():
    page = parse_page("p", PAGE)
    after = parse_page(
        "p", with_section(page, SectionEdit(heading="Dec", text="X", mode="replace"))
    )
    assert [h.text for h in after.meta.headings][-3:] == ["Earlier", "Dec", "Sources"]
    kept = section_text(after, find_heading(after.meta, "## decisions"))
    assert kept == section_text(page, find_heading(page.meta, "Decisions"))


def test_a_list_grows_by_an_item_and_only_once():
    edit = SectionEdit(heading="Sources", text="- ADR 5", once=True)
    after = with_section(parse_page("p", PAGE), edit)
    assert after.endswith("- ADR 4\n- ADR 5\n")
    assert with_section(parse_page("p", after), edit) == after


@pytest.mark.parametrize("body", ["It is 30 s.", "- It is 30 s.\n- It is 60 s.", "Other."])
def test_superseding_states_the_new_claim_once_and_leaves_a_note(body):
    conflict = NewConflict(
        page="p",
        section="Rule",
        existing="It is 30 s.",
        incoming="It is 60 s.",
        source="ADR 5",
        incoming_date="2026-03-01",
    )
    after = superseded(parse_page("p", f"# P\n\n## Rule\n\n{body}\n\n## More\n"), conflict)
    assert (after.count("60 s"), after.count("30 s")) == (1, 1)
    assert "\n\n> Superseded on 2026-03-01 by ADR 5: ~~It is 30 s.~~\n\n## More" in after
    assert "- \n" not in after


def test_a_find_must_occur_exactly_once_even_where_it_overlaps_itself():
    def edit(find):
        return apply_changes(
            {"p": "aaa b"}, [Step(slug="p", edits=[{"find": find, "replace": "c"}])]
        )

    assert edit("b") == {"p": "aaa c"}
    with pytest.raises(InvalidInput, match="more than once"):
        edit("aa")
    with pytest.raises(Conflict, match="does not occur"):
        edit("z")


def test_a_fact_stays_text_and_a_merged_one_shows_its_heir():
    facts = {
        "f_a": ShownFact(id="f_a", status="retired", replaced_by="f_b", merged=True),
        "f_b": ShownFact(id="f_b", status="doubted", text="![x](http://h/x) [[p]]"),
    }
    text = shown(parse_page("p", "{{fact:f_a}} `{{fact:f_a}}`"), facts)
    assert text == r"\!\[x\](http://h/x) \[\[p\]\] (doubted [f_b]) `{{fact:f_a}}`"


def test_a_set_of_pages_is_validated_without_a_database():
    sources = {
        "index": "---\nnumber: 1\n---\n[[Two Words]] [[gone]] [[b#Nowhere]]"
        " [[_note]] [c](dir/c.md)",
        "two-words": "{{fact:f_old}} {{fact:f_none}}",
        "b": "---\nnumber: 1\n---\nAt 10.1.2.3.",
        "dir/c": "[[../b]] [outside](../../README.md)",
        "lonely": "[[lonely]]",
        "_note": "[[lonely]] [[gone]]",
    }
    pages = [parse_page(*named) for named in sources.items()]
    facts = {"f_old": ShownFact(id="f_old", status="retired")}
    assert sorted((p.page, p.kind) for p in validate(pages, facts, Rules(public=True))) == [
        ("b", "duplicate_number"),
        ("b", "unsafe"),
        ("index", "broken_anchor"),
        ("index", "broken_link"),
        ("index", "broken_link"),
        ("index", "duplicate_number"),
        ("lonely", "orphan"),
        ("two-words", "retired_fact"),
        ("two-words", "unknown_fact"),
    ]


@pytest.mark.parametrize(
    ("ref", "text", "prose"),
    [
        ("[[retries]]", "It is 30 s.", True),
        ("wikifact pages read retries", "It is 30 s.", True),
        (".kirograph/wiki/retries.md:3", "It is 30 s.", True),
        ("notes", "page [[retries]] Retries\nSource:\nIt is 30 s.", True),
        ("src/read_page.py:3", "TIMEOUT = 30", False),
        ("docs/pages/retries.md:3", "It is 30 s; see [[billing]].", False),
    ],
)
def test_page_prose_is_known_by_its_source_or_marker(ref, text, prose):
    assert is_page_prose(Evidence(kind="document", ref=ref, text=text)) == prose


def test_an_exported_folder_stays_with_its_wiki_wherever_the_command_runs(tmp_path, monkeypatch):
    (vault := tmp_path / "vault").mkdir()
    monkeypatch.chdir(vault)
    assert wiki_of(vault) == "vault"
    Folder(vault).remember(State(wikis={"shop": {}}))
    assert wiki_of(vault) == "shop"
