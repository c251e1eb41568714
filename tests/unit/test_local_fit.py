from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact_evals.fit.scores import settled

chances = st.lists(st.floats(0, 1), min_size=1, max_size=60)


def test_the_bar_lets_the_allowed_errors_through():
    assert settled([0.2, 0.5, 0.8, 1], [0.1, 0.2, 0.4, 0.9], error=0.25) == (0.4, 0.75)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(chances, chances, st.sampled_from([0.01, 0.05, 0.1]))
def test_the_bar_never_lets_more_errors_through(right, wrong, error):
    bar, _ = settled(right, wrong, error)
    assert sum(chance > bar for chance in wrong) <= error * len(wrong)
