import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.fit.scores import settled
from evals.fit.training import Example, Freedom, train

chances = st.lists(st.floats(0, 1), min_size=1, max_size=60)


def test_the_bar_lets_the_allowed_errors_through():
    assert settled([0.2, 0.5, 0.8, 1], [0.1, 0.2, 0.4, 0.9], error=0.25) == (0.4, 0.75)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(chances, chances, st.sampled_from([0.01, 0.05, 0.1]))
def test_the_bar_never_lets_more_errors_through(right, wrong, error):
    bar, _ = settled(right, wrong, error)
    assert sum(chance > bar for chance in wrong) <= error * len(wrong)


def test_a_blended_head_reads_one_state_two_ways():
    def summary(state):
        return np.array([0, 0, 0, state], np.float32)

    examples = [
        Example("made up", "yes" if (state > 0) == long else "no", {"long": long}, summary(state))
        for long in (False, True)
        for state in (-1, 1) * 20
    ]
    head = train(examples, Freedom(checks=1, states=4, blend="long"))
    for one in examples:
        assert head.probabilities(one.checks, one.summary)[one.label] > 0.9
