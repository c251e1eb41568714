"""Hits are compared with the caller's files as they are served."""

import os
import subprocess

import pytest

from checkout_rig import Place
from wikifact_cli.checkout import working_tree

APP = "class Mailer:\n    port = 25\n\nclass Search:\n    port = 80\n"


@pytest.fixture
def repo(tmp_path):
    place = Place(tmp_path / "shop")
    place.git("init", "-b", "main")
    return place


def hit(text="    port = 25", ref="app.py:2", score=1, **more):
    known = {"repo": "shop", "checked": True, "symbol": "Mailer.port", "context": "class Mailer:"}
    quote = {"kind": "file", "ref": ref, "text": text} | known | more
    return {"text": text, "score": score, "quotes": [quote]}


def mark(repo, found):
    return working_tree.served({"hits": [found]}, repo.root, 5)[0].get("working_tree")


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (APP.replace("port = 25", "port=25"), None),
        (APP.replace("= 25", "= 25  # SMTP"), None),
        (APP.replace("25", "26"), "differs"),
        (APP.replace("25", "250"), "differs"),
        (APP.replace("25", "25 * 2"), "differs"),
        (APP.replace("25", "-25"), "differs"),
        (APP.replace("port = 25", "pass  # port = 25"), "differs"),
        (APP.replace("25", "26").replace("80", "25"), "differs"),
        (None, "differs"),
    ],
)
def test_a_hit_says_when_its_quote_differs(repo, now, expected):
    repo.write({"app.py": now} if now else {})
    assert mark(repo, hit()) == expected


def test_what_a_formatter_respells_does_not_differ(repo):
    repo.write({"app.py": 'WAIT = {"for": 0.5}\n'})
    assert mark(repo, hit("WAIT = {u'for': .5}", "app.py:1", symbol="WAIT", context=None)) is None


def test_a_quote_that_stands_needs_no_process_and_no_matcher(repo, monkeypatch):
    repo.write(
        {"app.py": ("import os\n" + APP).replace("\n", "\r\n"), "sub/a.md": "# A\nOne. Two."}
    )
    monkeypatch.delattr(subprocess, "Popen")
    monkeypatch.delattr(working_tree, "_is_matched")
    hits = [hit(), hit("Two.", "sub/a.md:2", kind="document")]
    found = working_tree.served({"hits": hits, "waiting": [hit("port = 26")]}, repo.root / "sub", 5)
    assert [one.get("working_tree") for one in found] == [None, None]


def test_waiting_facts_take_their_place_by_score_where_their_quotes_stand(repo):
    repo.write({"app.py": APP})
    shared = [hit("a", score=3), hit("b", score=1)]
    waiting = [hit("    port = 80", score=9), hit(score=2), hit(score=2)]
    found = working_tree.served({"hits": shared, "waiting": waiting}, repo.root, 2)
    assert [(one["score"], one["working_tree"]) for one in found] == [(3, "differs"), (2, "stands")]


def test_a_quote_from_elsewhere_is_not_marked(repo):
    repo.write({"app.py": "other\n"})
    assert mark(repo, hit(repo="acme/billing")) is None
    assert mark(repo, hit(ref="site-packages/lib.py:2", checked=False)) is None


@pytest.mark.parametrize("ref", ["../secret", "{}/secret", "link", ".git/secret", "pipe", "a\0"])
def test_nothing_outside_the_checkout_is_read(repo, tmp_path, ref):
    repo.write({"../secret": APP, ".git/secret": APP})
    (repo.root / "link").symlink_to("../secret")
    os.mkfifo(repo.root / "pipe")
    ref = ref.format(tmp_path)
    found = {"hits": [hit("other", ref)], "waiting": [hit(ref=ref)]}
    assert [one.get("working_tree") for one in working_tree.served(found, repo.root, 5)] == [None]
