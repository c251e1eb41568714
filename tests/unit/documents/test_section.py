"""A statement is kept with all that qualifies it."""

import pytest

from wikifact.documents.statements import read


def claims(text, name="README.md"):
    return [statement.claim for statement in read(name, text).statements]


def shell(*lines):
    return "\n".join(["```sh", *lines, "```\n"])


@pytest.mark.parametrize(
    "text",
    [
        "Install the hooks.\n\n```\n$ make hooks\n```",
        "1. Install the hooks.\n\n   ```\n   $ make hooks\n   ```",
        "* Install the hooks:\n  `make hooks`",
        "* Install the hooks:\n\n`make hooks`",
    ],
)
def test_a_step_keeps_its_command(text):
    assert claims(text) == ["Install the hooks: make hooks"]


def test_each_command_keeps_its_blocks_warning():
    block = shell("# Production only", "kiln purge  # Clear the cache", "kiln up  # Start")
    assert claims(block) == [
        "Production only: Clear the cache: kiln purge",
        "Production only: Start: kiln up",
    ]


def test_commands_keep_their_folder():
    assert claims(shell("cd worker/", "make test  # Test", "make \\", "  lint  # Lint")) == [
        "cd worker/; make test (Test); make lint (Lint)"
    ]


@pytest.mark.parametrize("order", ["{0}\n{1}", "{1}\n\n{0}"])
def test_a_command_keeps_the_warning_beside_it(order):
    command, warning = "Reset it all:\n" + shell("kiln reset"), "> [!WARNING]\n> Staging only."
    [claim] = claims(order.format(command, warning))
    assert "kiln reset" in claim
    assert "Staging only" in claim


def test_a_numbered_list_keeps_its_order():
    items = "1. Standard library\n2. Third party\n3. Our packages\n4. Relative\n5. Types"
    assert claims(f"## Import order\n\n{items}") == [
        "Import order: (1) Standard library; (2) Third party; (3) Our packages; (4) Relative;"
        " (5) Types"
    ]


def test_each_step_of_a_long_procedure_keeps_its_number():
    steps = "".join(f"1. Drain node {n}, {'and wait ' * 30}for it.\n" for n in range(6))
    found = claims(f"To upgrade:\n\n{steps}")
    assert [claim[:30] for claim in found[::5]] == [
        "To upgrade: 1 of 6: Drain node",
        "To upgrade: 6 of 6: Drain node",
    ]


def test_a_rule_keeps_its_exceptions():
    rule = "Do not add a dependency, unless one of these holds"
    assert claims(f"{rule}:\n\n- it replaces 500 lines of ours\n- a maintainer asked") == [
        f"{rule}: it replaces 500 lines of ours; a maintainer asked"
    ]
    assert claims("- Never use `sleep`\n- Exception: tests of timeouts") == [
        "Never use sleep. Exception: tests of timeouts"
    ]


def test_a_nested_list_keeps_its_long_and_its_short_item():
    long = "write each query in its own file under the folder of the module that runs it"
    assert claims(f"- Database\n  - {long}\n  - no ORM") == [
        f"Database: {long}",
        "Database: no ORM",
    ]


def test_a_lead_in_reaches_only_its_own_list():
    text = "Never:\n\n- push to main\n\n| Setting | Default |\n|-|-|\n| POOL | 10 |"
    assert claims(text) == ["Never: push to main", "Setting: POOL; Default: 10"]


def test_a_lead_in_reaches_each_of_its_tabs():
    tabs = '=== "Linux"\n\n        apt install kiln\n\n=== "Windows"\n\n        scoop install kiln'
    assert claims(f"Install with:\n\n{tabs}") == [
        "Install with: Linux: apt install kiln",
        "Install with: Windows: scoop install kiln",
    ]


@pytest.mark.parametrize(
    ("name", "entry"), [("README.md", "`POOL`\n: {}"), ("README.rst", ".. data:: POOL\n\n   {}")]
)
def test_a_definition_keeps_its_first_sentence(name, entry):
    said = "How many workers might be useful. Some people like a few more."
    assert claims(entry.format(said), name) == [f"POOL: {said}"]


def test_a_paragraph_whose_antecedent_is_skipped_is_skipped_too():
    reading = read("README.md", "```python\nimport kiln\nkiln.go()\n```\n\nThis takes 5 s.")
    assert reading.statements == []
    assert [(one.reason, one.line) for one in reading.skipped] == [("program", 2), ("fragment", 6)]


def test_headings_that_add_little_are_context_and_no_prefix():
    text = "# Kiln\n\n## Working with the build cache\n\n### Windows\n\n#### Clearing the cache\n\n"
    [found] = read("README.md", text + "The build cache is cleared after 3 days.").statements
    assert found.claim.startswith("Kiln, Windows, Clearing the cache: The build")
    assert found.context == "Kiln\nWorking with the build cache\nWindows\nClearing the cache"


def test_an_exception_after_a_list_stays_with_all_of_it():
    text = "Never:\n\n- push to main\n- skip a review\n\nException: the release bot."
    assert claims(text) == ["Never: push to main; skip a review. Exception: the release bot."]


def test_a_limit_that_points_ahead_governs_the_rest_of_its_section():
    text = "The steps below apply only to the EU.\n\nThe port is 81.\n\n## US\n\nThe port is 80."
    assert claims(text) == [
        "The steps below apply only to the EU: The port is 81.",
        "US: The port is 80.",
    ]


def test_a_warning_that_opens_a_section_reaches_each_command():
    wipe, seed = "Wipe:\n" + shell("kiln wipe"), "Seed:\n" + shell("kiln seed")
    assert claims(f"> [!WARNING]\n> Staging only.\n\n{wipe}\n{seed}") == [
        "Staging only. Wipe: kiln wipe",
        "Staging only: Seed: kiln seed",
    ]


def test_a_pointer_is_not_cut_down_to_its_first_words():
    assert claims("Run `kiln up`. For production, see [Deploying](d.md).") == ["Run kiln up."]


@pytest.mark.parametrize(
    ("name", "top", "notice"),
    [
        ("README.md", "> [!WARNING]\n> This page is about v1.", "This page is about v1"),
        ("README.md", "!!! note\n    This needs a paid plan.", "This needs a paid plan"),
        ("README.md", "The steps below are for staging.", "The steps below are for staging"),
        ("README.rst", "Readme\n======\n\n.. deprecated:: 2.0", "Deprecated since 2.0"),
    ],
)
def test_a_notice_that_opens_a_page_reaches_its_sections(name, top, notice):
    found = claims(f"{top}\n\nPorts\n-----\n\nThe port is 81.", name)
    assert found[-1] == f"Ports: {notice}: The port is 81."


def test_a_warning_reaches_the_commands_of_its_subsections_and_no_others():
    wipe, seed = shell("kiln wipe"), shell("kiln seed")
    text = f"## Reset\n\n> [!WARNING]\n> Staging only.\n\n### Disks\n\n{wipe}\n## Fill\n\n{seed}"
    assert claims(text) == ["Reset, Disks: Staging only: kiln wipe", "Fill: kiln seed"]


def test_a_warning_beside_its_own_command_reaches_no_subsection():
    text = f"## Reset\n\n> [!WARNING]\n> This erases all.\n\n{shell('kiln wipe')}\n### Status\n\n"
    assert claims(text + shell("kiln ps"))[-1] == "Reset, Status: kiln ps"


def test_a_first_tab_is_no_notice():
    text = '=== "Linux"\n\n    This needs root.\n\n=== "Windows"\n\n    The port is 81.'
    assert claims(text)[-1] == "Windows: The port is 81."


@pytest.mark.parametrize(
    "lead", ["Do not call `run` like this:", "Never write a query in this style:", "One way is:"]
)
def test_a_sentence_that_needs_its_skipped_code_is_not_cut_short(lead):
    assert claims(f"{lead}\n\n```python\nimport kiln\nkiln.run()\n```") == []


def test_a_procedure_shows_that_it_lost_a_step():
    text = "1. Stop it.\n2. Start it.\n3. Write this:\n   ```yaml\n   a:\n     b: 1\n   ```"
    assert claims(text) == ["(1) Stop it; (2) Start it; (of 3 steps)"]


def test_a_comment_after_the_last_command_stays_a_comment():
    assert claims(shell("kiln up", "# kiln wipe")) == ["kiln up; # kiln wipe"]


def test_a_steps_parts_share_its_lead_in():
    text = "1. Check:\n   - the disk has `10G` free\n   - the queue is empty\n2. Deploy"
    assert claims(text)[0].count("Check") == 1


@pytest.mark.parametrize("outer", ["Legacy Cache", "Cache Sizes on Windows"])
def test_a_long_prefix_keeps_a_heading_that_narrows(outer):
    text = f"## {outer}\n\n### How to empty it after a failed build\n\nCache sizes reset in 3 s."
    assert claims(text)[0].startswith(outer)


def test_a_prefix_leaves_out_what_names_only_the_kind_of_page():
    assert claims(
        "# Kiln — Agent Reference\n\n## 2) Runtime\n\n### .NET\n\nJobs last 5 s.", "AGENTS.md"
    ) == ["Kiln, Runtime, .NET: Jobs last 5 s."]
    assert claims("# Setup\n\nJobs last 5 s.", "docs/source/setup.md") == ["Jobs last 5 s."]


def test_a_tutorial_gives_its_commands_and_rules_and_not_its_story():
    text = "# Shop\n\nThe shop stores 3 hats in `hats`.\n\nKeys must be secret.\n\nRun:\n"
    assert claims(text + shell("kiln up"), "tutorial/shop.md") == [
        "Shop: Keys must be secret.",
        "Shop: Run: kiln up",
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_comment_below_its_command_does_not_head_the_next(gap):
    block = shell(f"kiln pack\n# Writes a.zip{gap}kiln sign\n# Writes a.sig")
    assert claims(block) == ["kiln pack; # Writes a.zip; kiln sign; # Writes a.sig"]


def test_a_comment_between_two_commands_heads_the_second():
    assert claims(shell("kiln pack", "# Needs a key", "kiln sign")) == [
        "kiln pack; Needs a key: kiln sign"
    ]


def test_a_label_above_prose_holds_until_the_next_label_or_heading():
    windows = "On Windows:\n\nThe port is 81.\n\nLogs last 3 days."
    linux = "On Linux:\n\nThe port is 82.\n\nLogs last 4 days."
    assert claims(f"{windows}\n\n{linux}\n\n## Jobs\n\nThe queue holds 9.") == [
        "On Windows: The port is 81.",
        "On Windows: Logs last 3 days.",
        "On Linux: The port is 82.",
        "On Linux: Logs last 4 days.",
        "Jobs: The queue holds 9.",
    ]


def test_labels_alike_reach_past_their_commands():
    windows = f"On Windows:\n{shell('kiln.exe up')}\nThe port is 81.\n\n"
    linux = f"On Linux:\n{shell('kiln up')}\nThe port is 82."
    assert claims(windows + linux)[1::2] == [
        "On Windows: The port is 81.",
        "On Linux: The port is 82.",
    ]


def test_prose_after_the_last_of_several_bare_commands_has_no_label():
    text = f"On Windows:\n{shell('kiln.exe up')}\nOn Linux:\n{shell('kiln up')}\nThe port is 82."
    assert claims(text)[-1] == "The port is 82."


def test_a_step_that_is_a_link_stays_in_its_procedure():
    reading = read("README.md", "1. Stop the queue.\n2. [Rotate the keys](keys.md)\n3. Start it.")
    assert [one.claim for one in reading.statements] == [
        "(1) Stop the queue; (2) Rotate the keys; (3) Start it"
    ]
    assert reading.skipped == []
    assert claims("1. [Keys](keys.md)\n2. [Queues](queues.md)") == []


def test_a_passage_keeps_the_note_below_it():
    assert claims("Set `fast` to skip the checks.\n\n> Since kiln 4.2") == [
        "Set fast to skip the checks. Since kiln 4.2"
    ]


def test_a_command_keeps_the_rule_below_it():
    assert claims(f"Build it:\n{shell('kiln build')}\nThe disk must have 9 GB free.") == [
        "Build it: kiln build. The disk must have 9 GB free."
    ]


def test_an_exception_in_capitals_stays_with_its_rule():
    assert len(claims("Never edit `vendor/`.\n\nThe ONLY exception: `vendor/ours`.")) == 1


def test_a_command_keeps_a_condition_that_holds_a_link():
    when = "When the index has grown past its disk, shrink it as described in [Sizes](s.md)."
    [claim] = claims(f"{when} Run on each node:\n{shell('kiln shrink')}")
    assert claim.startswith("When the index has grown")


def test_a_remark_on_a_commands_output_is_skipped_with_it():
    block = shell("$ kiln status", "PAUSED  yes")
    assert claims(f"Check it:\n{block}\nIn this case `PAUSED` is on.") == ["Check it: kiln status"]


def test_several_commands_are_not_tied_to_the_last_sentence_above_them():
    block = shell("kiln up  # Start", "kiln test  # Test")
    assert claims(f"Kiln is in `app/`. Vite bundles the pages.\n{block}")[1] == (
        "Kiln is in app/. Vite bundles the pages. Command: Test: kiln test"
    )


@pytest.mark.parametrize("above", ["Start it:\n\n`kiln up`", "Note:\n\nLogs last 3 days."])
def test_a_label_of_one_command_or_one_note_reaches_no_further(above):
    assert claims(f"{above}\n\nThe port is 82.")[-1] == "The port is 82."
