"""Statements from Markdown."""

import pytest

from wikifact.documents.statements import read
from wikifact.errors import InvalidInput


def claims(text, name="README.md", repo=None):
    return [statement.claim for statement in read(name, text, repo).statements]


def test_each_sentence_has_its_own_quote_and_line():
    text = "# Ledger\n\nInvoices go out **monthly**. Refunds take\n[five days](a.md) at most.\n"
    assert [(s.claim, s.quote, s.line) for s in read("README.md", text).statements] == [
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


@pytest.mark.parametrize(
    "paragraph",
    [
        "Jobs hold a lock. It lasts 5 s.",
        "Deploys run on Tuesdays. Hotfixes are exempt.",
        "On Windows, the port is 81. Logs are kept for 3 days.",
    ],
)
def test_sentences_that_may_need_each_other_stay_together(paragraph):
    assert claims(paragraph) == [paragraph]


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
    assert claims(text) == ["--port <int> - The port to bind. Default: 8000."]


def test_short_items_are_one_statement():
    assert claims("Ledger runs on:\n\n- Linux\n- macOS\n") == ["Ledger runs on: Linux; macOS"]


def test_a_lead_in_takes_a_short_command_and_a_comment_explains_its_own():
    text = (
        "Run the tests with:\n\n```console\n$ make test\n4 passed\n```\n\n"
        "```sh\nmake lint  # check the style\nmake image  # Build the image\n```\n"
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
        "!!! note\n    Refunds over $500 need approval.",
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
    assert claims(text, "decisions.md", "shop") == ["shop, Decisions, Queue: The queue is Redis 7."]


def test_pasted_spaces_and_colour_codes_stay_in_the_quote_only():
    [found] = read("README.md", "#\xa0Ledger\n\n-\xa0Jobs last \x1b[1m5\x1b[0m\xa0s.").statements
    assert (found.claim, found.quote) == (
        "Ledger: Jobs last 5 s.",
        "Jobs last \x1b[1m5\x1b[0m\xa0s.",
    )


def test_other_scripts_are_split_into_sentences():
    assert claims("Кэш живёт 5 часов. Логи хранятся 30 дней.") == [
        "Кэш живёт 5 часов.",
        "Логи хранятся 30 дней.",
    ]


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("Ids go up to 2<sup>32</sup>.", "Ids go up to 2^32."),
        ("Each package has an __init__.py file.", "Each package has an __init__.py file."),
        ("The grid is 2*3*4 cells.", "The grid is 2*3*4 cells."),
        ("Lint src/*.py and tests/*.py daily.", "Lint src/*.py and tests/*.py daily."),
        ("The port is 80. <del>It was 81. Or 82.</del>", "The port is 80."),
        ("The port is <!-- 81. Or --> 80.", "The port is 80."),
        ("The port is 80.[^a]\n\n[^a]: Only on Linux.", "The port is 80. (Only on Linux)"),
        ("---\nsubstitutions:\n  port: 80\n---\nThe port is {{ port }}.", "The port is 80."),
        ("The key is `${{ secrets.KEY }}` in CI.", "The key is ${{ secrets.KEY }} in CI."),
    ],
)
def test_inline_markup_keeps_its_meaning(text, claim):
    assert claims(text) == [claim]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("<del>Backups run at 01:00.</del>", "deleted"),
        ("<del>\n\nBackups run at 01:00.\n\n</del>", "deleted"),
        ("- ~~Backups run at 01:00~~ (dropped in 2.0)", "deleted"),
        ("~~Always:~~\n\n- back up the disks at 01:00 each day", "deleted"),
        ("## ~~Backups~~\n\nBackups run at 01:00.", "deleted"),
        ("{/* The pool size is 99. */}", "comment"),
        ("{/*\n\nThe pool size is 99.\n\n*/}", "comment"),
        ("The server listens on port {port}.", "unresolved"),
        ("The server listens on port <Port />.", "unresolved"),
        ("{% if beta %}\nThe pool size is 99.\n{% endif %}", "unresolved"),
        ("export const port = 99", "program"),
        ("<table><tr><td rowspan=2>a</td><td>1</td></tr></table>", "merged cells"),
    ],
)
def test_what_is_not_said_or_not_known_is_skipped_and_reported(text, reason):
    reading = read("README.mdx", f"Jobs last 5 s.\n\n{text}\n")
    assert [statement.claim for statement in reading.statements] == ["Jobs last 5 s."]
    assert {passage.reason for passage in reading.skipped} == {reason}
    assert min(passage.line for passage in reading.skipped) >= 3


@pytest.mark.parametrize(
    "frame",
    [
        '=== "Before v2"\n\n    {}',
        '!!! warning "Before v2"\n    {}',
        "> [!warning] Before v2\n> {}",
        ":::warning[Before v2]\n{}\n:::",
        "/// tab | Before v2\n{}\n///",
        "```{{admonition}} Before v2\n:class: tip\n{}\n```",
        '<Tabs>\n  <TabItem value="a" label="Before v2">\n    {}\n  </TabItem>\n</Tabs>',
        '{{% tab title="Before v2" %}}\n{}\n{{% endtab %}}',
        "<details>\n<summary>Before v2</summary>\n\n{}\n\n</details>",
    ],
)
def test_a_label_qualifies_its_own_content_only(frame):
    text = frame.format("The port is 81.") + "\n\nJobs last 5 s."
    assert claims(text) == ["Before v2: The port is 81.", "Jobs last 5 s."]


@pytest.mark.parametrize("name", ["guide.adoc", "README.ASCIIDOC"])
def test_asciidoc_is_refused_by_name(name):
    with pytest.raises(InvalidInput, match="AsciiDoc"):
        read(name, "// The port is 81.")


def test_a_coloured_heading_is_a_heading():
    text = "## Linux\n\nJobs last 5 s.\n\x1b[32m## Windows\x1b[0m\nJobs last 9 s."
    assert claims(text) == ["Linux: Jobs last 5 s.", "Windows: Jobs last 9 s."]
