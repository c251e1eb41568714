"""The open questions that a configured model has yet to see, and the filing of its answers."""

from dataclasses import dataclass
from datetime import timedelta

from psycopg.types.json import Jsonb

from wikifact.domain.commands import ModelAnswer
from wikifact.domain.questions import QuestionKind
from wikifact.store.database import Connection, statements

_SQL = statements("model_answers")


@dataclass(frozen=True)
class Unasked:
    id: str
    seq: int
    kind: QuestionKind
    fact_ids: list[str]


def idle_wikis(db: Connection) -> list[str]:
    """Those with an unasked question and no waiting request."""
    return [row["name"] for row in db.execute(_SQL["idle_wikis"])]


def unasked(db: Connection, wiki_id: int, after: int, age: timedelta, limit: int) -> list[Unasked]:
    """Oldest first, and none while a request of the wiki waits."""
    values = {"wiki": wiki_id, "after": after, "age": age, "limit": limit}
    return [
        Unasked(
            row["id"], row["seq"], row["kind"], [row["fact_id"], *filter(None, [row["other_id"]])]
        )
        for row in db.execute(_SQL["unasked"], values)
    ]


def unsettled_support(
    db: Connection, wiki_id: int, fact_ids: list[str], model: str
) -> list[tuple[str, list[str]]]:
    """Each claim that the model was unsure of as these facts were judged, with the refs it saw."""
    values = {"wiki": wiki_id, "facts": fact_ids, "model": model}
    return [(row["claim"], row["refs"]) for row in db.execute(_SQL["unsettled_support"], values)]


def was_shown(db: Connection, wiki_id: int, digest: str) -> bool:
    [row] = db.execute(_SQL["was_shown"], [wiki_id, bytes.fromhex(digest)])
    return bool(row["was_shown"])


def file(db: Connection, request_id: str, model: str, command: ModelAnswer) -> None:
    """Use up the question's one asking, and queue the answer. The digest is the request's key."""
    values = {"id": request_id, "question": command.question, "model": model}
    stored = {"digest": bytes.fromhex(command.digest), "payload": Jsonb(command.payload())}
    db.execute(_SQL["file"], values | stored)


def ask_again(db: Connection, question_id: str) -> None:
    db.execute(_SQL["ask_again"], [question_id])
