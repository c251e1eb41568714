"""Hands each question to the module that answers it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

from wikifact.settings import Settings
from wikifact_worker.judges import questions
from wikifact_worker.judges.local.claim_check import kind_of
from wikifact_worker.judges.local.dependents import still_follows
from wikifact_worker.judges.local.nli import Nli
from wikifact_worker.judges.local.reader import JUDGE, Head, Reader
from wikifact_worker.judges.local.relation import answers, match_scope, relate_in_time, withdraws
from wikifact_worker.judges.local.support import support
from wikifact_worker.judges.questions import A, Answer, Question, RewordAnswer

HEADS = ("support", "relation", "dependents", "kinds", "times", "events")


class LocalJudge:
    """Loads the model, which on the first run means downloading and converting it."""

    def __init__(
        self, settings: Settings, nli: Nli | None = None, heads: Mapping[str, Head] | None = None
    ) -> None:
        self.nli = nli or Nli(settings.cache)
        reader = Reader(self.nli)
        heads = heads or {name: Head.load(name) for name in HEADS}
        self._answerers: dict[type, Callable[[Any], Answer]] = {
            questions.CheckClaim: partial(kind_of, reader, heads["kinds"], heads["times"]),
            questions.MatchScope: partial(match_scope, reader, heads["relation"]),
            questions.Support: partial(support, reader, heads["support"]),
            questions.Relate: partial(relate_in_time, reader, heads["relation"], heads["events"]),
            questions.Withdraws: partial(withdraws, reader, heads["relation"]),
            questions.StillFollows: partial(still_follows, reader, heads["dependents"]),
            questions.Answers: partial(answers, reader),
            questions.Reword: lambda draft: RewordAnswer(text=draft.claim, judge=JUDGE),
        }

    def ask(self, question: Question[A]) -> A:
        return cast(A, self._answerers[type(question)](question))
