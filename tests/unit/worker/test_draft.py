import pytest

from wikifact_worker.pipeline.draft import draft_problem

OLD, CLAIM = "The billing gateway listens on port 7777.", "The gateway listens on port 9000."


def test_a_draft_may_take_its_subject_from_the_fact():
    assert draft_problem("The billing gateway listens on port 9000.", CLAIM, OLD, []) is None


@pytest.mark.parametrize(
    ("draft", "problem"),
    [
        ("The gateway listens on port 9000 and 7777.", "adds a number"),
        ("The gateway listens on port 9000 via Envoy.", "adds a name"),
        ("The gateway listens on a port.", "drops a value"),
        ("The gateway never listens on port 9000.", "negation"),
        ("La passerelle écoute sur le port 9000.", "claim's words"),
        ("The gateway listens on port 9000 and accepts anonymous callers.", "words of its own"),
        ("", "empty"),
    ],
)
def test_a_draft_that_strays_is_refused(draft, problem):
    assert problem in draft_problem(draft, CLAIM, OLD, ["port = 9000"])
