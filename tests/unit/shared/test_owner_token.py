"""The owner's token: its file, and where a client sends it."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from wikifact import own_gateway, owner_token
from wikifact.errors import Unavailable
from wikifact.settings import Settings

URL = "http://127.0.0.1:7001"


def test_starts_at_once_agree_on_one_private_line(tmp_path):
    home = tmp_path / "home"
    with ThreadPoolExecutor(8) as pool:
        [token] = set(pool.map(owner_token.ensure, [home] * 8))
    [file] = home.iterdir()
    assert (file.name, file.read_text()) == ("token", f"{token}\n")
    assert (home.stat().st_mode & 0o777, file.stat().st_mode & 0o777) == (0o700, 0o600)


def test_an_edited_file_is_kept_and_closed_and_an_unreadable_one_replaced(tmp_path):
    file = tmp_path / "token"
    file.write_bytes(b"\xef\xbb\xbfmine\r\n")
    assert (owner_token.ensure(tmp_path), file.stat().st_mode & 0o777) == ("mine", 0o600)
    for damaged in (b"", b"\xff\xfe"):
        file.write_bytes(damaged)
        assert owner_token.ensure(tmp_path).startswith(owner_token.PREFIX)


def test_a_file_that_another_user_made_is_no_token(tmp_path, monkeypatch):
    owner_token.ensure(tmp_path)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert owner_token.token(tmp_path) is None


@pytest.mark.parametrize("url", [None, URL, f"{URL}/", "http://LOCALHOST:7001"])
def test_it_goes_to_the_homes_gateway_by_any_name_and_only_while_that_runs(tmp_path, url):
    settings, token = Settings(home=tmp_path, port=7001, url=url), owner_token.ensure(tmp_path)
    settings.gateway_url_file.write_text(URL)
    with own_gateway.announced(tmp_path, URL):
        assert settings.gateway() == (URL, token)
    with pytest.raises(Unavailable, match="wikifact up"):
        settings.gateway()


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1:7002",
        "http://127.0.0.2:7001",
        "http://[::1]:7001",
        "https://127.0.0.1:7001",
        "http://127.0.0.1:7001@wiki.example",
        "http://localhost.example:7001",
        "http://127.0.0.1:port",
        "http://[",
    ],
)
def test_it_goes_to_no_other_address(tmp_path, url):
    owner_token.ensure(tmp_path)
    with own_gateway.announced(tmp_path, URL):
        assert Settings(home=tmp_path, url=url).gateway() == (url, None)


def test_a_token_that_is_set_is_sent_instead(tmp_path):
    owner_token.ensure(tmp_path)
    with own_gateway.announced(tmp_path, URL):
        assert Settings(home=tmp_path, port=7001, token="given\r").gateway() == (URL, "given")
