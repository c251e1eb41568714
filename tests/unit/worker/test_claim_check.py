"""The local claim check: it splits and refuses only where the form leaves no doubt."""

import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.domain import limits
from wikifact.domain.splits import split_problem
from wikifact_worker.judges.local.claim_check import check_claim
from wikifact_worker.judges.questions import CheckClaim


def check(text):
    return check_claim(CheckClaim(text))


@pytest.mark.parametrize(
    "parts",
    [
        ("Billing uses Postgres.", "Billing runs in Dublin."),
        ("Billing uses Postgres.", "Search uses Redis."),
        ("The API is written in Go.", "The shop is written in Ruby."),
        ("The shop runs on Django 5.1.", "The blog runs on Hugo, e.g. Hugo 0.140."),
        ("`Config.load` reads src/app.toml.", "`Config.save` writes atomically."),
        ("The queue is FIFO.", "I think the logo is blue."),
    ],
)
@pytest.mark.parametrize("between", [" ", "\n", "\n\n"])
def test_separate_sentences_become_parts_word_for_word(parts, between):
    answer = check(between.join(parts))
    assert (answer.kind, answer.parts, answer.sure) == ("compound", parts, True)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "- The API is versioned by URL\n- Errors use RFC 9457",
            ("The API is versioned by URL", "Errors use RFC 9457"),
        ),
        (
            "Audit job:\n* triggered by tags\n* writes to the vault",
            ("Audit job: triggered by tags", "Audit job: writes to the vault"),
        ),
    ],
)
def test_the_items_of_a_plain_list_become_parts_and_keep_their_heading(text, parts):
    assert check(text).parts == parts


@pytest.mark.parametrize(
    "text",
    [
        "Any non-empty APP_DEBUG value other than 0, false or no enables debug mode,"
        " so APP_DEBUG=off turns it on.",
        "Without a SECRET_KEY the session can be read, but any write raises RuntimeError.",
        "The loader logs an error and exits if the file is missing.",
        "Gateway timeouts are retried; card declines are not.",
        "The pump is in bay 2. It runs at night.",
        "The mailer is private. Only the relay can reach it.",
        "The cache is cold at start. However, warming takes 2 s.",
        "If DEBUG is set, the server reloads. The log level is 10.",
        "On Windows, the agent uses WMI. The cache holds 10 rows.",
        "All routes need a token. The health route returns 200.",
        "`App.run` starts the server. The port is 5000.",
        "The team owns the base image. The image is rebuilt on Monday.",
        "The scheduler runs jobs. Uses a pool of 4 threads.",
        "Gunicorn kills silent workers. The timeout is 30 seconds.",
        "Jinja caches compiled templates. Size is 400.",
        "Uvicorn reloads on file changes. Needs Python 3.9.",
        "`get_json` parses the body. `None` is returned on failure.",
        "urllib3 retries idempotent methods. POST is excluded.",
        "The CLI exits with status 2 on bad usage. Nothing is printed.",
        "The port is 81. I think the docs say that.",
        "The flag works on macOS, but I think only with the shim.",
        "Guests may cancel by phone. Members may not.",
        "A job is dropped if:\n- the queue is full\n- the worker is down",
        "Required variables:\n- MQTT_HOST\n- MQTT_USER",
        "1. Stop the worker process.\n2. Run the new migrations.",
        "- The API has two modes\n  - Fast mode skips checks",
        "Сервис написан на Go. Он слушает порт 8080.",
        "La cache est petite. Elle est vide la nuit.",
    ],
)
def test_a_claim_with_no_safe_split_is_kept_whole_and_left_open_for_a_model(text):
    answer = check(text)
    assert (answer.kind, answer.parts, answer.sure) == ("fact", (), False)


def test_one_plain_statement_needs_no_second_opinion():
    answer = check("The gateway listens on port 7777.")
    assert (answer.kind, answer.sure, answer.judge) == ("fact", True, "local")


@pytest.mark.parametrize(
    "text",
    [
        "`connect` may raise TimeoutError.",
        "The header might be missing on redirects.",
        "The callback may be running on another thread.",
        "Some features might not be available if the library is old.",
        "A ReadError may be caused by a closed socket.",
        "`close` should be called before the pool is dropped.",
        "The limit is currently 100 rows.",
        "Currently running tasks are not cancelled.",
        "Currently calling the hook twice raises TypeError.",
        "The flag will be removed in 3.0.",
        "For now, only the JSON serializer is supported.",
        "We will drop Python 3.8 in the next release.",
        "I prefer tabs in Makefiles.",
        "I pushed the limit to 5 because the vendor throttles us.",
        "A hit in the filter means the key is probably present.",
        "Uploads that seem to be malware are held for review.",
        "If the export is still running, the sweeper waits.",
        "`split` returns a possibly empty list.",
        "The Maybe type is exported from the prelude.",
        'The banner says "I think we are down".',
        "Placeholders in a query are written as ?",
        "Running the suite requires Docker.",
        "Waiting for the lock blocks the event loop.",
        "Updating the driver broke login.",
        "Upgrading the driver shrank the image.",
        "Deleting an article only hides it.",
        "Following the RFC, ids use UUIDs.",
        "Ping the on-call before a deploy.",
        "Built with Vite, targeting ES2022.",
        "I joined the platform team to work on billing.",
        "I found a bug where the parser drops the last row.",
        "Someone must approve every deploy.",
        "The row may have been deleted by the time the job runs.",
        "A replica appears to be healthy while it replays the log.",
        "Likely duplicates are flagged for review.",
        "The mobile app is still using the v1 API.",
        "At the moment only EUR is supported.",
        "Фильтр отвечает, что ключ вероятно есть.",
        "Если это возможно, клиент использует HTTP/2.",
        "Der Filter meldet, ob ein Schlüssel wahrscheinlich vorhanden ist.",
        "The port is 81. I think it was 80 before.",
    ],
)
def test_a_fact_is_not_refused_for_words_that_guesses_and_notes_also_use(text):
    assert check(text).kind == "fact"


@pytest.mark.parametrize(
    "text", ["Наверное, диск переполняется ночью.", "Der Puffer ist vermutlich zu klein."]
)
def test_an_adverb_of_doubt_marks_a_guess_in_a_language_that_the_model_cannot_read(text):
    assert check(text).kind == "belief"


@pytest.mark.parametrize(
    ("joint", "remark", "kind"),
    [
        ("; ", "I'll check TLS next.", "transient"),
        (", but ", "the proxy probably rewrites the port.", "belief"),
    ],
)
def test_a_remark_after_a_fact_is_split_off_and_refused_alone(joint, remark, kind):
    parts = check(f"The gateway listens on port 81{joint}{remark}").parts
    assert parts == ("The gateway listens on port 81", remark)
    assert [check(part).kind for part in parts] == ["fact", kind]


@pytest.mark.parametrize(
    "frame",
    [
        "I think {}.",
        "Maybe {}.",
        "{}, I think.",
        "{}, but I haven't checked.",
        "{}?",
    ],
)
def test_a_hedge_over_a_whole_sentence_lets_no_part_through_as_a_fact(frame):
    assert check(frame.format("the queue is FIFO and the pool has 4 workers")).kind == "belief"


@pytest.mark.parametrize(
    ("text", "kind", "remedy"),
    [
        ("The leak is probably in the parser.", "belief", "with the evidence"),
        ("The plugin API is a mess.", "belief", "measurement"),
        ("Is the queue FIFO?", "belief", "Find the answer"),
        ("I'm running the tests now. I'll report back.", "transient", "still be true"),
    ],
)
def test_a_refusal_says_what_to_send_instead(text, kind, remedy):
    answer = check(text)
    assert (answer.kind, answer.sure) == (kind, True)
    assert remedy in answer.reason


STATEMENTS = st.builds(
    "{} {} {}{}".format,
    st.sampled_from(["The mailer", "Billing", "`load`", "It", "If idle, the pool", "I think Shop"]),
    st.sampled_from(["uses", "never calls", "listens on", "is"]),
    st.sampled_from(["Redis 7.2", "port 80", "src/a.py", "S3, e.g. MinIO", '"Stop. Go"']),
    st.sampled_from([". ", ".\n", ". ", "; ", ":\n- ", "\n- ", "? "]),
)
NOISE = st.sampled_from([*".,;:`\"'()\n", "- ", "ok, ", "still waiting "]) | st.text(max_size=5)


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(STATEMENTS, max_size=4).map("".join) | st.lists(STATEMENTS | NOISE).map("".join))
def test_any_text_gets_an_answer_whose_parts_hold_exactly_its_words(text):
    answer = check(text)
    assert (answer.kind == "compound") == (len(answer.parts) > 1)
    if answer.parts:
        kept, sent = (
            set(re.findall(r"[^\s,;]+", one)) - {"-", "and", "but"}
            for one in (" ".join(answer.parts), text)
        )
        assert kept == sent
        assert split_problem(text, answer.parts) is None


@pytest.mark.parametrize(
    "unit",
    [
        *"a .(['`“\n",
        "a.",
        "a, ",
        "(a ",
        "'a ",
        "my ",
        "The job is 1. ",
        "- a is b\n",
        "not a and ",
        "i ",
    ],
)
def test_time_grows_in_proportion_to_the_length(unit):
    def seconds(length):
        text = "The job is " + unit * (length // len(unit)) + "x"
        started = time.process_time()
        check(text)
        split_problem(text, ["The job is on.", "The job is off."])
        return time.process_time() - started

    short, long = (min(map(seconds, [limits.CLAIM_CHARS * times] * 3)) for times in (1, 8))
    # Quadratic growth would give 64.
    assert long < 24 * short + 0.01
