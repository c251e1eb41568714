"""The local judge first, and a language model for what it is unsure of."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace

from wikifact_worker.judges.questions import A, Judge, JudgeUnavailable, ListClaims, Question
from wikifact_worker.judges.remote.judge import ModelJudge
from wikifact_worker.judges.remote.transport import NoAnswer

log = logging.getLogger(__name__)


class EscalatingJudge:
    """Never waits for the model: an unsure answer destroys nothing, and can be rejudged."""

    def __init__(
        self, local: Judge, model: ModelJudge, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._local = local
        self._model = model
        self._clock = clock
        self._resume_at = clock()
        # Why the model is not being asked, until it next answers.
        self.outage: str | None = None

    def ask(self, question: Question[A]) -> A:
        # Only a model lists claims; without one, the document's structure is used.
        skips_local = question.name == ListClaims.name
        local = question.unanswered("local", "") if skips_local else self._local.ask(question)
        if local.sure:
            return local
        if self._clock() >= self._resume_at:
            self.outage = None
            try:
                return self._model.answer(question)
            except NoAnswer as broken:
                return _noted(local, str(broken))
            except JudgeUnavailable as outage:
                log.warning("Judging without the model: %s", outage)
                self.outage = str(outage)
                self._resume_at = self._clock() + outage.retry_seconds
        return _noted(local, f"The model was not available: {self.outage}")


def _noted(answer: A, note: str) -> A:
    return replace(answer, reason=f"{answer.reason} {note}".strip())
