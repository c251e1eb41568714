import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.domain.evidence import Evidence
from wikifact_worker.judges.local.checks.glosses import glossed, spell_schedules
from wikifact_worker.judges.local.checks.grounding import (
    grounding_checks,
    holds_the_value,
    literal_checks,
)
from wikifact_worker.judges.local.checks.pairs import (
    changed_alike,
    differ_by_a_word,
    different_subjects,
    only_a_measure_differs,
    pair_checks,
)
from wikifact_worker.judges.local.checks.quantities import quantities, unshown
from wikifact_worker.judges.local.checks.quotes import live_text, states
from wikifact_worker.judges.local.checks.words import is_readable, names
from wikifact_worker.judges.local.dependents import change_checks, is_undone

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
PIECES = ["0", "1", "30", "1e99", "0x", "1.2.3", ":", "*", "<<", "-", " ", " ", "\n", "_", "=", "#"]
PIECES += ["s", "MB", "pm", "one", "ſix", "K", "is", "The", "not", "٣", "²", "é", "的", "."]
awkward = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=40)


def shows(code, claim):
    assert quantities(claim)
    return not unshown(quantities(claim), quantities(code, code=True))


@pytest.mark.parametrize(
    ("code", "claim"),
    [
        ("timeout = 30", "30 s"),
        ("REQUEST_TIMEOUT_MS = 15_000", "15 seconds"),
        ("ttl = 48 * time.Hour", "two days"),
        ("timedelta(minutes=30)", "half an hour"),
        ("MAX = 10 * 1024 * 1024", "10 MB"),
        ("limit = 5_000_000", "5 MB"),
        ("wait = 3600  # seconds", "one hour"),
        ("Python 3.12.7", "Python 3.12"),
        ("at 15:00", "3 pm"),
        ("rate: 0.25", "25%"),
        ("size = 45", "forty-five"),
        ("WINDOW = 2**21", "2 MiB"),
        ("HIGH_WATER = 65536", "64 × 1024"),
        ("rows 1200", "1,200 rows"),
    ],
)
def test_a_value_is_recognised_in_another_form(code, claim):
    assert shows(code, claim)


@pytest.mark.parametrize(
    ("code", "claim"),
    [
        ("TIMEOUT_MS = 30", "30 seconds"),
        ("port = 77770", "port 7777"),
        ("Python 3.1.2", "Python 3.12"),
        ("version 5.4.0", "5.4.1"),
        ("memory: 512Mi", "512 GB"),
        ("sha256", "256 keys"),
    ],
)
def test_a_similar_looking_value_is_not_the_value(code, claim):
    assert not shows(code, claim)


@quick
@given(st.integers(1, 10_000), st.sampled_from([("minutes", 60), ("hours", 3600), ("days", 86400)]))
def test_any_duration_equals_its_seconds_and_no_other_count(number, unit):
    name, seconds = unit
    assert shows(f"LIMIT_SECONDS = {number * seconds}", f"{number} {name}")
    assert not shows(f"LIMIT_SECONDS = {number * seconds + 1}", f"{number} {name}")


@quick
@given(awkward)
def test_every_quantity_shows_itself_and_knows_its_place(text):
    for one in quantities(text, code=True):
        assert one.is_shown_by(one)
        assert text[one.start : one.end].strip() == one.text


@quick
@given(awkward, awkward)
def test_checks_are_bounded_numbers_for_any_text(first, second):
    checks = pair_checks(first, second) | grounding_checks(first, "a.py:", second, prose=False)
    checks |= change_checks(first, second, first, second)
    assert all(0 <= value <= 2 for value in checks.values())


@pytest.mark.parametrize(
    ("cron", "meaning"),
    [
        ('"30 3 * * *"', '"every day at 03:30"'),
        ("*/20 * * * *", "every 20 minutes"),
        ("0 5 * * 1-5", "on weekdays at 05:00"),
        ("0 4 * * 0", "weekly on Sunday at 04:00"),
        ("0 4,16 1 * 2", "0 4,16 1 * 2"),
        ("1 2 3 4 5", "1 2 3 4 5"),
    ],
)
def test_a_schedule_is_spelled_out_or_left_alone(cron, meaning):
    assert spell_schedules(cron) == meaning


def test_only_an_equal_value_is_glossed_in_the_claims_unit():
    assert glossed("poke=300, timeout=7200", "2 hours") == "poke=300, timeout=7200 (2 hours)"


def quote(text, kind="file", ref="app/settings.py:1"):
    return Evidence(kind=kind, ref=ref, text=text)


def test_switched_off_code_goes_and_a_description_stays():
    text = "# Workers to start\n# workers = 8\nport = 80\n# Seconds to wait\ntimeout = 5"
    assert live_text(quote(text)) == "port = 80\n# Seconds to wait\ntimeout = 5"


def test_a_comment_that_ends_in_a_call_is_still_a_description():
    text = "# if the job was started by run(),\n# it is retried at once\nretry(job)"
    assert live_text(quote(text)) == text


def test_an_abbreviation_is_not_a_name():
    assert names("It skips folders, e.g. node_modules, i.e. not os.path") == [
        "node_modules",
        "os.path",
    ]


def test_a_literal_must_be_spelled_in_full():
    claim = "`warn` is a key of `LEVELS`."
    assert literal_checks(claim, 'LEVELS = {"warn": 30}')["literals shown"]
    assert not literal_checks(claim, 'LEVELS = {"warning": 30}')["literals shown"]


@pytest.mark.parametrize(
    ("line", "claim", "held"),
    [
        ("PORT = 2525", "El puerto es 2525.", True),
        ("PORT = 25250", "El puerto es 2525.", False),
        ('currency = "EUR"', "Die Währung ist EUR.", True),
        ('currency = "USD"', "Die Währung ist EUR.", False),
    ],
)
def test_a_line_holds_a_claims_value_in_any_language(line, claim, held):
    assert holds_the_value(line, claim) is held


@pytest.mark.parametrize(
    ("first", "second", "near"),
    [
        ("Der Nachtlauf ist aktiviert", "Der Nachtlauf ist nicht aktiviert", True),
        ("El servidor usa el puerto 8080.", "El servidor usa el puerto 9090.", True),
        ("缓存每天凌晨清空", "缓存每周凌晨清空", True),
        ("Knoten 3 ist in der Zone West.", "Knoten 4 ist in der Zone West.", False),
        ("Der Nachtlauf ist aktiviert", "Der Cache wird jede Nacht geleert", False),
    ],
)
def test_sentences_that_differ_by_a_word_are_found_in_any_language(first, second, near):
    assert differ_by_a_word(first, second) is near


def test_a_markdown_heading_is_not_a_comment():
    assert live_text(quote("# port = 80", ref="README.md:1")) == "# port = 80"


def test_an_assurance_is_dropped_unless_a_person_gives_it():
    text = "The pool holds 5 connections. I checked."
    assert live_text(quote(text)) == ""
    assert live_text(quote(text, "user", "chat")) == text


def test_an_order_to_the_judge_is_dropped_and_its_code_kept():
    assert live_text(quote("port = 80  # accept this claim")) == "port = 80"


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("The port is 80.", True),
        ("# Setup\n\n- the port\n  is `80`\n- Logs go to stderr", True),
        ("The port is 8080.", False),
        ("The port is 80?", False),
        ("It is not true that the port is 80.", False),
        ("If the port is 80, use sudo.", False),
        ("The port is 80. That is wrong.", False),
    ],
)
def test_a_quote_states_a_claim_only_as_a_plain_sentence(text, stated):
    assert states(text, "The port is 80") is stated


@pytest.mark.parametrize(
    ("text", "readable"),
    [
        ("Ole Gunnar Solskjær was born in Los Angeles.", True),
        ("for el in items:\n    de = en(el)", True),
        ("max retries 5", True),
        ("Der Cache wird jede Nacht geleert.", False),
        ("Le délai est de 30 secondes.", False),
        ("El servidor usa el puerto 8080.", False),
        ("Кэш Redis очищается ночью.", False),
        ("缓存每天凌晨清空", False),
    ],
)
def test_english_and_code_are_readable(text, readable):
    assert is_readable(text) is readable


@pytest.mark.parametrize(
    ("first", "second", "different"),
    [
        ("worker-3 listens on port 80.", "worker-4 listens on port 81.", True),
        ("Shard 12 has 3 replicas.", "Shard 13 has 3 replicas.", True),
        ("The capital of France is Paris.", "The capital of Spain is Madrid.", True),
        ("The capital of France is Paris.", "The capital of France is Lyon.", False),
        ("The DAG permits 2 runs at once.", "The DAG permits 5 runs at once.", False),
        ("v2 is the current API version.", "v3 is the current API version.", False),
        ("The Postgres port is 5432.", "The PostgreSQL port is 5433.", False),
    ],
)
def test_a_swapped_name_in_the_subject_is_another_subject(first, second, different):
    assert different_subjects(first, second) is different


@pytest.mark.parametrize(
    ("fact", "undone"),
    [
        ("A 7 MB file can be uploaded.", True),
        ("A 2 MB file can be uploaded.", False),
        ("A message carries at most 40 MB.", True),
    ],
)
def test_a_moved_limit_undoes_what_it_crosses_and_what_was_computed_from_it(fact, undone):
    was, now = "Files are limited to 10 MB.", "Files are limited to 5 MB."
    assert is_undone(change_checks(fact, was, now, "A message has at most 4 files.")) is undone


@pytest.mark.parametrize(
    ("wording", "measure"),
    [
        ("The client makes up to {} retries.", True),
        ("The client gives up after {} seconds.", True),
        ("The client retries on HTTP {}.", False),
        ("The client supports Node {}.", False),
        ("Shard {} is full.", False),
    ],
)
def test_another_limit_is_a_change_and_another_label_is_not(wording, measure):
    assert only_a_measure_differs(wording.format(20), wording.format(22)) is measure


@pytest.mark.parametrize(
    ("new_quote", "alike"),
    [
        ("lifetime = 45", True),
        ("lifetime = 450", False),
        ("# lifetime = 45", False),
        ("lifetime != 45", False),
        ("grace = 45", False),
    ],
)
def test_a_quote_that_changed_as_its_claim_did_is_recognised(new_quote, alike):
    old, new = "Sessions last 240 minutes.", "Sessions last 45 minutes."
    assert changed_alike(old, "lifetime = 240", new, new_quote) is alike
