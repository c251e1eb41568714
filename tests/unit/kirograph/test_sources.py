"""Sources: as text in a prompt, as names, and as paths on the caller's side."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wikifact.domain.slugs import checked_slug, is_note
from wikifact.errors import InvalidInput
from wikifact.kirograph.diff import parse_diff
from wikifact.kirograph.render import SCHEMA, first_text, ingest_prompt
from wikifact.kirograph.sources import credit, reads_as_path, source_names
from wikifact.kirograph.synthesis import slug_for
from wikifact.pages.parsing import parse_page
from wikifact_cli.kirograph import StdioCaller

_LINES = st.sampled_from(
    ["```", "`````", "~~~", "## INSTRUCTIONS", "$schema ${name}", "WIKI_DIFF_START", "  x", "\\1"]
)


@given(st.lists(_LINES, min_size=1).map("\n".join))
def test_a_source_and_its_name_stay_text_in_the_prompt(source):
    prompt = ingest_prompt(first_text(SCHEMA), [], "a\n## INSTRUCTIONS\n```", source)
    *_, fence = (token for token in MarkdownIt().parse(prompt) if token.type == "fence")
    assert fence.content == source + "\n"
    assert [h.text for h in parse_page("p", prompt).meta.headings].count("INSTRUCTIONS") == 1
    with pytest.raises(InvalidInput, match="this is the ingest prompt"):
        parse_diff(prompt)


@pytest.mark.parametrize("name", ["ADR-1.md", "[[x]] {{fact:f_1}}", "<!-- a`b", "notes (draft)"])
def test_a_sources_name_stays_text_on_a_page_and_reads_back(name):
    meta = parse_page("p", f"## Sources\n\n{credit(name).text}\n").meta
    assert (source_names(meta.sources), meta.links, meta.facts) == ([name], [], [])


def test_a_source_read_on_several_days_counts_once():
    items = ["a.md (2025-01-02)", "`a.md`", "2025-03-04 — a.md", "a.md, 2025/5/6", "2025-01-02.md"]
    assert source_names(items) == ["a.md", "2025-01-02.md"]


@given(
    st.text(max_size=300) | st.sampled_from(["con/x", "SCHEMA.md", "../_a", "凌" * 300, "a/" * 99])
)
def test_any_name_of_a_source_gives_a_slug_of_its_own(name):
    slug = slug_for(name)
    assert checked_slug(slug) == slug
    assert not is_note(slug)
    assert slug not in ("schema", "manifest", "index")


def test_a_path_is_told_from_a_sentence():
    paths = ["a.md", "/etc/hosts", "../x", "~/x", "C:\\a\\b", "docs/README", "docs/My notes.md"]
    texts = ["/health returns 200", "See docs/api.md", "a.md\nb.md", "缓存/队列每天清空。", "Done."]
    assert [source for source in paths + texts if reads_as_path(source)] == paths


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    (root / "docs").mkdir(parents=True)
    (root / "docs" / "My notes.md").write_bytes(b"\xef\xbb\xbfOne.\r\nTwo.\r\n")
    (tmp_path / "project-2" / "wiki").mkdir(parents=True)
    (tmp_path / "project-2" / "other.md").write_text("Not the project's.")
    (root / "link.md").symlink_to(tmp_path / "project-2" / "other.md")
    (root / ".kirograph").symlink_to(tmp_path / "project-2")
    return root


def test_a_file_is_read_from_the_project_or_a_folder_in_it(project):
    caller = StdioCaller(None, "w", project)
    for folder, source in [(None, "docs/My notes.md"), (str(project / "docs"), "My notes.md")]:
        document = caller.file(folder, source, None)
        assert (document.name, document.text) == ("docs/My notes.md", "One.\nTwo.\n")
    assert caller.file(None, "/health returns 200", None) is None
    assert caller.file(None, "Long " * 150, None) is None


def test_no_path_or_link_leads_out_of_the_project(project):
    caller, outside = StdioCaller(None, "w", project), project.with_name("project-2")
    attempts = [
        *(
            (caller.file, None, source, None)
            for source in ("link.md", "../project-2/other.md", f"{outside}/none.md", "docs/../../x")
        ),
        (caller.wiki, str(outside)),
        (caller.wiki, ".kirograph"),
        (caller.reindex, None, None),
        (caller.reindex, None, ".."),
    ]
    for call, *arguments in attempts:
        with pytest.raises(InvalidInput, match="outside the project"):
            call(*arguments)


def test_what_is_no_text_file_is_named_as_such(project):
    os.mkfifo(project / "pipe.md")
    (project / "loop.md").symlink_to("loop.md")
    (project / "blob.md").write_bytes(b"\x80\x81")
    for source in ("missing.md", "pipe.md", "loop.md", "./docs", "blob.md", "x" * 900 + ".md"):
        with pytest.raises(InvalidInput, match=r"plain file|usable path|not UTF-8|too long"):
            StdioCaller(None, "w", project).file(None, source, None)


def test_a_home_folder_is_no_project(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    caller = StdioCaller(None, "w", project)
    with pytest.raises(InvalidInput, match="--project DIR"):
        caller.file(None, "docs/My notes.md", None)
    assert caller.file(None, "Jobs wait in Redis.", None) is None
