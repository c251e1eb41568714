import json
import re
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact_worker.judges.local.claims import check_claim
from wikifact_worker.judges.local.claims.lexicon import look_up, singular
from wikifact_worker.judges.questions import CheckClaim
from wikifact_worker.pipeline.lint import split_problem


def load(name):
    lines = (files("wikifact_evals") / "cases/tune" / name).read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


CASES = load("claims-agent-work.jsonl") + load("claims-c.jsonl")
NOTES = load("claims-d.jsonl")


def check(text):
    return check_claim(CheckClaim(text))


def lemmas(text):
    words = re.findall(r"[^\W_]+", text.lower())
    return {word: {word, look_up(word).lemma, singular(word)} for word in words}


def invented_words(text, parts):
    """Words of the parts that are neither forms of the text's words nor pure grammar."""
    allowed = set().union(*lemmas(text).values()) | {"the", "of", "s", "is", "are", "was"}
    allowed |= {"has", "have", "does"} if allowed & {"has", "have", "do"} else set()
    return {word for part in parts for word, forms in lemmas(part).items() if not forms & allowed}


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "The pump is in bay 2. It runs at night. Its filter is washable.",
            ["The pump is in bay 2.", "The pump runs at night.", "The pump's filter is washable."],
        ),
        (
            "The mailer is private, and only the relay can reach it.",
            ["The mailer is private.", "Only the relay can reach the mailer."],
        ),
        (
            "Scans are encrypted with KMS and stored in S3.",
            ["Scans are encrypted with KMS.", "Scans are stored in S3."],
        ),
        (
            "The pool has 6 workers in production and 2 in staging.",
            ["The pool has 6 workers in production.", "The pool has 2 workers in staging."],
        ),
        (
            "The red and blue lanes carry 4 and 12 carts respectively.",
            ["The red lane carries 4 carts.", "The blue lane carries 12 carts."],
        ),
        (
            "The kiosk needs a PIN; the app does not.",
            ["The kiosk needs a PIN.", "The app does not need a PIN."],
        ),
        (
            "The scale, which sits in bay 2, reports grams.",
            ["The scale sits in bay 2.", "The scale reports grams."],
        ),
        (
            "Maps are drawn by the tiler, which uses Skia, and are kept for a day.",
            ["Maps are drawn by the tiler.", "The tiler uses Skia.", "Maps are kept for a day."],
        ),
        (
            "Audit job:\n- triggered by tags\n- writes to the vault",
            ["Audit job is triggered by tags.", "Audit job writes to the vault."],
        ),
        (
            "On Windows, the agent uses WMI and the cache is off.",
            ["On Windows, the agent uses WMI.", "On Windows, the cache is off."],
        ),
        (
            "The queue is FIFO. I think the consumer ignores that order.",
            ["The queue is FIFO.", "I think the consumer ignores that order."],
        ),
    ],
)
def test_each_part_stands_alone_with_its_qualifiers(text, parts):
    answer = check(text)
    assert (answer.kind, list(answer.parts)) == ("compound", parts)


@pytest.mark.parametrize(
    "text",
    [
        "The port is 9000, not 7777.",
        "The port is not 7777; it is 9000.",
        "The queue moved from SQS to Kafka.",
        "The salt and pepper values are read at start.",
        "The delay is between 5 and 10 seconds.",
        "A job is dropped if it is old and the queue is full.",
        "The agent sends metrics and logs to the vendor.",
        "No role reads invoices and approves them.",
        'The banner says "We might be down, and we are sorry".',
        "The hook runs `lint; test and deploy`.",
        "Uploads that might be malware are held for review.",
        "The sweeper waits if the export is still running.",
        "Guests may cancel until noon.",
        "The Maybe type is exported from the prelude.",
        "Running the suite requires Docker.",
    ],
)
def test_one_statement_is_kept_whole(text):
    answer = check(text)
    assert (answer.kind, answer.parts, answer.judge) == ("fact", (), "local")


@pytest.mark.parametrize(
    "text",
    [
        "The loader logs an error and exits if the file is missing.",
        "The cache is cold after a deploy. This slows the first request.",
        "Сервис написан на Go. Он слушает порт 8080.",
        "La cache est vidée la nuit. Elle est petite.",
    ],
)
def test_a_text_with_no_safe_split_is_kept_whole_and_unsure(text):
    answer = check(text)
    assert (answer.kind, answer.sure) == ("fact", False)


@pytest.mark.parametrize(
    "frame", ["I think {}.", "Maybe {}.", "{}, I think.", "{}, but I haven't checked.", "{}?"]
)
def test_a_hedge_over_a_whole_sentence_lets_no_part_through_as_a_fact(frame):
    assert check(frame.format("the queue is FIFO and the pool has 4 workers")).kind == "belief"


@pytest.mark.parametrize(
    ("text", "kind", "remedy"),
    [
        ("The leak is probably in the parser.", "belief", "with the evidence"),
        ("The plugin API is a mess.", "belief", "measurement"),
        ("Is the queue FIFO?", "belief", "Find the answer"),
        ("Waiting for the build to finish.", "transient", "still be true"),
    ],
)
def test_a_refusal_says_what_to_send_instead(text, kind, remedy):
    answer = check(text)
    assert (answer.kind, answer.sure) == (kind, True)
    assert remedy in answer.reason


def test_the_tuning_cases_get_the_right_class_and_number_of_parts():
    answers = [(case, check(case["text"])) for case in CASES]
    wrong = [
        case
        for case, answer in answers
        if (answer.kind, len(answer.parts)) != (case["label"], len(case.get("parts", ())))
    ]
    assert len(wrong) <= 0.03 * len(CASES)
    assert not [case for case in wrong if case["label"] == "fact"]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("hook timeout 10s, 3 retries", ["Hook timeout 10s.", "Hook: 3 retries."]),
        ("temp files in /tmp, wiped hourly", ["Temp files in /tmp.", "Temp files wiped hourly."]),
        ("trainer lr=0.1 epochs=10", ["Trainer: lr=0.1.", "Trainer: epochs=10."]),
        ("1. shop uses mysql 2. blog uses sqlite", ["Shop uses mysql.", "Blog uses sqlite."]),
        ("mail via ses / texts via twilio", ["Mail via ses.", "Texts via twilio."]),
        ("shop on port 80 (blog is on 81)", ["Shop on port 80.", "Blog is on 81."]),
        ("Till\n- owner: ops\n- port: 81", ["Till: owner: ops.", "Till: port: 81."]),
        ("port is 81, will check tls next", ["Port is 81.", "Will check tls next."]),
    ],
)
def test_a_terse_note_is_split_and_its_parts_keep_their_topic(text, parts):
    assert [part.lower() for part in check(text).parts] == [part.lower() for part in parts]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("quiet hours 22:00 - 06:00", "fact"),
        ("push to main -> deploys to staging", "fact"),
        ("if lock held, job skips", "fact"),
        ("polling interval 5s", "fact"),
        ("wip limit is 4", "fact"),
        ("prob shop is on mysql / blog is on sqlite", "belief"),
        ("bumped deps, rerunning ci", "transient"),
    ],
)
def test_a_terse_note_that_says_one_thing_is_not_split(text, kind):
    assert check(text).kind == kind


def test_the_terse_tuning_cases_get_the_right_class_and_parts_that_pass_the_lint():
    answers = [(case, check(case["text"])) for case in NOTES]
    right = sum(
        (answer.kind, len(answer.parts)) == (case["label"], len(case.get("parts", ())))
        for case, answer in answers
    )
    assert right >= 0.95 * len(NOTES)
    splits = [(case["text"], list(answer.parts)) for case, answer in answers if answer.parts]
    assert not [text for text, parts in splits if split_problem(text, parts)]


TEXTS = st.sampled_from([case["text"] for case in CASES + NOTES])
WORDS = st.sampled_from(sorted({word for case in CASES for word in case["text"].split()}))
GRAMMAR = st.sampled_from(
    [
        *",;.:`-/+|",
        "\n-",
        *re.findall(r"\w+", "and but it its is not in 2 the which respectively if"),
    ]
)


@settings(derandomize=True, deadline=None, max_examples=1000)
@given(st.lists(TEXTS | WORDS | GRAMMAR, max_size=8).map(" ".join) | st.text())
def test_any_text_gets_an_answer_whose_parts_invent_no_word(text):
    answer = check(text)
    assert (answer.kind == "compound") == (len(answer.parts) > 1)
    assert not invented_words(text, answer.parts)
