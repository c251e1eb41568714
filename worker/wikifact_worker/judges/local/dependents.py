"""Whether a derived fact outlives a change in its premises."""

from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.changes import change_checks, is_undone
from wikifact_worker.judges.local.checks.glosses import glossed
from wikifact_worker.judges.local.checks.quantities import quantities, unshown
from wikifact_worker.judges.local.checks.words import is_readable
from wikifact_worker.judges.local.heads import Checks, Head
from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.reader import COULD_NOT_TELL, JUDGE, UNREADABLE, Reader
from wikifact_worker.judges.questions import StillFollows, YesNo

# Chosen on out-of-fold scores. Between the two, the fact is doubted.
SURE_TO_FOLLOW = 0.65
SURE_TO_FALL = 0.05
# With a premise gone, the rest must carry the fact alone, by this lead in the model's logits.
_ENTAILMENT_LEAD = 3


def observe(reader: Reader, question: StillFollows) -> tuple[Checks, Floats]:
    was = " ".join(change.was for change in question.changes)
    now = " ".join(change.now or "" for change in question.changes)
    checks = change_checks(question.fact, was, now, " ".join(question.unchanged))
    return checks, reader.read(glossed(_standing(question), question.fact), question.fact)


def _standing(question: StillFollows) -> str:
    return " ".join([*question.unchanged, *(c.now for c in question.changes if c.now)])


def still_follows(reader: Reader, head: Head, question: StillFollows) -> YesNo:
    fact, standing = question.fact, _standing(question)
    if all(c.now and words.plain(c.now) == words.plain(c.was) for c in question.changes):
        return YesNo(yes=True, judge=JUDGE, reason="Its premises say what they said.")
    if not standing:
        return YesNo(yes=False, judge=JUDGE, reason="None of its premises stands.")
    if not (is_readable(fact) and is_readable(standing)):
        return question.unanswered(JUDGE, UNREADABLE)
    if not reader.fits(standing, fact):
        return question.unanswered(JUDGE, f"{COULD_NOT_TELL}: its premises are too long.")
    if any(change.now is None for change in question.changes):
        if _carries(reader, standing, fact):
            return YesNo(yes=True, judge=JUDGE, reason="Its other premises are enough.")
        return question.unanswered(JUDGE, f"{COULD_NOT_TELL}: a premise no longer stands.")
    if all(c.now and _carries(reader, c.now, c.was) for c in question.changes):
        return YesNo(yes=True, judge=JUDGE, reason="Its premises still say all that they said.")
    checks, summarised = observe(reader, question)
    chance = head.probabilities(checks, summarised)["follows"]
    if chance >= SURE_TO_FOLLOW and not is_undone(checks):
        return YesNo(yes=True, judge=JUDGE, reason="It follows from the new premises too.")
    if chance <= SURE_TO_FALL:
        return YesNo(yes=False, judge=JUDGE, reason="It does not follow from the new premises.")
    reason = f"{COULD_NOT_TELL} whether it follows from the new premises."
    return YesNo(yes=chance > 0.5, judge=JUDGE, sure=False, reason=reason)


def _carries(reader: Reader, premise: str, fact: str) -> bool:
    # The model fills gaps from what it knows of the world, so the words must be there too.
    if words.coverage(words.terms(fact), words.terms(premise)) < 0.75:
        return False
    if unshown(quantities(fact), quantities(premise)):
        return False
    entailment, *others = reader.read(premise, fact)[:3]
    return bool(entailment - max(others) >= _ENTAILMENT_LEAD)
