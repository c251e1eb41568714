"""Which files the ingest command reads, and what it calls them."""

import json
import os
import subprocess
from datetime import UTC, datetime

import pytest
import typer
from typer.testing import CliRunner

from wikifact.domain import limits
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.commands.sources import ingest
from wikifact_cli.ingest import files
from wikifact_cli.ingest.files import Origins

FACT = "The port is 80.\n"
DATE = "2024-03-01T12:00:00Z"


def dry_run(*arguments):
    app = typer.Typer()
    app.command()(ingest)
    return CliRunner().invoke(app, ["--dry-run", *map(str, arguments)], catch_exceptions=False)


def names(*arguments):
    documents = json.loads(dry_run("--json", *arguments).stdout)["documents"]
    return [(document["repo"], document["name"]) for document in documents]


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def git(folder, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    env = {"PATH": os.environ["PATH"], "GIT_COMMITTER_DATE": DATE}
    subprocess.run(["git", "-C", folder, *who, *arguments], env=env, check=True)


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path.resolve() / "shop"
    write(folder, {"README.md": FACT, "docs/a [1].md": FACT})
    git(folder, "init", "-qb", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    return folder


@pytest.mark.parametrize("in_git", [True, False])
def test_a_folder_gives_its_documents_that_are_not_ignored(tmp_path, in_git):
    folder = tmp_path / "shop"
    kept = ["A.MD", "docs/b.rst", "docs/keep.txt"]
    others = ["build/c.md", "docs/d.txt", "e.py", "requirements.txt", "../outside/f.md"]
    write(folder, dict.fromkeys(kept + others, FACT))
    write(folder, {".gitignore": "build/\nd*.txt\nkeep.txt", "docs/.gitignore": "!keep.txt"})
    (folder / "link.md").symlink_to(tmp_path / "outside/f.md")
    (folder / "linked").symlink_to(tmp_path / "outside")
    if in_git:
        git(folder, "init", "-q")
    assert names(folder) == [("shop" if in_git else "folder/shop", name) for name in kept]


def test_a_document_has_one_name_however_it_is_reached(shop):
    expected = [("shop", "docs/a [1].md")]
    assert names(shop / "docs") == names(shop / "docs/a [1].md", shop / "docs") == expected
    assert names(shop.parent) == names(shop)
    assert names(shop / "README.md", "--repo", "acme/x", "--name", "b.md") == [("acme/x", "b.md")]


def test_only_a_committed_unmodified_file_is_dated_by_git(shop):
    write(shop, {"README.md": "The port is 81.", "new.md": FACT})
    describe = Origins({"main"}).in_git
    committed = describe(shop / "docs/a [1].md")
    assert committed["observed_at"] == datetime(2024, 3, 1, 12, tzinfo=UTC)
    assert len(committed["commit"]) == 40
    for edited in map(describe, (shop / "README.md", shop / "new.md")):
        assert (edited["branch"], "observed_at" in edited) == ("uncommitted", False)


def test_only_a_file_that_differs_from_the_default_branch_names_its_branch(shop):
    git(shop, "switch", "-qc", "idea")
    write(shop, {"README.md": "The port is 81."})
    git(shop, "commit", "-qam", "Move")
    describe = Origins({"main"}).in_git
    assert describe(shop / "README.md")["branch"] == "idea"
    assert "checked" not in describe(shop / "README.md")
    assert "branch" not in describe(shop / "docs/a [1].md")
    assert describe(shop / "docs/a [1].md")["checked"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "Größe: 5 µm 👩‍🔬 缓存"),
        ("utf-8", "The worker Vuë Bôsö-Neçdörü polls its queue.\n"),
        ("utf-8-sig", "# Café\n"),
        ("utf-16", "The café opens at 9.\r\n"),
        ("ascii", ""),
    ],
)
def test_usual_encodings_are_read(tmp_path, encoding, text):
    (tmp_path / "a.md").write_bytes(text.encode(encoding))
    assert files.read(tmp_path / "a.md") == text


def test_another_encoding_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "a.md").write_bytes("The café opens at 9.".encode("cp1252"))
    assert "not UTF-8 (at byte 8); save it as UTF-8" in dry_run(tmp_path).stderr


def test_bad_files_are_named_and_the_others_go_on(tmp_path):
    write(tmp_path, {"good.md": FACT, "large.md": "a" * (limits.DOCUMENT_CHARS + 1), "x.py": FACT})
    (tmp_path / "binary.md").write_bytes(bytes(range(256)) * 4)
    result = dry_run(tmp_path, tmp_path / "missing.md", tmp_path / "x.py")
    assert result.exit_code == 1
    assert result.stdout.startswith("good.md:1: good: The port is 80.\n")
    for problem in ("binary.md: is binary", "large.md: is over", "missing.md: can", "x.py: is not"):
        assert problem in result.stderr


def test_two_files_cannot_share_a_name(tmp_path):
    write(tmp_path, {"a/README.md": FACT, "b/README.md": FACT})
    assert "same name" in dry_run(tmp_path / "a", tmp_path / "b", "--repo", "shop").stderr
    assert dry_run(tmp_path, "--name", "README.md").exit_code == 2


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_dry_run_masks_secrets(tmp_path, options):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    write(tmp_path, {"a.md": f"The deploy bot signs in with {token} each night."})
    printed = dry_run(tmp_path, *options).stdout
    assert "signs in with [secret]" in printed
    assert token not in printed


def test_a_folder_of_exported_pages_is_left_out(tmp_path):
    (tmp_path / "pages" / "ops").mkdir(parents=True)
    for name in ("guide.md", "pages/ops/ports.md", "pages/.wikifact-pages.json"):
        (tmp_path / name).write_text(FACT)
    assert files.documents_in(tmp_path) == [tmp_path / "guide.md"]
    assert "holds a wiki's pages" in dry_run(tmp_path / "pages").stderr


def test_rule_files_are_found_and_asciidoc_is_refused(tmp_path):
    rules = [".clinerules/a.md", ".cursorrules", ".windsurfrules", "web/.clinerules"]
    write(tmp_path, dict.fromkeys([*rules, "guide.adoc"], FACT))
    assert [name for _, name in names(tmp_path)] == rules
    for given in (tmp_path, tmp_path / "guide.adoc"):
        assert "guide.adoc: AsciiDoc is not read" in dry_run(given).stderr


def test_a_dry_run_shows_and_counts_what_is_skipped(tmp_path):
    write(tmp_path, {"README.md": f"<!--\nOld.\n-->\n\n{FACT}\nThe pool is {{{{ size }}}}.\n"})
    assert dry_run(tmp_path).stdout.splitlines() == [
        "README.md:1-3: (skipped: comment)",
        "README.md:5: The port is 80.",
        "README.md:7: (skipped: unresolved)",
        "2 passages skipped: 1 comment, 1 unresolved",
        "1 document: 1 claim; nothing was sent",
    ]


def test_a_dry_run_gives_a_change_log_one_line(tmp_path):
    write(tmp_path, {"CHANGES.md": "## 2.0\n\n- `a` is deprecated.\n\n## 1.0\n\n- Added `a`.\n"})
    assert dry_run(tmp_path).stdout.splitlines()[:-2] == ["CHANGES.md:3-7: (skipped: history)"]


def test_only_a_file_that_the_default_branch_lost_counts_as_deleted(shop):
    git(shop, "rm", "-q", "README.md")
    git(shop, "commit", "-qm", "Drop")
    (shop / "docs/a [1].md").unlink()
    asked = ["README.md", "docs/a [1].md", "not-pulled-yet.md"]
    found = [Origins({"main"}).deletion(Checkout(shop), name) for name in asked]
    assert found[0]["observed_at"] == datetime(2024, 3, 1, 12, tzinfo=UTC)
    assert found[1:] == [None, None]
