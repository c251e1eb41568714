"""What code allows of a split, whichever judge proposed it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.domain.splits import MAX_PARTS, split_problem
from wikifact.text.wording import sentences

DEBUG = (
    "Any non-empty APP_DEBUG value other than 0, false or no enables debug mode,"
    " so APP_DEBUG=off turns it on."
)
SECRET = "Without a SECRET_KEY the session can be read, but any write raises RuntimeError."
API = "The api runs 6 replicas, logs to syslog and signs outgoing webhooks."


@pytest.mark.parametrize(
    ("claim", "parts"),
    [
        (API, "The api runs 6 replicas.|The api logs to syslog.|The api signs outgoing webhooks."),
        (
            "The client times out after 15 s. It does not retry POST requests.",
            "The client times out after 15 s.|The client does not retry POST requests.",
        ),
        (
            "Gateway timeouts are retried; card declines are not.",
            "Gateway timeouts are retried.|Card declines are not retried.",
        ),
        (
            "On Windows, the agent uses WMI and the cache is off.",
            "On Windows, the agent uses WMI.|On Windows, the cache is off.",
        ),
        (
            "The pool has 6 workers in production and 2 in staging.",
            "The pool has 6 workers in production.|The pool has 2 workers in staging.",
        ),
        (
            "The console listens on port 8501, and the gateway listens on port 9000.",
            "The console listens on port 8501.|The gateway listens on port 9000.",
        ),
        (
            "Der Dienst läuft nachts. Die Uhr geht vor.",
            "Der Dienst läuft nachts.|Die Uhr geht vor.",
        ),
        ("缓存每天凌晨清空。日志文件保留七天。", "缓存每天凌晨清空。|日志文件保留七天。"),
    ],
)
def test_parts_that_stand_alone_and_say_the_same_are_allowed(claim, parts):
    assert split_problem(claim, parts.split("|")) is None


@pytest.mark.parametrize(
    ("claim", "parts", "problem"),
    [
        (API, "The api runs 6 replicas.", "2 to"),
        (API, "The api runs 6 replicas.|", "empty"),
        (API, "The api runs 6 replicas.|The api logs to syslog.", "lose"),
        (API, "The api runs 8 replicas.|The api logs to syslog and signs webhooks.", "adds"),
        (API, "The api runs 6 replicas.|It logs to syslog and signs outgoing webhooks.", "alone"),
        (API, "The api runs 6 replicas.|Logs to syslog and signs outgoing webhooks.", "subject"),
        (API, f"The api runs 6 replicas.|{API}", "of its own"),
        (
            API,
            "The api runs 6 replicas.|The api never logs to syslog and signs outgoing webhooks.",
            "negation",
        ),
        (
            API,
            "The api runs 6 replicas.|The api logs to syslog when it signs outgoing webhooks.",
            "condition",
        ),
        (
            "The api has 6 replicas and the web has 2 replicas.",
            "The api has 2 replicas.|The web has 6 replicas.",
            "rearrange",
        ),
        (
            "The client does not retry POST and PUT calls.",
            "The client does not retry POST.|The client retries PUT calls.",
            "rearrange",
        ),
        (
            "Gateway timeouts are retried; card declines are not.",
            "Gateway timeouts are not retried.|Card declines are retried.",
            "negation",
        ),
        (
            "The loader logs an error and exits if the file is missing.",
            "The loader logs an error.|The loader exits if the file is missing.",
            "condition",
        ),
        (
            "On Windows, the agent uses WMI and the cache is off.",
            "On Windows, the agent uses WMI.|The cache is off.",
            "condition",
        ),
        (
            "Python 3.7 lacks the walrus and warns on import.",
            "Python 3.7 lacks the walrus.|Python warns on import.",
            "number",
        ),
        (
            DEBUG,
            "Any non-empty APP_DEBUG value other than 0."
            "|False or no enables debug mode, so APP_DEBUG=off turns it on.",
            "condition",
        ),
        (
            SECRET,
            "Without a SECRET_KEY the session can be read.|Any write raises RuntimeError.",
            "condition",
        ),
    ],
)
def test_a_split_that_changes_what_was_said_is_refused(claim, parts, problem):
    assert problem in split_problem(claim, parts.split("|"))


def test_the_number_of_parts_is_limited():
    parts = [f"Job {number} runs nightly." for number in range(MAX_PARTS + 1)]
    assert split_problem(" ".join(parts[1:]), parts[1:]) is None
    assert split_problem(" ".join(parts), parts)


@pytest.mark.parametrize(
    "sentence",
    [
        "Some codecs, e.g. AV1, need ffmpeg 6.1.",
        "The U.S. East cluster is run by Dr. Okafor.",
        "The ratio is 0.5 in src/App.Main.cs and ./Build.",
        "The hook prints `Done. Next step` at the end.",
        'The banner says "We are down. Come back later" on errors.',
        "The limit is low (see the docs. It is 5) in tests.",
        "The client makes max. 5 calls, approx. Once a day.",
    ],
)
def test_abbreviations_versions_code_and_paths_end_no_sentence(sentence):
    assert sentences(f"{sentence} The logo is blue.") == [sentence, "The logo is blue."]


PIECES = st.sampled_from([*API.split(), *DEBUG.split(), *'.;:`"()\n', "\n- ", "not", "if"])
TEXT = st.lists(PIECES, max_size=20).map(" ".join) | st.text(max_size=40)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXT)
def test_sentences_lose_no_character(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXT, st.lists(TEXT, max_size=3))
def test_parts_that_leave_out_a_value_are_never_allowed(claim, parts):
    assert split_problem(f"{claim} The port is 48151.", parts)
