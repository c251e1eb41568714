"""The files that a document's rules are about."""

import pytest

from wikifact.documents.front_matter import scope


@pytest.mark.parametrize(
    ("fields", "globs"),
    [
        ("globs: apps/legacy/**", ["apps/legacy/**"]),
        ("description: a: b\nglobs: *.ts,**/*.tsx\nalwaysApply: false", ["*.ts", "**/*.tsx"]),
        ('globs: ["src/**/*.{ts,tsx}", "./lib/"]', ["src/**/*.{ts,tsx}", "lib/**"]),
        ('applyTo: "**/*.py, docs/**"  # for Copilot', ["**/*.py", "docs/**"]),
        ("paths:\n  - 'api/**'\n\n  # - old/**\n  - web/**\ntitle: x", ["api/**", "web/**"]),
        ("paths:\n- api/**", ["api/**"]),
        ("globs: *.ts\nalwaysApply: true", []),
        ("globs:\nalwaysApply: false", []),
        ("globs: []", []),
        ('applyTo: "**"', []),
    ],
)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_front_matter_names_the_files(fields, globs, mark, line_end):
    text = mark + f"---\n{fields}\n---\nIndent by 4.\n".replace("\n", line_end)
    assert scope(".cursor/rules/a.mdc", text) == globs


@pytest.mark.parametrize(
    ("name", "text", "globs"),
    [
        ("AGENTS.md", "", []),
        (".claude/CLAUDE.md", "", []),
        ("services/core/README.md", "paths: a/**", []),
        ("services/core/AGENTS.md", "", ["services/core/**"]),
        ("app/[id]/CLAUDE.md", "", ["app/[[]id]/**"]),
        ("web/.claude/CLAUDE.md", "", ["web/**"]),
        ("web/.cursor/rules/a.mdc", "---\nglobs: src/*.ts\n---", ["web/src/*.ts"]),
        ("web/.cursor/rules/a.mdc", "---\nglobs: *.ts\n---", ["web/**/*.ts"]),
    ],
)
def test_nested_instructions_are_about_their_folder(name, text, globs):
    assert scope(name, text) == globs
