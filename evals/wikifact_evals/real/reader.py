"""A scripted reader, which answers by the labels. It measures the mechanism, not an agent."""

from wikifact.domain.questions import Choice, Question
from wikifact_evals.real.trials import Trial

_SUPPORT: dict[str, Choice] = {"refuted": "no", "insufficient": "unclear"}
_RELATION: dict[str, Choice] = {"contradict": "replaces", "repeat": "same", "refine": "refines"}


def choose(question: Question, trial: Trial) -> Choice:
    label, first, last = trial.case.label, trial.claims[0], trial.claims[-1]
    if question.kind == "support":
        # Each claim of a pair is shown by its own evidence, even one that has become false.
        return _SUPPORT.get(label, "yes")
    if question.kind == "changed":
        return "false" if label == "contradict" and first.is_worded(question.claim) else "holds"
    is_the_pair = first.is_worded(question.fact or "") and last.is_worded(question.claim)
    return _RELATION.get(label, "both") if is_the_pair else "both"
