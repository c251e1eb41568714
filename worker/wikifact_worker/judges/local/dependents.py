"""Whether a derived fact outlives a change in its premises."""

from wikifact_worker.judges.local.reader import JUDGE, Reader
from wikifact_worker.judges.questions import StillFollows, YesNo


def still_follows(reader: Reader, question: StillFollows) -> YesNo:
    premises = [*question.unchanged, *(c.now for c in question.changes if c.now)]
    if not premises:
        return YesNo(yes=False, judge=JUDGE, reason="None of its premises stands.")
    logits = reader.read(" ".join(premises), question.fact)[:3]
    return YesNo(yes=bool(logits[0] - max(logits[1:]) > 2), judge=JUDGE)
