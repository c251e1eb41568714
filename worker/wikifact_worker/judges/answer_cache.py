"""A model's answers, kept from when they were prefetched until their request's turn."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, cast

from wikifact_worker.judges.questions import (
    A,
    Answer,
    Judge,
    MatchScope,
    Question,
    ScopeAnswer,
    Support,
)


def timed(judge: Judge, question: Question[A]) -> tuple[A, float]:
    started = time.perf_counter()
    return judge.ask(question), time.perf_counter() - started


@dataclass
class AnswerCache:
    _answers: dict[Question[Any], tuple[Answer, float]] = field(default_factory=dict)
    # A claim's neighbours change with each commit before it, so scope is kept for each claim and
    # candidate: whether they match, and the answer that said so.
    _scopes: dict[tuple[str, str], tuple[bool, ScopeAnswer, float]] = field(default_factory=dict)

    def ask(self, judge: Judge, question: Question[A]) -> tuple[A, float]:
        """The answer, and the time that the judge took over it. Only what is new is asked."""
        if isinstance(question, MatchScope) and question.candidates:
            return cast(tuple[A, float], self._scope(judge, question))
        # A model is not shown precedents.
        key = replace(question, precedents=()) if isinstance(question, Support) else question
        if key not in self._answers:
            self._answers[key] = timed(judge, question)
        return cast(tuple[A, float], self._answers[key])

    def inherit(self, claim: str, draft: str, sources: tuple[str, ...]) -> bool:
        """Return whether the claim may be about the same thing as a draft made from these texts.

        A draft adds nothing to its sources, so the answers for them stand for it.
        """
        known = [self._scopes[claim, text] for text in sources if (claim, text) in self._scopes]
        if not known:
            return False
        return self._scopes.setdefault((claim, draft), max(known, key=lambda scope: scope[0]))[0]

    def _scope(self, judge: Judge, question: MatchScope) -> tuple[ScopeAnswer, float]:
        claim = question.claim
        new = {c.text: c for c in question.candidates if (claim, c.text) not in self._scopes}
        if new:
            answer, seconds = timed(judge, MatchScope(claim, tuple(new.values())))
            for position, text in enumerate(new):
                self._scopes[claim, text] = position in answer.matches, answer, seconds
        matched, answers, times = zip(
            *(self._scopes[claim, candidate.text] for candidate in question.candidates), strict=True
        )
        whole = replace(
            answers[matched.index(True) if any(matched) else 0],
            matches=tuple(position for position, match in enumerate(matched) if match),
            sure=all(answer.sure for answer in answers),
        )
        return whole, max(times)
