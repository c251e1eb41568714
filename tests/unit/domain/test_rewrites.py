"""Rule 2, "same place, new words", and the comparison of wordings that rule 6 uses."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.domain import precedence, rewrites
from wikifact.domain.claim import Claim
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.fields import now
from wikifact.text import wording

THEN = now() - timedelta(days=1)
SEND = """\
def send(message):
    retries = {retries}
    timeout = 30
    return {call}(message, retries, timeout)"""
OLD_SEND = SEND.format(retries=3, call="deliver")


def fact(text, quote, ref="config.py:3", **more):
    made = Fact("f_000000000001", THEN)
    made.add_version(text, "created", "r_000000000001")
    made.cite(
        Reference(kind="file", ref=ref, text=quote, observed_at=THEN, version=1, support=1, **more)
    )
    return made


def changed(text, quote, now_reads, **more):
    made = fact(text, quote, checked=True, **more)
    made.amend_quote(0, state="vanished", now_reads=now_reads)
    made.doubts["source"] = "its quote changed"
    return made


def claim(text, quote, ref="config.py:3", **more):
    return Claim(text, [Evidence(kind="file", ref=ref, text=quote, **more)], [], now())


@pytest.mark.parametrize(
    ("old", "old_line", "new", "new_line"),
    [
        (
            "The mailer listens on port 2525.",
            "PORT = 2525",
            "The mailer is on 4650.",
            "PORT = 4650",
        ),
        ("Sessions last 2 hours.", "ttl: 7200", "Sessions last 90 minutes.", "ttl: 5400"),
        ("Debug mode is on.", '"debug": true,', "Debug mode is off.", '"debug": false,'),
        ("Debug is true.", "debug = true", "Debugging is disabled.", "debug = false"),
        ("Der Nachtlauf ist aktiviert.", "nightly = on", "Kein Nachtlauf.", "nightly = off"),
        ("Logs are JSON.", "fmt: str = 'json'", "Logs are text.", "fmt: str = 'text'  # new"),
        ("Shop needs h11 0.13.", "h11 (<0.15,>=0.13)", "Shop needs h11 0.16.", "h11>=0.16"),
    ],
)
def test_a_new_value_for_the_same_key_replaces(old, old_line, new, new_line):
    assert rewrites.replaces(claim(new, new_line), fact(old, old_line))
    assert rewrites.replaces(claim(new, new_line, checked=True), changed(old, old_line, new_line))
    assert not rewrites.replaces(claim(new, new_line), fact(old, old_line, checked=True))


@pytest.mark.parametrize(
    ("elsewhere", "replaces"),
    [
        ({"ref": "./config.py:9"}, True),
        ({"ref": "/srv/shop/config.py:3"}, True),
        ({"ref": "admin/config.py:3"}, False),
        ({"repo": "acme/admin"}, False),
        ({"symbol": "Admin.port"}, False),
    ],
)
def test_the_key_must_be_in_the_same_place(elsewhere, replaces):
    held = fact("The port is 3000.", "port = 3000", repo="acme/shop", symbol="Shop.port")
    assert (
        rewrites.replaces(claim("The port is 4000.", "port = 4000", **elsewhere), held) == replaces
    )


@pytest.mark.parametrize(
    ("old", "old_line", "new", "new_line"),
    [
        ("The web server uses port 80.", "  port: 80", "The db uses port 5432.", "  port: 5432"),
        ("Shop needs idna 2.5.", "Dep: idna (>=2.5)", "Shop needs h11 0.8.", "Dep: h11 (>=0.8)"),
        ("Shop needs Mako.", "Dep: Mako", "Shop needs certifi.", "Dep: certifi"),
    ],
)
def test_a_name_that_a_file_sets_twice_is_two_settings(old, old_line, new, new_line):
    assert not rewrites.replaces(
        claim(new, new_line, "app.yaml:9"), fact(old, old_line, "app.yaml:3")
    )


def test_another_key_on_the_same_line_number_has_only_pushed_the_line_down():
    held = fact("The gateway is on port 80.", "gateway_port = 80")
    incoming = claim("The console is on port 80.", "console_port = 80")
    assert not rewrites.replaces(incoming, held)
    assert not list(rewrites.overwritten(incoming, held))


def test_another_value_for_a_standing_key_or_in_another_file_is_a_rival():
    held = fact("The mailer listens on port 2525.", "PORT = 2525", checked=True)
    for ref in ("config.py:3", "deploy.py:9"):
        assert rewrites.sets_otherwise(
            claim("The mailer listens on port 25.", "PORT = 25", ref), held
        )
    assert not rewrites.sets_otherwise(
        claim("The API listens on 80.", "PORT = 80", "api.py:1"), held
    )


def test_a_claim_on_the_line_beside_an_edited_setting_does_not_replace_it():
    held = fact("The timeout is 60 s.", "timeout = 60")
    assert not rewrites.replaces(claim("max_retries is 4.", "timeout = 30\nmax_retries = 4"), held)


@pytest.mark.parametrize(
    ("was", "now", "wrong", "true", "new"),
    [
        (
            "limits: [mail: 5, video: 2]",
            "limits: [mail: 8, video: 2]",
            "Mail runs 5 jobs.",
            "Video runs 2 jobs.",
            "Mail runs 8 jobs.",
        ),
        (
            "host,team\nweb-1,shop\nweb-2,data",
            "host,team\nweb-1,admin",
            "The shop team owns web-1.",
            "The data team owns web-2.",
            "The admin team owns web-1.",
        ),
    ],
)
def test_an_edit_spares_the_other_items_of_its_list_and_the_rows_past_its_quote(
    was, now, wrong, true, new
):
    assert rewrites.replaces(claim(new, now), fact(wrong, was))
    assert not rewrites.replaces(claim(new, now), fact(true, was))
    assert not list(rewrites.overwritten(claim(new, now), fact(true, was)))


def test_a_fact_that_does_not_state_the_value_outlives_its_edit():
    held = fact("The port is set in config.py.", "PORT = 2525")
    assert not rewrites.replaces(claim("The port is 4650.", "PORT = 4650"), held)


@pytest.mark.parametrize("looked", [True, False])
def test_of_two_facts_on_one_function_only_that_on_the_changed_line_is_replaced(looked):
    new = SEND.format(retries=3, call="enqueue")
    incoming = claim("send hands the message to enqueue.", new, symbol="send")

    def held(text):
        return changed(text, OLD_SEND, new, symbol="send") if looked else fact(text, OLD_SEND)

    assert rewrites.replaces(incoming, held("send hands the message to deliver."))
    assert not rewrites.replaces(incoming, held("send times out after 30 seconds."))
    assert not rewrites.replaces(incoming, held("send retries 3 times."))


def test_a_claim_on_an_unchanged_line_replaces_nothing_in_its_function():
    new = SEND.format(retries=5, call="deliver")
    held = changed("send retries 3 times.", OLD_SEND, new, symbol="send")
    assert not rewrites.replaces(claim("send times out after 30 s.", new, symbol="send"), held)


def test_a_newer_quote_of_the_same_lines_shows_which_unchecked_quotes_have_changed():
    new = SEND.format(retries=5, call="deliver")

    def overwritten(text, quote=new, ref="config.py:4", **more):
        held = fact(text, OLD_SEND, **more)
        return [position for position, _ in rewrites.overwritten(claim("Any.", quote, ref), held)]

    assert overwritten("send retries 3 times.") == [0]
    assert overwritten("send times out after 30 seconds.") == []
    assert overwritten("send retries 3 times.", checked=True) == []
    assert overwritten("send retries 3 times.", ref="config.py:40") == []
    assert overwritten("send retries 3 times.", quote="    timeout = 30") == []


@pytest.mark.parametrize(
    ("text", "now_reads", "bears"),
    [
        ("send retries 3 times.", SEND.format(retries=5, call="deliver"), True),
        ("send times out after 30 seconds.", SEND.format(retries=5, call="deliver"), False),
        ("send calls deliver.", OLD_SEND.replace("    return", "    return\n    return"), False),
    ],
)
def test_a_change_bears_on_a_fact_that_names_its_line(text, now_reads, bears):
    held = changed(text, OLD_SEND, now_reads)
    assert rewrites.bears_on(held, held.evidence[0]) == bears


def test_a_change_bears_on_a_fact_whose_word_left_one_line_and_stayed_on_another():
    was = "if broken:\n    raise Invalid(cause)\nlog()\nraise Invalid(kind)"
    held = changed("A wrong kind raises Invalid.", was, was.replace("Invalid(kind", "Refused(kind"))
    assert rewrites.bears_on(held, held.evidence[0])


def test_a_claim_on_two_places_loses_its_source_with_the_one_that_showed_its_value():
    held = fact("send retries 3 times and logs to stderr.", "retries = 3")
    held.cite(held.evidence[0].model_copy(update={"ref": "log.py:1", "text": "log_to(stderr)"}))
    held.amend_quote(0, state="vanished", now_reads="retries = 5")
    assert rewrites.loses_its_source(held)

    held.amend_quote(1, text="It retries 3 times, says the user.", observed_at=now())
    assert not rewrites.loses_its_source(held)


@pytest.mark.parametrize(
    ("text", "other", "more"),
    [
        ("blinker is optional: without it, signals are fakes", "blinker is optional", True),
        ("The database is PostgreSQL 16.", "The database is PostgreSQL.", True),
        ("A task waits 3 minutes.", "A task waits 180 seconds.", False),
        ("The timeout is set to 30 seconds.", "The timeout is 30 s.", False),
    ],
)
def test_a_detail_says_more_and_a_paraphrase_does_not(text, other, more):
    assert wording.says_more(text, other) == more


_CODE = st.text("ab_ 12=:#\"'\n()<>,.-", min_size=1, max_size=80).filter(str.strip)


@given(_CODE, _CODE, _CODE, _CODE)
def test_no_edit_replaces_a_standing_quote_or_a_fact_with_its_own_words(old, was, new, written):
    incoming = claim(new, written)
    assert not rewrites.replaces(incoming, fact(old, was, checked=True))
    assert not rewrites.replaces(incoming, fact(new, was))
    assert not rewrites.replaces(incoming, fact(old, written))
    assert not list(rewrites.overwritten(incoming, fact(old, written)))
    assert wording.is_contained(old, f"{new} {old}")
    assert not wording.says_more(old, old)


def test_twin_definitions_whose_values_are_their_names_are_two_settings():
    held = fact("Integer's `kind` is int.", "class Integer:\n    kind = int", "fields.py:10")
    twin = claim("Float's `kind` is float.", "class Float:\n    kind = float", "fields.py:40")
    assert not rewrites.replaces(twin, held)


def test_a_judges_repeat_confirms_no_fact_whose_source_changed_or_that_names_other_code():
    held = changed("Bad JSON gives a 400 error.", "abort(400)", "abort(UNSUPPORTED)")
    incoming = claim("Bad JSON gives an unsupported media type error.", "abort(UNSUPPORTED)")
    assert precedence.on_agreement(incoming, held, "repeat") == "ask"
    held = fact("Bad JSON raises `BadRequest`.", "raise BadRequest")
    incoming = claim("Bad JSON raises `Unsupported`.", "raise Unsupported")
    assert precedence.on_agreement(incoming, held, "repeat") == "ask"


@pytest.mark.parametrize("replicas", [4, 30])
def test_a_quote_that_came_along_with_a_split_replaces_nothing(replicas):
    def both(timeout, replicas):
        return [
            Evidence(kind="file", ref="timeout.toml:1", text=f"mail.timeout = {timeout}"),
            Evidence(kind="file", ref="replicas.toml:1", text=f"mail.replicas = {replicas}"),
        ]

    first, along = both(30, replicas)
    timeout = fact("The timeout of mail is 30 s.", first.text, first.ref)
    scaled = claim("The service mail runs 10 replicas.", "mail.replicas = 10", along.ref)
    assert not rewrites.replaces(Claim(scaled.text, both(60, 10), [], now()), timeout)
    timeout.cite(Reference(**dict(along) | {"observed_at": THEN}, version=1, support=1))
    assert not rewrites.replaces(scaled, timeout)
    assert rewrites.replaces(
        Claim("The timeout of mail is 60 s.", both(60, 10), [], now()), timeout
    )
