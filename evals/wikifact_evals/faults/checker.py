"""Holds the database against the clients' records, in SQL of its own and not through the store."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from importlib import resources
from itertools import combinations
from typing import Any

import psycopg
from psycopg.rows import DictRow

from wikifact.store import database
from wikifact.store.checks import violations
from wikifact.store.database import OPTIONS, Connection
from wikifact_evals.faults.claims import statements
from wikifact_evals.faults.clients import ACCEPTED, Ending, Records, Sent

Findings = dict[str, list[str]]


def named_statements(file: str) -> dict[str, str]:
    text = resources.files(__package__).joinpath(file).read_text()
    _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


_AUDIT_SQL = named_statements("audit.sql")


class AuditLog:
    """Connects for each question, since the run keeps killing the server."""

    def __init__(self, url: str) -> None:
        self._url = url

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with Connection.connect(self._url, **OPTIONS) as db:
            db.autocommit = False
            db.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            yield db

    def ask(self, statement: str, *values: object) -> Any:
        with Connection.connect(self._url, **OPTIONS) as db:
            cursor = db.execute(_AUDIT_SQL[statement], values or None)
            return next(iter(next(cursor).values())) if cursor.description else None


_CHECKS_SQL = named_statements("checks.sql")


class Checker:
    def __init__(self, db: database.Connection, records: Records) -> None:
        self._db, self._records = db, records
        found = db.execute("SELECT id FROM wikis WHERE name = ANY(%s)", [records.wikis])
        self._wikis = [row["id"] for row in found]

    def at_any_time(self) -> Findings:
        """The checks that hold after every commit, whatever is still under way."""
        return {
            "no change is half applied": self._problems("half_applied"),
            "no active derived fact rests on a retired one": self._problems("fallen_premises"),
        }

    def at_rest(self) -> Findings:
        checks: dict[str, Callable[[], Iterable[str]]] = {
            "every acknowledged request ended exactly once": self._ended_once,
            "what clients were told still stands": self._answers_stand,
            "no fact is active twice": lambda: self._active_pairs(equal=True),
            "no two conflicting values are both active": lambda: self._active_pairs(equal=False),
            "no fact is replaced by one about another subject": self._changed_subjects,
            "the paused worker committed nothing": self._paused_workers,
            "a wiki has one writer at a time": lambda: self._problems("second_writers"),
            "the store's own invariants hold": self._own_invariants,
        }
        return {name: list(check()) for name, check in checks.items()} | self.at_any_time()

    def history(self, problem: str) -> list[str]:
        """What led to a problem, for reading once the scratch database is gone."""
        ids = re.findall(r"\b[fr]_[a-z0-9]+", problem)
        lines = []
        for row in self._db.execute(_CHECKS_SQL["history"], {"ids": ids}):
            ending = f"{row['outcome'] or row['status']} {row['fact_ids']}: {row['reason']}"
            lines.append(f"{row['id']} {row['kind']}, filed {row['created_at']}, {ending}")
            lines.append(f"  sent  {json.dumps(row['payload'])}")
            lines += [f"  trace {json.dumps(entry)}" for entry in row["trace"] or []]
            lines += [f"  wrote {state}" for state in row["states"]]
        return lines

    def _own_invariants(self) -> Iterator[str]:
        for wiki_id in self._wikis:
            for found in violations(self._db, wiki_id):
                yield f"{found.wiki} has {found.count} {found.problem}: {', '.join(found.items)}"

    def _rows(self, statement: str) -> list[DictRow]:
        return self._db.execute(_CHECKS_SQL[statement], {"wikis": self._wikis}).fetchall()

    def _problems(self, statement: str) -> list[str]:
        return [row["problem"] for row in self._rows(statement)]

    @cached_property
    def _requests(self) -> dict[str, DictRow]:
        return {row["id"]: row for row in self._rows("requests")}

    def _ended_once(self) -> Iterator[str]:
        keys = {(sent.wiki, _digest(sent)) for sent in self._records.sent}
        for sent in self._records.sent:
            if len(set(sent.ids)) > 1:
                yield f"{sent.body['key']} was acknowledged as {' and '.join(sent.ids)}"
            for request_id in sent.ids[:1]:
                row = self._requests.get(request_id)
                if row is None or (row["wiki"], row["claim"]) != (sent.wiki, sent.body["claim"]):
                    yield f"{request_id} was acknowledged, and is not stored as it was sent"
        for row in self._requests.values():
            if row["status"] != "done":
                yield f"{row['id']} is {row['status']} ({row['reason'] or 'no reason'})"
            elif row["endings"] != 1:
                yield f"{row['id']} ended {row['endings']} times"
            sent_by_a_client = row["kind"] == "claim" and not row["parent_id"]
            if sent_by_a_client and (row["wiki"], row["key_digest"]) not in keys:
                yield f"{row['id']} is stored, and no client sent it"
        for request_id in set(self._records.answers) - self._requests.keys():
            yield f"{request_id}, an answer, was acknowledged and is not stored"
        yield from self._problems("applied_twice")
        yield from self._problems("answered_twice")

    def _answers_stand(self) -> Iterator[str]:
        for sent in self._records.sent:
            row = self._requests.get(sent.ids[0]) if sent.ending else None
            if row and Ending.of(row) != sent.ending:
                yield f"{row['id']} was reported as {sent.ending}, and is now {Ending.of(row)}"
        parts = Counter((row["parent_id"], row["claim"]) for row in self._requests.values())
        split = {parent for parent, _ in parts}
        for (parent, claim), times in parts.items():
            if parent and times > 1:
                yield f"{parent} has the part {claim!r} {times} times"
        for row in self._requests.values():
            if row["outcome"] == "split" and row["id"] not in split:
                yield f"{row['id']} was split, and has no parts"
            stated = statements(row["claim"] or "") if row["outcome"] in ACCEPTED else []
            if stated and stated[0] not in statements(" ".join(row["wordings"])):
                yield f"{row['id']} was accepted, and its fact never said {row['claim']!r}"

    def _changed_subjects(self) -> Iterator[str]:
        for row in self._rows("wordings"):
            if len({stated.subject for stated in statements(" ".join(row["texts"]))}) > 1:
                yield f"{row['id']} has said {' and '.join(map(repr, row['texts']))}"

    def _active_pairs(self, equal: bool) -> Iterator[str]:
        subjects = defaultdict(list)
        for fact in self._rows("active_facts"):
            for stated in statements(fact["text"]):
                subjects[fact["wiki_id"], stated.subject].append((stated.value, fact))
        for facts in subjects.values():
            for (value, one), (other_value, other) in combinations(facts, 2):
                # An open question between two facts leaves both as they are.
                if (value == other_value) == equal and one["id"] not in other["rivals"]:
                    yield f"{one['id']} {one['text']!r} and {other['id']} {other['text']!r}"

    def _paused_workers(self) -> Iterator[str]:
        """Once awake, it may do nothing in that wiki before it has taken the wiki anew."""
        for pause in self._records.pauses:
            first = self._db.execute(_CHECKS_SQL["first_after_pause"], asdict(pause)).fetchone()
            if first and first["event"] != "took over":
                yield f"{pause.process} woke and {first['event']} {first['request_id'] or ''}"


def _digest(sent: Sent) -> bytes:
    return hashlib.sha256(sent.body["key"].encode()).digest()
