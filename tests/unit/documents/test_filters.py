"""Which statements are worth keeping, and what stands in front of them."""

import pytest

from wikifact.documents.statements import read


def claims(text, name="README.md"):
    return [
        statement.claim
        for statement in read(name, f"# Ledger\n\n{text}\n", "acme/ledger").statements
    ]


@pytest.mark.parametrize(
    "talk",
    [
        "Billing can be quite tricky to get right.",
        "The first version was originally written for a bakery.",
        "So far we have made 3 invoices with `bill`.",
        "In such cases the totals differ.",
        "The rounding of these amounts follows local law.",
        "Notes on upgrading can be found in [the wiki](w.md).",
        "## Why another tool\n\nSpreadsheets lose their history.",
        "## Tutorial\n\nWe call `bill` on our new customer.",
        "## 1.4.0 (2024-03-01)\n\n- Fixed a crash in `export`.",
        "## Fixed\n\n- A crash in `export` on empty files.",
        "Billing can be quite tricky to get right. It is a very nice puzzle, though.",
        "Nice, right? The other kinds of invoice are just as easy.\n\n```python\nx = f(y)\n```",
        "## Why another tool\n\nSpreadsheets lose their history.\n\n```python\nx = f(y)\n```",
        "## For enterprise\n\nA subscription covers all of your packages.",
    ],
)
def test_talk_is_no_fact(talk):
    assert claims(talk) == []


@pytest.mark.parametrize(
    "fact",
    [
        "We use pnpm, not npm. ",
        "Billing is owned by the payments team.",
        "Exports usually finish within 5 minutes.",
        "The old API was removed.",
        "Typically you want a journal, not a book. A journal sets the options of its own book.",
        "Builds need Python 3.9 or above.",
        "Certificates come from Let's Encrypt.",
        "- Ask before making significant changes to the public API or the schema",
        "- Keep functions small",
        "- `--fast` - A very useful switch that might skip some of the checks.",
        "## Background jobs\n\nFailed work goes to the dead letter queue.",
        "## Why Postgres\n\nWe chose Postgres because it has transactions.",
    ],
)
def test_values_rules_and_plain_statements_are_kept(fact):
    [claim] = claims(fact)
    assert claim.endswith(fact.rpartition("\n")[2].removeprefix("- ").replace("`", "").strip())


def test_a_short_procedure_is_one_statement():
    steps = "1. Merge to main\n2. Tag the commit"
    assert claims(f"## Release process\n\n{steps}") == [
        "Ledger, Release process: (1) Merge to main; (2) Tag the commit"
    ]


@pytest.mark.parametrize(
    ("heading", "prefix"),
    [
        ("Limits", ""),
        ("Installing Ledger", ""),
        ("Windows", "Windows: "),
        ("Free plan", "Free plan: "),
    ],
)
def test_a_sentence_that_names_its_project_keeps_only_a_heading_that_narrows_it(heading, prefix):
    sentence = "Ledger takes 20 MB uploads."
    assert claims(f"## {heading}\n\n{sentence}") == [prefix + sentence]


def test_a_front_pages_first_section_is_not_its_title():
    text = "# Setup on Linux\n\nLogs last 30 days.\n\n# Backups\n\nDumps last 7 days.\n"
    assert (
        read("README.md", text, "acme/ledger").statements[1].claim
        == "ledger, Backups: Dumps last 7 days."
    )


def test_every_item_of_agent_instructions_is_a_rule():
    item = "- Tests should be very fast, and easy ones are usually better and nicer"
    assert (claims(item), len(claims(item, "AGENTS.md"))) == ([], 1)


def test_a_tagline_before_the_projects_name_is_no_subject():
    text = "# Fast books: ledger\n\nLogs last 30 days.\n"
    assert (
        read("README.md", text, "acme/ledger").statements[0].claim == "ledger: Logs last 30 days."
    )


SOFT = "A rejected entry might be useful, but someone has tampered with it."


@pytest.mark.parametrize("text", [f"> [!WARNING]\n> {SOFT}", f"{SOFT}\n\n```python\nx = f(y)\n```"])
def test_a_soft_tone_loses_neither_a_warning_nor_what_code_illustrates(text):
    assert (claims(SOFT), claims(text)) == ([], [f"Ledger: {SOFT}"])


@pytest.mark.parametrize(
    ("name", "above"),
    [("CHANGES.md", ""), ("past.md", "# Release History\n\n"), ("a.md", "# A\n\n## Changes\n\n")],
)
def test_every_entry_of_a_release_is_history(name, above):
    text = f"{above}### Version 2.0\n\n- Added `export`.\n- `dump` is deprecated.\n"
    reading = read(name, text)
    assert (reading.statements, [one.reason for one in reading.skipped]) == ([], ["history"])


def test_a_rule_for_changes_is_no_history():
    assert claims("## Changes\n\nA patch must have a test.") == [
        "Ledger, Changes: A patch must have a test."
    ]


def test_a_remark_on_skipped_code_stays_with_what_introduced_the_code():
    text = "You can use `peek`.\n\n```python\na, b = peek(x)\n```\n\nThe first item is a boolean."
    assert claims(text) == ["Ledger: You can use peek. The first item is a boolean."]


def test_a_remark_between_two_parts_of_an_example_is_the_examples():
    code = "```python\na = Book(x)\n```"
    assert claims(f"For example, take two books.\n\n{code}\n\nThe second fails.\n\n{code}") == []
