"""A folder and a wiki, kept together by export and reindex."""

import pytest

from page_rig import Book
from wikifact.errors import NotFound
from wikifact_cli import page_folder


@pytest.fixture
def book(rig):
    return Book(rig)


def test_a_folder_round_trips(book, tmp_path):
    book.create(**{"ops/a": "# A\n", "b": "[[a]]\n", "_note": "Mine"})
    assert page_folder.export(book, book.wiki, tmp_path).created == ["b", "ops/a"]
    assert page_folder.reindex(book, book.wiki, tmp_path).unchanged == 2
    (tmp_path / "b.md").write_bytes(b"\xef\xbb\xbf[[a]]\r\n")
    (tmp_path / "ops/a.md").write_text("# A\n[[not yet]]\n")
    (tmp_path / "New Page.md").write_text("token: ghp_" + "Qw3r" * 9)
    (tmp_path / "Untitled.md").touch()
    (tmp_path / ".obsidian").mkdir()
    (tmp_path / ".obsidian/x.md").write_text("Hidden")
    assert page_folder.export(book, book.wiki, tmp_path).ahead == ["New Page", "ops/a"]

    done = page_folder.reindex(book, book.wiki, tmp_path)
    assert (done.created, done.updated, done.skipped) == (["New Page"], ["ops/a"], {})
    assert [warning.kind for warning in done.warnings] == ["broken_link"]
    assert book.read("new page").source == "token: [secret]"
    assert page_folder.reindex(book, book.wiki, tmp_path).unchanged == 3
    assert page_folder.export(book, book.wiki, tmp_path).unchanged == 3


def test_what_both_sides_changed_is_a_conflict_and_never_an_overwrite(book, tmp_path):
    book.create(a="One", b="One")
    page_folder.export(book, book.wiki, tmp_path)
    book.replace("a", "One", "Wiki")
    book.replace("b", "One", "Wiki")
    book.create(c="Wiki")
    for name in ("a.md", "c.md"):
        (tmp_path / name).write_text("File")

    done = page_folder.reindex(book, book.wiki, tmp_path)
    assert (done.conflicts, done.ahead) == (["a", "c"], ["b"])
    done = page_folder.export(book, book.wiki, tmp_path)
    assert (done.conflicts, done.updated) == (["a", "c"], ["b"])
    assert ((tmp_path / "a.md").read_text(), book.read("a").source) == ("File", "Wiki")

    assert page_folder.export(book, book.wiki, tmp_path, overwrite=["a"]).updated == ["a"]
    assert page_folder.reindex(book, book.wiki, tmp_path, overwrite=["c"]).updated == ["c"]
    assert ((tmp_path / "a.md").read_text(), book.read("c").source) == ("Wiki", "File")


def test_deletions_travel_only_over_what_is_unchanged(book, tmp_path):
    book.create(a="A", b="B", c="C")
    page_folder.export(book, book.wiki, tmp_path)
    (tmp_path / "a.md").unlink()
    assert page_folder.reindex(book, book.wiki, tmp_path).missing == ["a"]
    assert page_folder.reindex(book, book.wiki, tmp_path, delete=True).deleted == ["a"]
    book.propose(*({"slug": s, "sha": book.read(s).sha, "delete": True} for s in "bc"))
    (tmp_path / "c.md").write_text("Still wanted")
    done = page_folder.export(book, book.wiki, tmp_path)
    assert (done.deleted, done.conflicts) == (["b"], ["c"])


def test_nothing_outside_the_folder_is_read_or_written(book, tmp_path):
    vault, outside = tmp_path / "vault", tmp_path / "outside"
    vault.mkdir()
    outside.mkdir()
    (outside / "private.md").write_text("Private")
    (vault / "dir").symlink_to(outside)
    (vault / "a.md").symlink_to(outside / "private.md")
    (vault / "wide.md").write_text("Wide", encoding="utf-16")
    book.create(**{"a": "A", "dir/b": "B", "wide": "W"})

    assert set(page_folder.export(book, book.wiki, vault).skipped) == {
        "a.md",
        "dir/b.md",
        "wide.md",
    }
    assert "UTF-8" in page_folder.reindex(book, book.wiki, vault, delete=True).skipped["wide.md"]
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [
        ("private.md", "Private")
    ]
    assert book.read("a").source == "A"
    with pytest.raises(NotFound):
        book.read("private")
