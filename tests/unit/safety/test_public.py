import pytest

from wikifact.errors import InvalidInput
from wikifact.safety.public import Rules, findings, phrase_hash, redacted, refuse_unsafe

RULES = Rules(
    True, "salt", frozenset(phrase_hash("salt", p) for p in ("Blue Heron", "苍鹭", "Цапля"))
)


@pytest.mark.parametrize(
    ("match", "kind"),
    [
        ("ghp_" + "a1B2" * 9, "a secret"),
        ("dana.reyes+ops@fernhill.io", "an email address"),
        ("+44 20 7946 0958", "a phone number"),
        ("(415) 555-2671", "a phone number"),
        ("415-555-2671", "a phone number"),
        ("arn:aws:iam::481516234200:role/deploy", "an account id"),
        ("account id: 4815162342", "an account id"),
        ("AWS_ACCOUNT_ID=481516234200", "an account id"),
        ("GB82 WEST 1234 5698 7654 32", "an account id"),
        ("/home/dana/src", "a home folder"),
        ("file:///Users/dana/src", "a home folder"),
        ("C:\\Users\\Dana\\src", "a home folder"),
        ("https://db1.prod.internal:5432/x", "a private host"),
        ("nas.local.", "a private host"),
        ("box.tail1234.ts.net", "a private host"),
        *((a, "a private address") for a in ("10.1.2.3", "172.31.0.9", "192.168.1.0/24")),
        *((a, "a private address") for a in ("100.64.0.1", "100.127.255.254", "fd7a:115c::1")),
        *((p, "a denied phrase") for p in ("blue heron", "BlueHeron", "BLUE_HERON", "blue\nheron")),
        *((p, "a denied phrase") for p in ("myBlueHeronApp", "这是苍鹭项目", "цапля")),
    ],
)
def test_what_a_public_wiki_forbids_is_named_by_kind_and_place_and_masked(match, kind):
    text = f"First line\nSee {match} there"
    [found] = findings(text, RULES)
    assert (found.kind, found.line) == (kind, 2)
    assert found.match not in redacted(text, RULES)
    with pytest.raises(
        InvalidInput, match=rf"evidence.0 holds {kind} \(.?\*+\) at line 2"
    ) as refusal:
        refuse_unsafe({"evidence": [text]}, RULES)
    assert found.match not in str(refusal.value)
    assert findings(text, Rules()) == []


@pytest.mark.parametrize(
    "text",
    [
        "me@example.com git@github.com:org/repo.git logo@2x.png react@18.2.0 @scope/pkg",
        "127.0.0.1 0.0.0.0 8.8.8.8 100.63.255.255 100.128.0.1 172.32.0.1 203.0.113.7 localhost",
        "the ranges 10.0.0.0/8 and 100.64.0.0/10; version 10.1.2.3; torch==10.2.0.1; 10.0.19041.1",
        "/home/user/app ~/src /home/$USER/x /Users/<name>/x https://example.com/home/about",
        "settings.local.json .env.local threading.local() host.docker.internal CLAUDE.local.md",
        "2026-12-25T10:00:00+01:00 1,000,000 1700000000000 +15% 1.2.3+20130313144700",
        "account id is required; account_id = 42; the account 2026-01-01",
        "commit 9aaee95d5de7c0e160babf2a69b896a6d776a63c, token = [secret]",
        "a blue herons nest, a heron, blue",
    ],
)
def test_ordinary_technical_text_passes(text):
    assert findings(text, RULES) == []
