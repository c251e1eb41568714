"""What an edit of a quoted signature or assignment leaves as it was."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.domain.facts import Reference
from wikifact.domain.fields import now
from wikifact.domain.headers import left_alone

CLAIM = "In `send`, `tries` is 3."


def said(old, new, path="a.py", claim=CLAIM, symbol="send", **more):
    place = {"kind": "file", "ref": f"{path}:1", "now_at": f"{path}:1", "symbol": symbol}
    held = {"observed_at": now(), "version": 1, "support": 1, "state": "vanished"}
    return left_alone(claim, Reference(text=old, now_reads=new, **place, **held, **more))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def send(to, tries=3):", "def send(\n  to,  # a, b\n  tries: int = 3,\n):\n  x"),
        ("a.py", "@send.setter\ndef send(tries=3):", "@send.setter\ndef send(tries=3, to=(1, 2)):"),
        ("a.ts", "const send = (tries = 3) => {", "const send = (tries: Of<A, B> = 3): C => {"),
        ("a.js", "function send({tries = 3}) {", "function send({to = 'a,b', tries = 3} = {}) {"),
        ("a.cs", "void send(int tries = 3) {", "Task send(Map<A, B> to, long tries = 3) {"),
    ],
)
def test_a_default_is_left_alone_by_an_edit_of_the_rest_of_its_signature(path, old, new):
    where, default = said(old, new, path)
    assert where.startswith(f"The file {path} defines")
    assert default == "The default value of the parameter `tries` of `send` is 3."


def test_a_value_is_left_alone_by_a_new_type():
    edit = "const TRIES: u8 = 1 + 2;", "pub const TRIES: u32 = 1 + 2;"
    assert said(*edit, "a.rs", "TRIES is 3.", "TRIES")[1] == "The value of `TRIES` is 1 + 2."


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def send(tries=3, to=4):", "def send(tries=4, to=3):"),
        ("a.py", "def send(tries=3 // 1):", "def send(tries=3 // 2):"),
        ("a.py", "def send(tries=3):", "def send(tries, wait=3):"),
        ("a.py", "def send(tries=3):", "def send(to):  # tries=3"),
        ("a.py", "def send(tries=3):", "def send(tries=3"),
        ("a.py", "def post(tries=3):", "def send(tries=3):"),
        ("a.py", "def send(to):\n    go(to)", "def send(to, at):\n    warn()"),
        ("a.py", "def send(to):", "send = mail.send"),
        ("a.rs", "struct send {", "impl<T> send {"),
        ("a.md", "send(to, tries=3)", "send(tries=3)"),
    ],
)
def test_nothing_is_vouched_for_if_the_named_part_or_the_definition_itself_changed(path, old, new):
    assert said(old, new, path) == ()


@pytest.mark.parametrize("new", ["let send = 0", "let send = 1\n  - 1"])
def test_nothing_is_vouched_for_if_a_value_changed_that_the_claim_does_not_spell(new):
    assert said("let send = 1", new, "a.js", "Sending is on.") == ()


def test_nothing_is_vouched_for_if_the_claim_has_a_word_for_the_change():
    assert said("def send(to: str):", "def send(to: bytes):", claim="`send` takes a str.") == ()


def test_a_call_in_a_functions_own_body_is_not_its_header():
    assert said("send(tries=3)", "send(to, tries=3)", context="def send(to):") == ()


PIECES = ["send", "tries", "3", *"()[]{}<>=:,;'\"#@ \n", "=>", "//", "where"]
CODE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(CODE, CODE, st.sampled_from(["a.py", "a.ts", "a.rs"]))
def test_a_value_that_is_vouched_for_is_in_the_new_lines(old, new, path):
    for sentence in said(f"send{old}", f"send{new}", path)[1:]:
        assert sentence.partition("` is ")[2][0] in new
