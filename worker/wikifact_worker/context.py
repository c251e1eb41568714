"""One step of work on one request: what it reads through, whom it asks, and what it has noted."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields
from typing import Any, cast

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from wikifact.domain.evidence import Evidence
from wikifact.domain.requests import Request, Verdict
from wikifact.domain.trace import TraceEntry
from wikifact.embedding import Embedder
from wikifact.safety.secrets import mask
from wikifact.settings import Settings
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Connection
from wikifact.store.writer import Writer
from wikifact_worker.judges.answer_cache import AnswerCache, timed
from wikifact_worker.judges.questions import A, Answer, Judge, ListClaims, Question


class Rejected(Exception):
    """Ends the request with no change. The message says why, and what to send instead."""

    def __init__(self, reason: str, *fact_ids: str) -> None:
        super().__init__(reason)
        self.verdict = Verdict("rejected", reason, list(fact_ids))


class Outdated(Rejected):
    """The fact that it names surely contradicts the claim, on newer evidence."""


@dataclass
class RequestContext:
    request: Request
    writer: Writer
    changes: ChangeSet
    judge: Judge
    embedder: Embedder
    settings: Settings
    # Whether the judge has a language model that can list a document's claims.
    reads_documents: bool = False
    # Outlive a change set: when the revision moves, only the new questions cost anything.
    answers: dict[Question[Any], Answer] = field(default_factory=dict)
    trace: list[TraceEntry] = field(default_factory=list)
    answer_cache: AnswerCache | None = None
    # Set once a claim's neighbours have been looked up.
    nearest: list[str] | None = None

    @property
    def db(self) -> Connection:
        return self.writer.db

    @property
    def wiki_id(self) -> int:
        return self.writer.wiki_id

    @property
    def default_branches(self) -> Collection[str]:
        return self.settings.default_branches

    def ask(self, step: str, question: Question[A]) -> A:
        if question not in self.answers:
            ask = self.answer_cache.ask if self.answer_cache else timed
            given, seconds = ask(self.judge, question)
            answer = self.answers[question] = _storable(given)
            said = to_jsonable_python(asdict(answer))
            self.trace.append(
                TraceEntry(
                    step=step,
                    question=question.name,
                    shown=_shown(question),
                    judge=said.pop("judge"),
                    answer=said,
                    seconds=round(seconds, 4),
                )
            )
        return cast(A, self.answers[question])

    def note(self, step: str, **decision: JsonValue) -> None:
        self.trace.append(TraceEntry(step=step, answer=decision))


def _shown(question: Any) -> dict[str, JsonValue]:
    """Evidence is named by its ref, and a document by its name: their text is held elsewhere."""
    if isinstance(question, ListClaims):
        return {"document": question.document}

    def plain(value: object) -> object:
        if isinstance(value, tuple):
            return [item.ref if isinstance(item, Evidence) else item for item in value]
        return value

    names = [shown.name for shown in fields(question) if shown.name != "precedents"]
    values = {name: plain(getattr(question, name)) for name in names}
    return {name: to_jsonable_python(value) for name, value in values.items() if value is not None}


def _storable(answer: A) -> A:
    """A model's words are stored, so they get the care that a caller's do."""

    def clean(value: object) -> object:
        if isinstance(value, str):
            return mask(value.replace("\x00", "").encode(errors="replace").decode())
        return tuple(map(clean, value)) if isinstance(value, tuple) else value

    values: dict[str, Any] = {f.name: clean(getattr(answer, f.name)) for f in fields(answer)}
    return type(answer)(**values)
