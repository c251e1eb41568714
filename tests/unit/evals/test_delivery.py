"""The cases of `wikifact eval delivery` are what their kinds say."""

from wikifact.search.relevance import subject_words
from wikifact_evals import delivery

GRAMMAR = subject_words("between not only since")


def test_half_of_the_tasks_share_no_telling_word_with_their_fact():
    tasks, _ = delivery.cases()
    apart = [
        task
        for task in tasks
        if subject_words(task.prompt) & subject_words(task.fact) <= GRAMMAR
        and task.kind == "no-shared-word"
    ]
    assert 2 * len(apart) >= len(tasks)


def test_no_prompt_is_in_both_halves():
    prompts = [case.prompt for some in delivery.cases() for case in some]
    assert len(set(prompts)) == len(prompts)
