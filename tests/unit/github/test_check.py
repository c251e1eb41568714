"""`wikifact pages check`, and where the token comes from."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from typer.testing import CliRunner

from wikifact.domain.pages import ShownFact
from wikifact.errors import Conflict, InvalidInput
from wikifact.github import check
from wikifact.github.api import GitHubSettings
from wikifact.safety.public import Rules, phrase_hash
from wikifact_cli.commands.pages import app

FACT, OTHER = "f_7k2m9q4x0abc", "f_7k2m9q4x0abd"
PUBLIC = Rules(True, "salt", frozenset({phrase_hash("salt", "Blue Heron")}))
RULES = {check.RULES: check.rules_file(PUBLIC)}


def entry(fact_id=FACT, status="active", text=None):
    return check.fact_files([ShownFact(id=fact_id, status=status, text=text)], Rules())


def write(root, files):
    root.mkdir()
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(root)


@pytest.fixture
def errors(tmp_path):
    def check(files, *more, base=None):
        line = ["check", write(tmp_path / "new", files), "--json", *more]
        line += ["--base", write(tmp_path / "old", base)] if base else []
        done = CliRunner().invoke(app, line, catch_exceptions=False)
        found = [r for r in json.loads(done.stdout)["remarks"] if r["error"]]
        assert done.exit_code == bool(found)
        assert "heron" not in done.stdout.lower()
        return [f"{r['path']}:{r['line']} {r['kind']}" for r in found]

    return check


def test_a_folder_as_people_save_it_passes(errors):
    home = f"\ufeff---\r\nnumber: 1\r\n---\r\n[[Ops/Deploy]] {{{{fact:{FACT}}}}}\r\n"
    saved = {
        name: "\ufeff" + text.replace("\n", "\r\n") for name, text in (RULES | entry()).items()
    }
    assert errors({"home.md": home, "ops/deploy.MD": "Go.", "orphan.md": "Hm.", **saved}) == []


def test_each_error_has_its_file_and_line(errors):
    home = f"[[nowhere]]\n{{{{fact:{FACT}}}}}\n{{{{fact:{OTHER}}}}}\nBlueHeron\n100.64.1.2\n"
    files = {"home.md": home, "latin.md": b"caf\xe9", "blue-heron.md": "x"}
    assert errors(files | RULES | entry(status="retired")) == [
        "****.md:1 unsafe",
        "home.md:1 broken_link",
        "home.md:2 retired_fact",
        "home.md:3 unknown_fact",
        "home.md:4 unsafe",
        "home.md:5 unsafe",
        "latin.md:1 unreadable",
    ]


def test_the_index_is_checked_too(errors):
    files = entry(text="Blue\nHeron pays.") | {f"{check.FACTS}/{OTHER}.json": "<<<<<<< HEAD"}
    assert errors(files | RULES) == [
        f"{check.FACTS}/{FACT}.json:1 unsafe",
        f"{check.FACTS}/{OTHER}.json:1 unreadable",
    ]


@pytest.mark.parametrize("text", ["", "{}", '{"public": true, "deny": []}'])
def test_damaged_rules_never_count_as_no_rules(errors, text):
    with pytest.raises(InvalidInput, match=r"rules\.json: it is damaged"):
        errors({check.RULES: text})


def test_the_public_rules_can_be_asked_for_without_an_index(errors):
    assert errors({"home.md": "At 10.1.2.3"}, "--public") == ["home.md:1 unsafe"]


@pytest.mark.parametrize("rules", [None, Rules(), Rules(True), Rules(True, "new", PUBLIC.denied)])
def test_a_change_cannot_loosen_its_own_rules(errors, rules):
    loosened = {check.RULES: check.rules_file(rules)} if rules else {}
    assert errors({"home.md": "Blue Heron", **loosened}, base=RULES) == ["home.md:1 unsafe"]


def test_a_change_may_index_a_new_fact_but_not_revive_one(errors):
    home = f"{{{{fact:{OTHER}}}}}\n{{{{fact:{FACT}}}}}\n"
    files = {"home.md": home, **entry(), **entry(OTHER)}
    assert errors(files, base=entry(status="retired")) == ["home.md:2 retired_fact"]


def test_only_errors_that_a_change_adds_fail_it(errors):
    old = f"[[nowhere]] {{{{fact:{FACT}}}}} 10.1.2.3\n"
    base = {"home.md": old, "b.md": "10.1.2.3", **entry(), **RULES}
    files = {**base, "home.md": f"Top\n{old}", "b.md": "10.1.2.4", **entry(status="retired")}
    assert errors(files, base=base) == ["b.md:1 unsafe"]


_PIECES = ["[[a]]", "[[b]]", "[[c]]", "10.1.2.3", "blue heron", f"{{{{fact:{FACT}}}}}", "\n", "x"]


@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from("abA"), st.lists(st.sampled_from(_PIECES)).map(" ".join)))
def test_no_folder_adds_an_error_to_itself(sources):
    pages = {slug: (f"{slug}.md", source) for slug, source in sources.items()}
    folder = check.Contents(pages, rules=PUBLIC)
    remarks = check.check(folder, folder).remarks
    assert len(remarks) == len(check.check(folder).remarks)
    assert not any(remark.error for remark in remarks)


def test_the_token_comes_from_the_environment_and_then_from_gh(monkeypatch, tmp_path):
    names = ["GITHUB_TOKEN", "GH_TOKEN", "WIKIFACT_GITHUB_TOKEN"]
    for name in [*names, "WIKIFACT_GITHUB_API_URL"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Conflict, match="gh auth login"):
        GitHubSettings().token()
    (tmp_path / "gh").write_text('#!/bin/sh\necho "$1-$2$3-$4"\n')
    (tmp_path / "gh").chmod(0o755)
    assert GitHubSettings().token() == "auth-token--hostname-github.com"
    for name in names:
        monkeypatch.setenv(name, f"made-up-{name}\n")
        assert GitHubSettings().token() == f"made-up-{name}"
    monkeypatch.setenv(name, "made-up\nsecond line")
    with pytest.raises(Conflict) as raised:
        GitHubSettings().token()
    assert "made-up" not in str(raised.value)


@pytest.mark.parametrize("url", ["http://git.example.com", "https://a:b@git.example.com", "git"])
def test_the_token_travels_only_encrypted(url):
    with pytest.raises(ValidationError, match="https"):
        GitHubSettings(github_api_url=url)
