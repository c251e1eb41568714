"""What a request asks the worker to do: a model for each kind, and the JSON that is stored for it.

That JSON is a stored format. SQL reads it, archives hold it, and a retry is compared with it.
"""

from collections.abc import Mapping
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, cast, get_args, get_origin

from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError

from wikifact.domain.access import Role
from wikifact.domain.documents import Document
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Keep, Retraction, Reversion, Submission
from wikifact.domain.pages import Edit
from wikifact.domain.questions import Answer, Answers, Choice
from wikifact.domain.requests import RequestKind
from wikifact.domain.sync import Sync
from wikifact.domain.validation import explain
from wikifact.domain.verification import Findings


class Command(BaseModel):
    kind: ClassVar[RequestKind]
    role: ClassVar[Role] = "admin"
    # Whether it may create the wiki.
    creates: ClassVar[bool] = False
    stores_defaults: ClassVar[bool] = False

    @classmethod
    def of(cls, given: BaseModel, **more: Any) -> Self:
        """From the input model that it extends, which has been validated."""
        return cast(Self, cls.model_construct(**dict(given), **more))

    @property
    def facts_named(self) -> list[str]:
        """The ids that must be in the wiki."""
        return []

    def payload(self) -> dict[str, Any]:
        defaults = self.stores_defaults
        return self.model_dump(mode="json", exclude={"key"}, exclude_defaults=not defaults)


class SubmitClaim(Submission, Command):
    kind, role, creates = "claim", "write", True

    @property
    def facts_named(self) -> list[str]:
        return list(filter(None, [self.corrects, self.retracts, *self.rests_on]))


class Ingestion(BaseModel):
    # The claim is in the document's own words.
    verbatim: bool
    batch: str | None


class DerivedClaim(SubmitClaim):
    """A claim that the worker makes: a document's statement, or a wording that is back."""

    ingest: Ingestion | None = None

    def payload(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


class IngestDocument(Document, Command):
    kind, role, creates, stores_defaults = "ingest", "write", True, True


class ImportRow(BaseModel):
    id: str
    text: str
    evidence: list[Evidence] = []
    # How many rows before it have the same wording and scope.
    repeat: int = 0
    unverified: bool = False
    scope: list[str] = []


class ImportFacts(Command):
    kind, creates = "import", True

    facts: list[ImportRow]
    # Each is a fact's id and its premise's.
    links: list[tuple[str, str]]


class ImportInParts(Command):
    """Its parts hold the facts."""

    kind, creates = "import", True


class VerifyQuotes(Findings, Command):
    kind, role = "verify", "write"


class SyncFiles(Sync, Command):
    kind, creates, stores_defaults = "sync", True, True

    @property
    def facts_named(self) -> list[str]:
        return [file.fact_id for file in self.written]


class FactCommand(Command):
    stores_defaults = True

    fact: str

    @property
    def facts_named(self) -> list[str]:
        return [self.fact]


class KeepFact(Keep, FactCommand):
    kind = "keep"


class RetractFact(Retraction, FactCommand):
    kind = "retract"


class RevertFact(Reversion, FactCommand):
    kind = "revert"


class ReviewFact(FactCommand):
    kind = "review"

    claim: str


class RereadFact(FactCommand):
    kind = "reread"

    claim: str
    commit: str | None = None


class Rejudge(Command):
    kind = "rejudge"


class Cleanup(Command):
    kind = "cleanup"

    # None: all of them.
    facts: list[str] | None = None


class Expire(Command):
    """Time has passed: waiting facts lapse, and evidence that no look can renew is asked about."""

    kind = "expire"

    facts: list[str]


class AnswerQuestions(Answers, Command):
    kind, role = "answers", "write"


class AnswerQuestion(Command):
    kind, role = "answer", "write"

    answer: Answer
    conversation: str | None
    # What listings show of it.
    claim: str


class ModelAnswer(Command):
    """The request's actor is the model."""

    kind, stores_defaults = "model_answer", True

    question: str
    claim: str
    # Of what the model was shown.
    digest: str
    choice: Choice | None
    text: str | None
    sure: bool
    reason: str
    seconds: float


class EditPages(Command):
    kind, role, creates = "pages", "write", True

    edit: Edit


class CheckPages(Command):
    kind, role, stores_defaults = "pages", "write", True

    check: Literal["all"] = "all"


class CheckStatements(Command):
    kind, role, stores_defaults = "pages", "write", True

    check: Literal["part"] = "part"
    slug: str
    sha: str
    # Of the wiki's facts, when the statements were listed.
    state: str
    # Each with its line.
    said: list[tuple[int, str]]
    last: bool


class UndoRequest(Command):
    kind, role = "undo", "write"

    request: str


class Purge(Command):
    """Only a record. Its text is never stored."""

    kind = "purge"


class Dropped(Command):
    """What is read of a request that was decided, and whose bulk was then deleted."""


class Unreadable(Exception):
    """A stored payload is not that of its kind."""


# Where a kind has several commands, `_model` tells the others from this one.
_BY_KIND: dict[str, type[Command]] = {
    model.kind: model
    for model in (
        *(SubmitClaim, IngestDocument, ImportFacts, VerifyQuotes, EditPages, UndoRequest),
        SyncFiles,
        *(KeepFact, RetractFact, RevertFact, ReviewFact, RereadFact, Rejudge, Cleanup, Purge),
        *(AnswerQuestions, AnswerQuestion, ModelAnswer, Expire),
    )
}
_BULK = {"ingest": "text", "verify": "findings", "pages": "edit", "sync": "committed"}


def read(kind: RequestKind, payload: Mapping[str, Any]) -> Command:
    """Raises Unreadable."""
    model = _model(kind, payload)
    try:
        return model.model_validate(payload)
    except ValidationError as error:
        problem = explain(error.errors())
    # It passed the checks when it was sent. A purge, a clock or a limit may have moved since.
    try:
        command: Command = _typed(model, payload)
    except ValueError:
        raise Unreadable(f"this {kind} request cannot be read as stored: {problem}") from None
    return command


def _model(kind: RequestKind, payload: Mapping[str, Any]) -> type[Command]:
    if kind == "claim" and "ingest" in payload:
        return DerivedClaim
    if kind == "import" and "facts" not in payload:
        return ImportInParts
    if kind == "pages" and "check" in payload:
        return CheckPages if payload["check"] == "all" else CheckStatements
    return Dropped if kind in _BULK and _BULK[kind] not in payload else _BY_KIND[kind]


def _typed(shape: Any, value: Any) -> Any:
    """The value with its types checked, and none of the limits that hold for callers."""
    origin, inner = get_origin(shape), get_args(shape)
    if origin is Annotated:
        return _typed(inner[0], value)
    if origin in (Union, UnionType) and inner[1:] == (NoneType,):
        return None if value is None else _typed(inner[0], value)
    if origin is list and isinstance(value, list):
        return [_typed(inner[0], item) for item in value]
    if isinstance(value, dict) and isinstance(shape, type) and issubclass(shape, BaseModel):
        fields = shape.model_fields
        if all(name in value for name, field in fields.items() if field.is_required()):
            known = value.keys() & fields.keys()
            return shape.model_construct(
                **{n: _typed(fields[n].annotation, value[n]) for n in known}
            )
    return _adapter(AwareDatetime if shape is datetime else shape).validate_python(value)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
