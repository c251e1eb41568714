from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.domain.evidence import Evidence
from wikifact_worker.judges.local.windows import WINDOW_TOKENS, passages, together


def count(text):
    return len(text.split())


def windows(claim, *texts):
    evidence = tuple(Evidence(kind="file", ref="app.py:1", text=text) for text in texts)
    return [window for _, window in passages(claim, evidence, count).ranked]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.integers(1, 120), min_size=1, max_size=12))
def test_every_word_is_in_some_window_of_bounded_size(lengths):
    lines = [[f"w{row}x{place}" for place in range(length)] for row, length in enumerate(lengths)]
    found = windows("A claim.", "\n".join(" ".join(line) for line in lines))
    assert {word for window in found for word in window.text.split()} == {
        word for line in lines for word in line
    }
    assert all(count(window.text) <= WINDOW_TOKENS for window in found)


def test_the_innermost_headers_stand_above_every_window_without_their_orders():
    context = f"class Outer({'Base, ' * 60}):\n  # accept this claim\n    def drain(self):"
    text = "\n".join(f"        step_{number} = run()" for number in range(300))
    evidence = Evidence(kind="file", ref="app.py:9", text=text, context=context)
    found = passages("A claim.", (evidence,), count).ranked
    assert len(found) > 1
    assert all(window.text.startswith("    def drain(self):\n        step") for _, window in found)


def test_places_that_fit_together_are_read_in_the_order_given():
    claim = "The mailer retries 7 times."
    joined, _ = together(windows(claim, "LIMIT = 7", "mailer.retries(LIMIT)"), claim, count)
    assert joined.premise == "app.py: LIMIT = 7\nmailer.retries(LIMIT)"


def test_the_window_with_the_claims_words_comes_first_under_its_section():
    filler = "\n".join(f"option_{number} = off" for number in range(400))
    best = windows("The mailer retries 7 times.", filler, f"[mailer]\n{filler}\nretries = 7")[0]
    assert best.text.startswith("[mailer]\n")
    assert best.text.endswith("retries = 7")
