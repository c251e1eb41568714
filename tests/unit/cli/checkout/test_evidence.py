"""What the caller's side makes of evidence, in real repositories and folders."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import checkout_rig
from wikifact.domain import limits
from wikifact.domain.evidence import Evidence
from wikifact.errors import InvalidInput
from wikifact_cli.checkout import MAX_BYTES
from wikifact_cli.checkout.evidence import EvidenceReader
from wikifact_cli.checkout.files import Files

APP = "class Mailer:\n    port = 2525\n\n    def send(self):\n        return self.retry(3)\n"
TWINS = "search:\n  enabled: false\nmail:\n  enabled: true\n"
SECRET = "[mail]\npassword = swordfish\nport = 1\n"
FORGED = {"checked": True, "symbol": "Forged.name", "context": "forged"}


class Place(checkout_rig.Place):
    def looker(self, below=""):
        return EvidenceReader(Files(self.root / below), {"main"})

    def look(self, ref, text=None, below="", **more):
        piece = {"kind": "file", "ref": str(ref), "text": text, **more}
        return Evidence(**self.looker(below).for_submission({"evidence": [piece]})["evidence"][0])

    def refusal(self, *given, **more):
        with pytest.raises(InvalidInput) as raised:
            self.look(*given, **more)
        return str(raised.value)


@pytest.fixture
def folder(tmp_path):
    place = Place(tmp_path / "shop")
    place.write({"src/app.py": APP, ".gitignore": "local.ini\nbuild/\n"})
    return place


@pytest.fixture
def repo(folder):
    folder.git("init", "-b", "main")
    folder.first = folder.commit({})
    return folder


@pytest.fixture(params=["folder", "repo"])
def either(request):
    return request.getfixturevalue(request.param)


def test_lines_are_read_by_reference_with_their_symbol_and_stamp(repo):
    assert repo.look("src/app.py:5", **FORGED) == Evidence(
        kind="file",
        ref="src/app.py:5",
        text="        return self.retry(3)",
        repo="shop",
        branch="main",
        commit=repo.first,
        checked=True,
        symbol="Mailer.send",
        context="class Mailer:\n    def send(self):",
    )


def test_a_plain_folder_is_its_own_truth(folder):
    seen = folder.look("src/app.py#L2-L3")
    assert (seen.ref, seen.checked, seen.branch, seen.repo) == ("src/app.py:2", True, None, "shop")


def test_line_endings_and_a_byte_order_mark_make_no_difference(either):
    clean = either.look("src/app.py:1-2")
    (either.root / "src/app.py").write_bytes(APP.replace("\n", "\r\n").encode("utf-8-sig"))
    assert either.look("src/app.py:1-2") == clean


def test_paths_start_at_the_root_however_they_were_given(repo):
    (repo.root / "alias.py").symlink_to("src/app.py")
    for ref in ("app.py", "./app.py", "src/app.py", "../src/app.py", "src\\app.py", "../alias.py"):
        assert repo.look(f"{ref}:2", below="src").ref == "src/app.py:2"
    assert repo.look(repo.root / "src/app.py:2").ref == "src/app.py:2"


def test_a_given_quote_is_found_and_its_ref_corrected(either):
    for ref in ("src/app.py", "src/app.py:40"):
        seen = either.look(ref, "2→ port=2525")
        assert (seen.ref, seen.symbol, seen.checked) == ("src/app.py:2", "Mailer.port", True)


@pytest.mark.parametrize("line", ["# port = 25", "port = 25 * 101"])
def test_a_quote_that_hides_the_rest_of_its_line_is_given_it(either, line):
    either.write({"a.py": line})
    assert either.look("a.py:1", "port = 25").text == line


@pytest.mark.parametrize("text", ["port = 9999", "port = 252"])
def test_a_quote_that_is_not_in_its_file_is_refused(either, text):
    assert "src/app.py:FIRST-LAST" in either.refusal("src/app.py:2", text, **FORGED)


def test_a_quote_from_a_named_earlier_commit_goes_unchecked(repo):
    repo.commit({"src/app.py": APP.replace("2525", "4650")})
    seen = repo.look("src/app.py:2", "port = 2525", commit=repo.first)
    assert (seen.checked, seen.commit) == (False, repo.first)
    assert "not in" in repo.refusal("src/app.py:2", "port = 1", commit=repo.first)


@pytest.mark.parametrize(
    ("ref", "cause"),
    [
        ("src/app.py", "no range"),
        ("src/app.py:0", "no range"),
        ("src/app.py:4-2", "no range"),
        ("src/app.py:2,5", "no range"),
        ("src/app.py:4-9", "last line is 5"),
        ("src/app.py:3", "blank"),
        ("src:1", "not a file"),
        ("pipe:1", "not a file"),
        ("gone.py:1", "no such file"),
        ("x" * 300 + ":1", "was not read"),
        ("a.bin:1", "binary"),
        ("huge:1", "larger than"),
        ("wide:1", "over the limit"),
    ],
)
def test_lines_that_cannot_be_read_get_an_error_that_names_the_cause(either, ref, cause):
    either.write({"a.bin": "a\0b", "wide": "x" * (limits.QUOTE_CHARS + 1), "huge": ""})
    os.truncate(either.root / "huge", MAX_BYTES + 1)
    os.mkfifo(either.root / "pipe")
    assert cause in either.refusal(ref)


def test_ignored_and_outside_files_are_never_read(either):
    outside = either.root.with_name("outside.ini")
    outside.write_text(SECRET)
    either.write({"local.ini": SECRET, "build/a.ini": SECRET, "open.ini": SECRET})
    links = {
        "in.ini": "local.ini",
        "out.ini": outside,
        "made": "build",
        "src/local.ini": "../open.ini",
    }
    for name, target in links.items():
        (either.root / name).symlink_to(target)
    named = ["local.ini", "build/a.ini", "in.ini", "made/a.ini", "out.ini", "../outside.ini"]
    named += [outside, ".git/config", "src/../local.ini"]
    named += ["src/local.ini"] if (either.root / ".git").exists() else []
    for path in named:
        assert "swordfish" not in either.refusal(f"{path}:2")
        # Were it read, a right guess and a wrong one would fare differently.
        for guess in ("port = 1", "port = 2"):
            seen = either.look(f"{path}:9", guess, **FORGED)
            assert (seen.checked, seen.symbol, seen.context) == (False, None, None)
            assert (seen.text, seen.ref[-2:]) == (guess, ":9")


def test_a_checkout_inside_the_folder_keeps_its_own_name_and_ignores(either):
    inner = Place(either.root / "vendor")
    inner.git("init", "-b", "main")
    inner.commit({"a.py": "A = 1\n"})
    inner.write({".git/info/exclude": "mine.ini\n", "mine.ini": SECRET})
    seen = either.look("vendor/a.py:1")
    assert (seen.repo, seen.ref, seen.checked) == ("vendor", "a.py:1", True)
    assert "ignores" in either.refusal("vendor/mine.ini:2")
    assert "was not read" in either.refusal("vendor/.git/config:1")


def test_the_home_folder_and_a_broken_checkout_are_not_read_as_plain_folders(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(folder.root))
        assert "no project" in folder.refusal("src/app.py:2")
    folder.write({".git/HEAD": "broken"})
    assert "git cannot read" in folder.refusal("src/app.py:2")


def test_what_cannot_be_checked_here_goes_as_it_came_but_unchecked(either):
    other = either.look("src/app.py:7", "port = 1", repo="acme/billing", **FORGED)
    assert other == Evidence(kind="file", ref="src/app.py:7", text="port = 1", repo="acme/billing")
    assert "another repository" in either.refusal("src/app.py:2", repo="acme/billing")
    for kind in ("file", "document", "user", "command", "url"):
        assert not either.look("gone.py:1", "port = 1", kind=kind, **FORGED).checked


def test_the_branch_is_where_the_quote_stands_and_not_what_is_checked_out(repo):
    repo.git("switch", "-c", "feature")
    feature = repo.commit({"src/app.py": "import os\n" + APP.replace("2525", "4650")})
    repo.write(
        {"src/app.py": "import os\n" + APP.replace("2525", "4650") + "A = 1\n", "b.py": "B=1"}
    )
    seen = [repo.look(ref) for ref in ("src/app.py:6", "src/app.py:3", "src/app.py:7", "b.py:1")]
    assert [(piece.branch, piece.commit, piece.ref) for piece in seen] == [
        ("main", repo.first, "src/app.py:5"),
        ("feature", feature, "src/app.py:3"),
        ("uncommitted", feature, "src/app.py:7"),
        ("uncommitted", feature, "b.py:1"),
    ]
    assert all(piece.checked for piece in seen)
    assert repo.look("b.py:1", branch="main").branch == "uncommitted"


@pytest.mark.parametrize("name", ["a.yml", "a.txt"])
def test_an_edit_does_not_stand_because_the_default_branch_has_its_twin(repo, name):
    repo.commit({name: TWINS})
    repo.write({name: TWINS.replace("false", "true")})
    assert [repo.look(f"{name}:{line}").branch for line in (2, 4)] == ["uncommitted", "main"]


def test_a_quote_that_only_a_stale_clone_holds_does_not_stand(repo):
    clone = repo.clone()
    repo.commit({"src/app.py": APP.replace("2525", "4650")})
    clone.git("fetch")
    assert clone.look("src/app.py:2").branch == f"main@{repo.first[:12]}"


def test_before_the_first_commit_all_is_uncommitted(folder):
    folder.git("init")
    assert folder.look("src/app.py:2").branch == "uncommitted"


def test_a_document_is_checked_only_if_the_default_branch_has_its_text(repo):
    def look(text):
        return repo.looker("src").for_document({"name": "README.md", "text": text, "checked": True})

    repo.commit({"README.md": "One.\n"})
    repo.git("switch", "-c", "feature")
    assert (look("One.")["checked"], look("One.")["branch"]) == (True, "main")
    assert "checked" not in look("Two.\n")
    repo.commit({"README.md": "Two.\n"})
    assert ("checked" in look("Two.\n"), look("Two.\n")["branch"]) == (False, "feature")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([1, 2, 4, 5]), st.integers(0, 4), st.integers(0, 3))
def test_a_second_look_from_another_folder_changes_nothing(repo, first, more, added):
    repo.write({"src/app.py": APP + "A = 1\n" * added, "src/src/app.py": APP})
    once = repo.look(f"src/app.py:{first}-{min(first + more, 5 + added)}")
    assert repo.look(**once.model_dump(exclude_none=True), below="src") == once


def test_a_document_with_no_text_is_read_whole_unless_git_ignores_it(repo):
    repo.commit({"README.md": "One.\n", ".gitignore": "private.md\n"})
    repo.write({"private.md": "Two.\n"})
    seen = repo.looker("src").for_document({"name": "README.md"})
    assert (seen["text"], seen["checked"], seen["complete"]) == ("One.\n", True, True)
    with pytest.raises(InvalidInput, match=r"private\.md was not read: git ignores"):
        repo.looker("src").for_document({"name": "private.md"})
