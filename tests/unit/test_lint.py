import pytest

from wikifact_worker.pipeline.lint import draft_problem, split_problem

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


def test_a_split_invents_nothing_and_loses_nothing():
    claim = "The api runs 6 replicas, logs to syslog, caches sessions and signs outgoing webhooks."
    parts = ["The api runs 6 replicas.", "The api logs to syslog."]
    rest = ["The api caches sessions.", "The api signs outgoing webhooks."]
    assert split_problem(claim, parts + rest) is None
    assert "leave out" in split_problem(claim, [parts[0], "The api logs."])
    assert "adds a number" in split_problem(claim, ["The api runs 8 replicas.", *rest])
    assert "claim's words" in split_problem(claim, [*parts, *rest, "Admins may skip reviews."])
