"""Whether a search query asks for what a fact says."""

import numpy as np

from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.words import is_readable
from wikifact_worker.judges.local.reader import JUDGE, UNREADABLE, Reader
from wikifact_worker.judges.questions import Answers, YesNo

# A query that search missed shares few words with its fact, so the model is never confident.
# Log odds above this are rare for a query about something else.
_ON_TOPIC = -4.5


def answers(reader: Reader, question: Answers) -> YesNo:
    query, fact = question.query, question.fact
    wanted = words.terms(query)
    if wanted and words.coverage(wanted, words.terms(fact)) >= 0.5:
        return YesNo(yes=True, judge=JUDGE)
    if not (is_readable(query) and is_readable(fact)):
        return question.unanswered(JUDGE, UNREADABLE)
    entailment, *others = reader.read(fact, f"This text is about: {query}")[:3]
    return YesNo(yes=bool(entailment - np.logaddexp(*others) > _ON_TOPIC), judge=JUDGE)
