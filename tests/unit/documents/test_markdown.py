"""Statements from Markdown."""

import pytest

from wikifact.documents.statements import extract


def claims(text, name="README.md", repo=None):
    return [statement.claim for statement in extract(name, text, repo)]


def test_each_sentence_has_its_own_quote_and_line():
    text = "# Ledger\n\nInvoices go out **monthly**. Refunds take\n[five days](a.md) at most.\n"
    assert [(s.claim, s.quote, s.line) for s in extract("README.md", text)] == [
        ("Ledger: Invoices go out monthly.", "Invoices go out **monthly**.", 3),
        ("Ledger: Refunds take five days at most.", "Refunds take\n[five days](a.md) at most.", 3),
    ]


@pytest.mark.parametrize(
    ("name", "top", "subject"),
    [
        ("README.md", "# Ledger: fast books for all", "Ledger"),
        ("README.md", "Ledger\n======", "Ledger"),
        ("README.MD", "<h1>Ledger</h1>", "Ledger"),
        ("README.md", "---\ntitle: Ledger\n---", "Ledger"),
        ("README.md", "\ufeff# README", "shop"),
        ("AGENTS.md", "# Development Guidelines\n\n## Overview", "shop"),
        ("docs/exports.md", "## Windows", "shop, exports, Windows"),
        ("services/ledger/README.md", "", "shop, ledger"),
    ],
)
def test_the_subject_comes_from_title_headings_path_or_repository(name, top, subject):
    found = claims(f"{top}\n\nLogs are kept for 30 days.\n", name, "acme/shop")
    assert found == [f"{subject}: Logs are kept for 30 days."]


def test_a_sentence_that_names_its_subject_gets_no_prefix():
    assert claims("# Ledger\n\nLedger needs Python 3.9+.", repo="shop") == [
        "Ledger needs Python 3.9+."
    ]


def test_a_pronoun_gets_its_antecedent_or_stays_with_it():
    text = "Ledger is a billing service. It needs Redis 7.\n\nJobs hold a lock. It lasts 5 s."
    assert claims(text) == [
        "Ledger is a billing service.",
        "Ledger needs Redis 7.",
        "Jobs hold a lock. It lasts 5 s.",
    ]


def test_abbreviations_versions_and_code_end_no_sentence():
    sentence = "Dr. Lee pins v1.2.3 with `a. B`, i.e. Python 3.9 and above, at 10 a.m. daily."
    assert claims(sentence) == [sentence.replace("`", "")]


@pytest.mark.parametrize("lead", ["Never:", "**Never**", "## Never", "- Never"])
def test_items_keep_the_negation_above_them(lead):
    text = f"# Rules\n\n{lead}\n  - commit secrets\n  - push to `main`\n"
    assert claims(text) == ["Never: commit secrets", "Never: push to main"]


def test_a_negation_ends_with_its_list_but_reaches_any_depth():
    nested = "".join(f"{'  ' * depth}- level {depth}\n" for depth in range(9))
    deep, after = claims(f"**Don't**\n\n{nested}\nDeploys run on Tuesdays.")
    assert deep.startswith("Don't: ")
    assert after == "Deploys run on Tuesdays."


def test_an_options_default_keeps_its_option():
    text = "* `--port <int>` - The port to bind. **Default:** *8000*.\n"
    assert claims(text) == ["--port <int> - The port to bind.", "--port <int>: Default: 8000."]


def test_short_items_are_one_statement():
    assert claims("Ledger runs on:\n\n- Linux\n- macOS\n") == ["Ledger runs on: Linux; macOS"]


def test_a_lead_in_takes_a_short_command_and_a_comment_explains_its_own():
    text = (
        "Run the tests with:\n\n```console\n$ make test\n4 passed\n```\n\n"
        "```sh\nmake lint  # check the style\n# Build the image\nmake image\n```\n"
    )
    assert claims(text) == [
        "Run the tests with: make test",
        "check the style: make lint",
        "Build the image: make image",
    ]


@pytest.mark.parametrize(
    "table",
    [
        "| Setting | Default | Example |\n|---|---|---|\n| `POOL` | 10 | 55 |",
        "<table><tr><th>Setting</th><th>Default</th></tr><tr><td>POOL</td><td>10</td></tr></table>",
    ],
)
def test_a_row_is_read_with_its_headers(table):
    assert claims(table) == ["Setting: POOL; Default: 10"]


@pytest.mark.parametrize(
    "aside",
    [
        "> [!WARNING]\n> Refunds over $500\n> need approval.",
        '!!! note "Money"\n    Refunds over $500 need approval.',
        ":::tip\nRefunds over $500 need approval.\n:::",
        "<p>Refunds over <b>&#36;500</b> need approval.</p>",
        "Refunds over ~~$100~~ $500 need approval.",
    ],
)
def test_prose_is_read_inside_any_frame(aside):
    assert claims(aside) == ["Refunds over $500 need approval."]


@pytest.mark.parametrize(
    "noise",
    [
        "[![Build](b.svg)](https://ci.test) [![Docs](d.svg)](https://docs.test)",
        "- [Setup](#setup)\n- [How the rules work](#rules)",
        "See the [guide](guide.md) for more details.",
        "Welcome to the project! Pull requests are always welcome.",
        "A blazingly fast and beautiful way to do your books.",
        "Copyright (c) 2020 Acme. Permission is hereby granted to any person.",
        "<!-- The port is 80. -->",
        "```python\nimport ledger\nledger.run(port=80)\n```",
    ],
)
def test_noise_is_no_fact(noise):
    assert claims(f"# Ledger\n\n{noise}\n") == []


@pytest.mark.parametrize(
    "guide",
    [
        "For example, set the port to 9999. It is then open on 9999.",
        "The port can be any free one (e.g. 9999).",
        "You can change the port:\n\n    PORT=9999",
        "Example:\n\n- The port is 9999 here.",
        "## Example configuration\n\nThe port is 9999.",
        "Your file might look like this:\n\n```yaml\nport: 9999\n```",
        "!!! example\n    The port is 9999.",
    ],
)
def test_example_values_are_no_facts(guide):
    found = claims(f"# Ledger\n\nLedger listens on port 80.\n\n{guide}\n")
    assert found[0] == "Ledger listens on port 80."
    assert "9999" not in " ".join(found)


RECORD = """# 7. Job queue

{status}

## Context

Jobs now go through RabbitMQ.

## Considered Options

* Kafka keeps every job for a week.

## Decision

Jobs go through Redis 7. We rejected SQS for its price.

## Pros and Cons of the Options

### Kafka

* Good, because it scales to many consumers.
"""


@pytest.mark.parametrize(
    "status", ["", "Status: accepted", "## Status\n\nAccepted\n\nSupersedes [ADR 3](3.md)"]
)
def test_only_the_decision_of_a_record_is_a_fact(status):
    found = claims(RECORD.format(status=status), "0007-queue.md")
    assert found == ["Job queue: Jobs go through Redis 7."]


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: superseded by ADR-9\n---\n" + RECORD.format(status=""),
        RECORD.format(status="* **Status:** Rejected\n* Date: 2020-01-01"),
        RECORD.format(status="Date: 2020-01-01\nStatus: proposed"),
        RECORD.format(status="## Status\n\nAccepted\n\nSuperseded by [9](9.md)"),
        RECORD.format(status="| Status | Deprecated |\n|---|---|\n| Owner | Ops |"),
        RECORD.format(status="| Date | Status |\n|---|---|\n| 2020 | Deprecated |"),
        RECORD.format(status="> This decision was superseded in May."),
        RECORD.format(status="").replace("Job queue", "Job queue (superseded)"),
    ],
)
def test_a_record_that_does_not_hold_states_nothing(text):
    assert claims(text, "0007-queue.md") == []


def test_each_decision_in_a_log_has_its_own_status():
    text = (
        "# Decisions\n\n## Mail\n\nStatus: superseded\n\nMail goes through Postfix.\n\n"
        "## Queue\n\nStatus: accepted\n\nThe queue is Redis 7.\n"
    )
    assert claims(text, "decisions.md", "shop") == ["shop, Decisions: The queue is Redis 7."]


def test_pasted_spaces_and_colour_codes_stay_in_the_quote_only():
    [found] = extract("README.md", "#\xa0Ledger\n\n-\xa0Jobs last \x1b[1m5\x1b[0m\xa0s.")
    assert (found.claim, found.quote) == (
        "Ledger: Jobs last 5 s.",
        "Jobs last \x1b[1m5\x1b[0m\xa0s.",
    )


def test_other_scripts_are_split_into_sentences():
    assert claims(
        "Кэш очищается ночью. Логи хранятся 30 дней.\n\n缓存每天凌晨清空。日志保留30天。"
    ) == [
        "Кэш очищается ночью.",
        "Логи хранятся 30 дней.",
        "缓存每天凌晨清空。",
        "日志保留30天。",
    ]
