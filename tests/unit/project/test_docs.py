import re
import subprocess
from typing import get_args

import pytest
import typer

from manual_rig import DOCS, ROOT, Example, Reader
from wikifact.domain.facts import Cause, Doubt, ReferenceState, Status
from wikifact.domain.questions import Choice, QuestionKind
from wikifact.domain.requests import Outcome, RequestStatus
from wikifact.store import rows
from wikifact.store.tables import TABLES
from wikifact_cli import reference
from wikifact_cli.commands import build_app

MANUAL = sorted(DOCS.rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]


def prose(page):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$", "", page.read_text())


def links(page):
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / to).resolve() if to else page, anchor) for to, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def in_source(pattern):
    places = [":!docs", ":!tests", ":!*.md", ":!*.jsonl"]
    command = ["git", "grep", "-ohE", pattern, "--", *places]
    return set(subprocess.check_output(command, cwd=ROOT, text=True).split())


def test_the_reference_pages_match_the_code():
    made = reference.pages()
    stored = {name: (DOCS / name).read_text() for name in made}
    assert stored == made, "run: python -m wikifact_cli.reference docs"


def test_every_column_of_an_archive_has_a_meaning():
    page = reference.pages()["reference/archive-tables.md"]
    columns = re.findall(r"(?m)^\| `\w+` \|.*", page)
    assert len(columns) == sum(len(table.row.model_fields) for table in TABLES)
    assert [row for row in columns if row.endswith("|  |")] == []


@pytest.mark.parametrize(
    ("row", "values"),
    [
        (rows.Fact, Status),
        (rows.Fact, Doubt),
        (rows.Version, Cause),
        (rows.Evidence, ReferenceState),
        (rows.Request, RequestStatus),
        (rows.Request, Outcome),
        (rows.Question, QuestionKind),
        (rows.Question, Choice),
        (rows.Question, rows.Question.model_fields["status"].annotation),
        (rows.Gap, rows.Gap.model_fields["status"].annotation),
        (rows.Draft, rows.Draft.model_fields["target"].annotation),
    ],
)
def test_every_state_in_an_archive_is_explained(row, values):
    assert get_args(values)
    assert [value for value in get_args(values) if f"`{value}`" not in row.__doc__] == []


def test_every_route_is_described():
    page = reference.pages()["reference/routes.md"]
    assert re.findall(r"(?m)^### (.*)\n(?:\n(?:Takes |Returns \[|#)|\Z)", page) == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for to, anchor in set(links(page)):
        assert to.exists()
        assert not anchor or anchor in anchors(to)


def test_the_readme_links_the_index_which_links_every_page():
    index = DOCS / "README.md"
    assert {index, DOCS / "quickstart.md"} <= {to for to, _ in links(ROOT / "README.md")}
    assert set(MANUAL) - {index} <= {to for to, _ in links(index)}


def test_the_pages_that_the_source_names_exist():
    named = in_source(r"docs/(guides|reference|internals)/[a-z-]+\.md")
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_command_and_option_that_a_page_names_exists():
    app = typer.main.get_command(build_app())
    unknown, seen = [], 0
    for page in PAGES:
        text = page.read_text().replace("\\\n", " ")
        for line in re.findall(r"(?m)(?:^|`|\$\(|[|&$:] |gateway )wikifact ([^`\n|&#)]+)", text):
            # The entry point takes this one before the table is loaded.
            if line.startswith("hook "):
                continue
            words, command = re.sub(r'"[^"]*"', "", line).split(), app
            # A group's next word is one of its commands, unless it is an option or a placeholder.
            while (
                hasattr(command, "commands") and words and re.fullmatch(r"[a-z][a-z-]*", words[0])
            ):
                command = command.commands.get(words.pop(0))
            options = {"--help"}
            for parameter in getattr(command, "params", []):
                options |= {*parameter.opts, *parameter.secondary_opts}
            given = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
            seen += 1
            if command is None or given - options:
                unknown.append(f"{page.name}: {line}")
    assert seen > 100
    assert unknown == []


def test_every_variable_that_a_page_names_is_read_somewhere():
    settings = reference.pages()["reference/settings.md"]
    known = set(re.findall(r"WIKIFACT_\w+", settings)) | in_source("WIKIFACT_[A-Z_]+")
    known |= {f"WIKIFACT_{name}" for name in in_source("HOOK_[A-Z_]+")}
    named = {
        name for page in MANUAL for name in re.findall(r"(?<![.\w])WIKIFACT_\w+", page.read_text())
    }
    assert named - known == set()


@pytest.mark.parametrize(
    ("printed", "status", "accepted"),
    [
        ("noise\n[f_111111111111] port 25 (0.50) f_111111111111\n", 0, True),
        ("[f_111111111111] port 25 (0.50) f_111111111111\n", 1, False),
        ("[f_111111111111] port 26 (0.50) f_111111111111\n", 0, False),
        ("[f_111111111111] port 25 (0.50) f_222222222222\n", 0, False),
        ("[f_111111111111] port 25 (0.50) f_111111111111\nmore\n", 0, False),
    ],
)
def test_an_example_s_output_may_differ_only_in_what_varies(tmp_path, printed, status, accepted):
    example = Example("", "sh", {}, "", "...\n[f_aaaaaaaaaaaa] port 25 (0.89) f_aaaaaaaaaaaa\n")
    reader = Reader(tmp_path, {})
    if accepted:
        reader.check(example, status, printed)
        assert reader.ids == {"f_aaaaaaaaaaaa": "f_111111111111"}
    else:
        with pytest.raises(AssertionError):
            reader.check(example, status, printed)
