"""Globs, and links to a file on its host."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Listing, Submission
from wikifact.domain.repos import is_web_address
from wikifact.domain.scopes import in_scope, same_scope
from wikifact.domain.validation import build
from wikifact.domain.wikis import file_link
from wikifact.errors import InvalidInput

SHA = "0123abc" * 5 + "01234"
SHOP = {"acme/shop": "github.com/acme/shop"}
FOLDERS = st.lists(st.sampled_from(["a", "b", "ab", "c.py"]), max_size=4)
SEGMENTS = st.sampled_from(["a", "b", "*", "**", "a*", "?", "*.py", "[ab]"])


@given(st.lists(SEGMENTS, min_size=1, max_size=4), FOLDERS, st.sampled_from(["x.py", "ax.js"]))
def test_a_glob_takes_in_the_files_that_gitignore_would(segments, folders, name):
    glob, path = "/".join(segments), "/".join([*folders, name])
    # A bare name starts at the root. And a file cannot be told from the folder before a /**.
    line = f"/{glob}" if glob.isalpha() else glob
    ignored = GitIgnoreSpec.from_lines([line]).match_file
    if not (ignored(f"{path}/x") and not ignored(path)):
        assert in_scope(path, [glob]) == ignored(path)


def test_a_pattern_made_to_backtrack_is_answered():
    assert not in_scope("a/" * 240 + "c", ["**/a/" * 39 + "b"])
    assert not in_scope("a" * 500, ["*a" * 99 + "b"])


def test_spellings_of_one_scope_are_the_same():
    for glob in ("apps/old/", "./apps/old", "/apps/old/**", "apps/old/*", "apps/old/**/*"):
        assert same_scope([glob], ["apps/old"]), glob
    assert same_scope(["*.{ts,tsx}"], ["**/*.tsx", "*.ts"])
    assert not same_scope(["apps"], ["apps/old"])


@pytest.mark.parametrize(
    ("scope", "cause"),
    [
        (["!vendor"], "no exceptions"),
        (["../other"], "outside the repository"),
        (["C:\\repo\\src"], "outside the repository"),
        (["a\nb"], "line break"),
        (["*.ts, *.js"], "several globs"),
        (["{a,b}" * 40], "over 32 alternatives"),
        ([" "], "is empty"),
        ([f"app{n}" for n in range(51)], "50"),
    ],
)
def test_a_bad_scope_is_refused_with_its_cause(scope, cause):
    with pytest.raises(InvalidInput, match=cause):
        build(Submission, {"claim": "It holds.", "scope": scope})


def test_a_path_past_the_limit_is_refused():
    with pytest.raises(InvalidInput, match="500 characters"):
        build(Listing, {"path": "a" * 501})


def link(ref, addresses=SHOP, **more):
    given = {"kind": "file", "ref": ref, "text": "x", "repo": "acme/shop", "commit": SHA}
    return file_link(Evidence(**given | more), addresses)


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("github.com/acme/shop", f"github.com/acme/shop/blob/{SHA}/src/a%20b.py#L4-L9"),
        ("gitlab.com/a/acme/shop", f"gitlab.com/a/acme/shop/-/blob/{SHA}/src/a%20b.py#L4-9"),
        ("bitbucket.org/acme/shop", f"bitbucket.org/acme/shop/src/{SHA}/src/a%20b.py#lines-4:9"),
        (
            "dev.azure.com/org/my acme/shop",
            f"dev.azure.com/org/my%20acme/_git/shop?path=/src/a%20b.py&version=GC{SHA}"
            "&line=4&lineEnd=10&lineStartColumn=1&lineEndColumn=1",
        ),
    ],
)
def test_a_ref_links_to_its_commit_and_lines(address, expected):
    assert link("src/a b.py:4-9", {"acme/shop": address}) == f"https://{expected}"


def test_evidence_cannot_steer_a_link():
    for ref in ("../../evil/repo", "a/../../x", "//evil.test/x", "/etc/passwd", "javascript:x/y"):
        assert link(ref) is None, ref
    assert link("a.py", kind="url") is link("a.py", repo="acme/other") is None
    base = "https://github.com/acme/shop/blob"
    assert link('%2e%2e/a?b="#c:3', commit="../x") == f"{base}/HEAD/%252e%252e/a%3Fb%3D%22%23c"
    assert link("README.md:3", repo="shop") == f"{base}/{SHA}/README.md?plain=1#L3-L3"


@pytest.mark.parametrize(
    "address",
    [
        "me:token@github.com/acme/shop",
        "github.com/acme/shop?token=x",
        "github.com.evil.test/acme/shop",
        "github.com/../shop",
        "github.com/acme/[secret]",
        "git.inner.test/acme/shop",
    ],
)
def test_an_address_holds_no_credential_and_no_unknown_host(address):
    assert not is_web_address(address)
    assert link("a.py", {"acme/shop": address}) is None
