"""The link that `console` prints, and the advice of `status`."""

import subprocess

import pytest
from typer.testing import CliRunner

from wikifact.client import Client
from wikifact.domain.access import ConsoleLink
from wikifact.domain.views import WikiList, WikiView
from wikifact_cli.commands import build_app


def run(*arguments):
    return CliRunner().invoke(build_app(arguments[0]), arguments, catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("WIKIFACT_WIKI", "WIKIFACT_URL", "WIKIFACT_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WIKIFACT_HOME", str(tmp_path / "home"))
    (tmp_path / "plain").mkdir()
    monkeypatch.chdir(tmp_path / "plain")


@pytest.mark.parametrize(
    ("configured", "arguments", "query"),
    [
        ("shop", [], "?wiki=shop"),
        ("store", [], "?wiki=shop"),
        ("unwritten", [], "?wiki=unwritten"),
        ("shop", ["--wiki", "API"], "?wiki=api"),
        (None, [], ""),
    ],
)
def test_the_console_opens_the_wiki_of_the_checkout(monkeypatch, configured, arguments, query):
    counts = {"active": 1, "doubted": 0, "retired": 0, "open_requests": 0}
    wikis = [
        WikiView(name="api", **counts),
        WikiView(name="shop", former_names=["store"], **counts),
    ]
    link = ConsoleLink(url="http://127.0.0.1:1/#sign-in=abc")
    monkeypatch.setattr(Client, "wikis", lambda _: WikiList(wikis=wikis))
    monkeypatch.setattr(Client, "console_link", lambda _: link)
    if configured:
        subprocess.run(["git", "init", "--quiet"], check=True)
        subprocess.run(["git", "config", "wikifact.wiki", configured], check=True)
    assert run("console", *arguments) == f"http://127.0.0.1:1/{query}#sign-in=abc\n"


def test_status_suggests_a_start_that_returns():
    assert "Start it with `wikifact up --detach`." in run("status")
