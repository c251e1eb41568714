"""Which branch a clone takes for the default, and when it cannot tell."""

import pytest

from checkout_rig import Place
from wikifact_cli.checkout.branches import USUAL_DEFAULTS, Stamps, default_branch
from wikifact_cli.checkout.evidence import EvidenceReader
from wikifact_cli.checkout.files import Files
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.ingest.files import Origins


def default_of(place, defaults=USUAL_DEFAULTS):
    found = default_branch(Checkout(place.root), defaults)
    return found and found.name


@pytest.fixture(params=["main", "develop", "stable"])
def origin(tmp_path, request):
    """With a feature branch checked out."""
    place = Place(tmp_path / "shop")
    place.name = request.param
    place.git("init", "-b", place.name)
    place.commit({"README.md": "One.\n", ".gitignore": "vendor/\n"})
    place.git("switch", "-c", "feature")
    place.commit({"README.md": "Two.\n"})
    return place


def test_a_repository_and_its_full_clone_know_the_default_whatever_is_checked_out(origin):
    assert (default_of(origin), default_of(origin.clone())) == (origin.name, origin.name)


@pytest.mark.parametrize("narrowing", ["--depth=1", "--single-branch"])
@pytest.mark.parametrize("origin_is_on_it", [False, True])
def test_a_clone_of_a_feature_branch_cannot_see_the_default(origin, narrowing, origin_is_on_it):
    origin.git("switch", "feature" if origin_is_on_it else origin.name)
    clone = origin.clone(narrowing, "-b", "feature")
    assert default_of(clone) is None
    assert Stamps(Checkout(clone.root), USUAL_DEFAULTS).checked_out()["branch"] == "feature"
    assert default_of(clone, ["feature"]) == "feature"


@pytest.mark.parametrize("depth", [["--depth=1"], []])
def test_a_checkout_that_fetched_one_commit_cannot_see_the_default(origin, tmp_path, depth):
    ci = Place(tmp_path / "ci")
    ci.git("init", "-b", "master")
    ci.git("remote", "add", "origin", origin.root.as_uri())
    ci.git("fetch", *depth, "origin", "feature")
    ci.git("checkout", "FETCH_HEAD")
    assert default_of(ci) is None
    ci.git("switch", "feature")
    assert default_of(ci) is None


def test_submit_and_ingest_agree_in_a_shallow_clone_of_the_default(origin):
    origin.git("switch", origin.name)
    clone = origin.clone("--depth=1")

    def stamps():
        reader = EvidenceReader(Files(clone.root), USUAL_DEFAULTS)
        [piece] = reader.for_submission({"evidence": [{"ref": "README.md:1"}]})["evidence"]
        [output] = reader.for_submission({"evidence": [{"kind": "command", "ref": "make"}]})[
            "evidence"
        ]
        document = Origins(USUAL_DEFAULTS).in_git(clone.root / "README.md")
        return {one.get("branch", "main") for one in (piece, output, document)}

    assert (default_of(clone), stamps()) == (origin.name, {"main"})
    clone.write({"README.md": "Three.\n"})
    assert stamps() == {"uncommitted"}
    clone.git("switch", "-c", "topic")
    clone.commit({})
    assert stamps() == {"topic"}


def test_what_could_never_be_merged_is_on_no_branch(origin):
    origin.write({"vendor/lib.md": "Three.\n"})
    reader = EvidenceReader(Files(origin.root), USUAL_DEFAULTS)
    piece = {"kind": "file", "ref": "vendor/lib.md:1", "text": "Three."}
    assert "branch" not in reader.for_submission({"evidence": [piece]})["evidence"][0]
    assert "branch" not in reader.for_document({"name": "Meeting notes", "text": "Four."})
    assert "branch" not in Origins(USUAL_DEFAULTS).in_git(origin.root / "vendor/lib.md")
