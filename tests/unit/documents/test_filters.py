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
