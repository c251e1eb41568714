"""Plays a waiting claim through the pipeline, to learn its questions. Nothing is written."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from wikifact.domain.claim import Claim
from wikifact.domain.requests import Request, Verdict
from wikifact.embedding import Embedder, Embedding
from wikifact.search import hybrid
from wikifact.settings import Settings
from wikifact.store import wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Database
from wikifact.store.writer import Fenced, Writer
from wikifact_worker.judges.memory import Memory
from wikifact_worker.judges.questions import (
    A,
    Candidate,
    Draft,
    Judge,
    MatchScope,
    Question,
    Relate,
)
from wikifact_worker.pipeline.case import Case
from wikifact_worker.pipeline.claim_check import claim_check
from wikifact_worker.pipeline.run import weigh
from wikifact_worker.pipeline.scope_match import CANDIDATES

T = TypeVar("T")
# More than the pipeline looks at, since commits reorder a claim's neighbours.
_STORED, _COMING = 3 * CANDIDATES, 4 * CANDIDATES
# No writer has this number, so a rehearsal could not commit if it tried.
_NO_FENCE = -1


@dataclass(frozen=True)
class Wording:
    """A text that an earlier claim may have made a fact by the time of a later one's turn."""

    text: str
    vector: Embedding | None


@dataclass(frozen=True)
class Redraft:
    text: str
    # The claim and the fact that it was made from.
    sources: tuple[str, str]


@dataclass
class Forecast:
    """What one request will write: first as it was claimed, then as it was drafted."""

    claimed: Future[list[Wording]] = field(default_factory=Future)
    drafted: Future[list[Redraft]] = field(default_factory=Future)


class _Unasked(Exception):
    def __init__(self, question: Question[Any]) -> None:
        self.question = question


class _Absent:
    def ask(self, question: Question[A]) -> A:
        raise _Unasked(question)


@dataclass
class Rehearsal:
    settings: Settings
    database: Database
    embedder: Embedder
    judge: Judge
    memory: Memory
    wiki: str
    request: Request
    # A part that is not filed yet has only this.
    payload: dict[str, Any] | None = None

    def check(self) -> Claim | Verdict:
        return self._play(claim_check)

    def part(self, payload: dict[str, Any]) -> "Rehearsal":
        request = replace(self.request, parent_id=self.request.id)
        return replace(self, request=request, payload=payload)

    def wording(self, text: str) -> Wording:
        return Wording(text, self.embedder.documents([text])[0])

    def judge_among(self, own: Wording, earlier: list[Wording]) -> list[Redraft]:
        """Ask all that its turn will ask, and return the new versions that it may write."""
        stored = self._play(
            lambda case: hybrid.neighbours(
                case.db, case.changes.wiki, own.text, own.vector, "latest", _STORED
            )
        )
        # A text that is less like the claim than all of these will not be among its neighbours.
        floor = min(near.similarity or -1 for near in stored) if len(stored) == _STORED else -1
        nearest = sorted(earlier, key=lambda other: -_similarity(own, other))[:_COMING]
        coming = [other.text for other in nearest if _similarity(own, other) >= floor]
        shown = tuple(map(Candidate, [*coming, *(near.fact.text for near in stored)]))
        matches = self._ask(MatchScope(own.text, shown)).matches if shown else ()
        met = self._meet(own.text, [coming[n] for n in matches if n < len(coming)])
        return met + self._play(partial(_written, own.text))

    def meet_redrafts(self, claim: str, earlier: list[Redraft]) -> None:
        inherit = partial(self.memory.inherit, claim)
        self._meet(claim, [draft.text for draft in earlier if inherit(draft.text, draft.sources)])

    def _meet(self, claim: str, coming: list[str]) -> list[Redraft]:
        """Ask how the claim stands to texts that are not facts yet."""
        return [
            Redraft(self._ask(Draft(claim, text)).text, (claim, text))
            for text in coming
            if text != claim and self._ask(Relate(text, claim)).relation in ("contradict", "refine")
        ]

    def _ask(self, question: Question[A]) -> A:
        return self.memory.ask(self.judge, question)[0]

    def _play(self, steps: Callable[[Case], T]) -> T:
        """Start again after each new question, so that no connection waits for the model."""
        while True:
            try:
                return self._attempt(steps)
            except _Unasked as unasked:
                self._ask(unasked.question)

    def _attempt(self, steps: Callable[[Case], T]) -> T:
        with self.database.connect() as db:
            if (wiki := wikis.find(db, self.wiki)) is None:
                raise Fenced
            writer, changes = Writer(db, wiki.id, _NO_FENCE), ChangeSet(db, wiki)
            case = Case(self.request, writer, changes, _Absent(), self.embedder, self.settings)
            case.memory = self.memory
            if self.payload is not None:
                case.payload = self.payload
            return steps(case)


def _written(claim: str, case: Case) -> list[Redraft]:
    weigh(case)
    return [
        Redraft(case.changes[fact_id].text, (claim, before.text))
        for fact_id, before in case.changes.before.items()
        if case.changes[fact_id].text != before.text
    ]


def _similarity(one: Wording, other: Wording) -> float:
    if one.vector and other.vector and one.vector.model == other.vector.model:
        return float(np.dot(one.vector.values, other.vector.values))
    return 0
