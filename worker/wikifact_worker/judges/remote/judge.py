"""The judges that ask a language model: every question, or what the local judge is unsure of."""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any, cast

from wikifact_worker.judges.questions import (
    A,
    Answer,
    ClaimsAnswer,
    Judge,
    JudgeUnavailable,
    ListClaims,
    MatchScope,
    Question,
    ScopeAnswer,
)
from wikifact_worker.judges.remote.caller import Caller
from wikifact_worker.judges.remote.forms import Form, form_for, form_for_section, quote, sections
from wikifact_worker.judges.remote.transport import NoAnswer

log = logging.getLogger(__name__)


class ModelJudge:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        # An outage makes a request start again. Its earlier answers are kept for that one rerun,
        # or a tight rate limit could bill its first questions for ever and never reach its last.
        self._recent: deque[tuple[tuple[str, str], Answer]] = deque(maxlen=200)
        self._for_rerun: dict[tuple[str, str], Answer] = {}

    def model_for(self, name: str) -> str:
        return self._caller.rung(name).model

    def ask(self, question: Question[A]) -> A:
        try:
            return self.answer(question)
        except NoAnswer as broken:
            return question.unanswered(self.model_for(question.name), str(broken))
        except JudgeUnavailable:
            self._for_rerun = dict(self._recent)
            raise

    def answer(self, question: Question[A]) -> A:
        """Like `ask`, but raises NoAnswer for a caller that has a better answer to fall back on."""
        name = question.name
        model = self.model_for(name)
        if isinstance(question, MatchScope) and not question.candidates:
            return cast(A, ScopeAnswer(matches=(), judge=model))
        if isinstance(question, ListClaims):
            return cast(A, self._list_claims(question, model))
        return cast(A, self._fill(name, form_for(question), model))

    def _list_claims(self, question: ListClaims, model: str) -> ClaimsAnswer:
        claims: list[tuple[str, str]] = []
        for section in sections(question.text):
            form = form_for_section(question.document, section)
            answer = cast(ClaimsAnswer, self._fill(question.name, form, model))
            if not answer.sure:
                # A partial list would pass for a document that had lost statements.
                return question.unanswered(model, f"{model} could not read all of the document.")
            claims += answer.claims
        return ClaimsAnswer(claims=tuple(dict.fromkeys(claims)), judge=model)

    def _fill(self, name: str, form: Form[Any], model: str) -> Answer:
        data = quote(form.blocks)
        answer = self._for_rerun.pop((name, data), None) or self._caller.ask(
            name, instructions(name), data, form.shape, lambda reply: form.read(reply, model)
        )
        self._recent.append(((name, data), answer))
        return answer


@cache
def instructions(name: str) -> str:
    prompts = files(__package__) / "prompts"
    return "\n".join((prompts / f"{part}.txt").read_text("utf-8") for part in ("common", name))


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
