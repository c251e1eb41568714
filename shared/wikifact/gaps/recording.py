"""Counts a question under the gap that it rewords, or under a new one."""

import logging

import psycopg

from wikifact.domain.text import one_line
from wikifact.embedding import Embedding
from wikifact.gaps import backlog
from wikifact.gaps.models import Gap
from wikifact.gaps.rewording import same_question
from wikifact.safety.public import findings
from wikifact.search.relevance import is_calibrated, is_talk
from wikifact.store import gaps, wiki_options
from wikifact.store.database import Connection

log = logging.getLogger(__name__)


def log_miss(db: Connection, wiki_id: int, query: str, vector: Embedding | None) -> None:
    """The searcher's answer matters more than the count, so a failure here is only logged."""

    def write(db: Connection) -> None:
        try:
            if not findings(query, wiki_options.rules(db, wiki_id)):
                record(db, wiki_id, query, vector, by_hand=False)
        except psycopg.Error as error:
            log.warning("A gap was not logged: %s", error)

    if not is_talk(query):
        backlog.write_soon(db, write)


def record(
    db: Connection, wiki_id: int, query: str, vector: Embedding | None, *, by_hand: bool
) -> Gap:
    if by_hand:
        backlog.settle()
    query = one_line(query)
    vector = vector if is_calibrated(query, vector) else None
    with gaps.one_at_a_time(db, wiki_id, by_hand=by_hand):
        for near in gaps.nearest(db, wiki_id, query, vector):
            if near.known or same_question(query, near.query, near.similarity):
                return gaps.ask_again(db, near.id, query, vector, by_hand=by_hand)
        return gaps.create(db, wiki_id, query, vector, by_hand=by_hand)
