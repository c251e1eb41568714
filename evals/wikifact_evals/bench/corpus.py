"""Seeded, varied facts and distinct queries about them, loaded in bulk with their vectors.

At least a fifth of the queries ask about a missing fact, and a quarter are cut to keywords. The
vectors are indexed in one pass, whereas in use the index grows a vector at a time.
"""

import hashlib
import random
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pgvector import Vector

from wikifact.domain.ids import new_fact_id
from wikifact.embedding import Embedding
from wikifact.settings import Settings
from wikifact.store import background, vector_indexes, wikis
from wikifact.store.database import Connection
from wikifact_embedder.models import Model
from wikifact_evals.scratch import load_facts

_GRAMMAR = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8"))
_WORDS = {name: re.split(r",\s+", words) for name, words in _GRAMMAR["words"].items()}
# Some words are far commoner than others, as in real text.
_WEIGHTS = {
    name: list(accumulate(1 / (rank + 8) for rank in range(len(words))))
    for name, words in _WORDS.items()
}
_PHRASES = {
    "part": ["{thing} {kind}", "{thing} {thing2} {kind}", "{name} {kind}"],
    "team": ["the {thing} team", "the {city} team", "team {name}"],
    "vendor": ["{name} Labs", "{name} Cloud", "{name}"],
    "path": ["src/{thing}/{verb}_{thing2}.{extension}", "{thing}/{field}.{extension}"],
    "function": ["{verb}_{thing}()", "{verb}_{thing}_{field}()"],
    "column": ["{thing}_{field}"],
    "CONSTANT": ["{thing}_{limit}", "{thing}_{verb}_{limit}"],
    "error": ["{fault}Error"],
    "duration": ["{count} {time_unit}"],
    "size": ["{count} {size_unit}"],
    "percent": ["{count}%"],
    "version": ["{count}.{count2}"],
    "ticket": ["OPS-{number}"],
    "name": ["{syllable}{syllable2}", "{syllable}{syllable2}{syllable3}"],
}
_RANGES = {"count": (2, 90), "number": (100, 9_999), "port": (1_024, 49_151), "year": (2012, 2026)}
_CASES: dict[str, Callable[[str], str]] = {"name": str.capitalize, "CONSTANT": str.upper}
# Of the queries: about a fact that the wiki lacks, and cut down to keywords.
_UNANSWERED, _TERSE = 0.2, 0.25
_TERSE_WORD = 4

_CHUNK = 1_000

# With less, pgvector builds a large index on disk, which takes many times longer.
BUILD_MEMORY = "SET maintenance_work_mem = '1GB'"


@dataclass(frozen=True)
class Item:
    fact: str
    question: str


class _Slots(dict[str, str]):
    """Draws each slot once, so that a fact and its question agree."""

    def __init__(self, draw: random.Random) -> None:
        self._draw = draw

    def __missing__(self, slot: str) -> str:
        name = slot.rstrip("23")
        if name in _WORDS:
            [value] = self._draw.choices(_WORDS[name], cum_weights=_WEIGHTS[name])
        elif name in _RANGES:
            value = str(self._draw.randint(*_RANGES[name]))
        else:
            value = self._draw.choice(_PHRASES[name]).format_map(_Slots(self._draw))
        self[slot] = _CASES.get(name, str)(value)
        return self[slot]


class Corpus:
    """A wiki of any size holds the first of these facts. No query is given out twice."""

    def __init__(self, count: int) -> None:
        self._known = list(islice(items("facts"), count))
        self._unknown = items("unknown")
        self._draw = random.Random("queries")
        self._taken: set[str] = set()
        self.texts = [item.fact for item in self._known]

    def queries(self, size: int, count: int) -> list[str]:
        return list(islice(self.endless_queries(size), count))

    def endless_queries(self, size: int) -> Iterator[str]:
        while True:
            query = self._known[self._draw.randrange(size)].question
            # A small wiki runs out of questions.
            if query in self._taken or self._draw.random() < _UNANSWERED:
                query = next(self._unknown).question
            if self._draw.random() < _TERSE:
                query = " ".join(word for word in query.split() if len(word) >= _TERSE_WORD)
            if query and query not in self._taken:
                self._taken.add(query)
                yield query


def items(seed: str) -> Iterator[Item]:
    """Distinct facts, without end."""
    draw, seen = random.Random(seed), set()
    while True:
        statement, question = draw.choice(_GRAMMAR["facts"])
        ending = draw.choice(_GRAMMAR["endings"]) if draw.random() < 0.5 else ""
        slots = _Slots(draw)
        fact = (statement + ending).format_map(slots) + "."
        if not statement.startswith("{function}"):
            fact = fact[0].upper() + fact[1:]
        if fact not in seen:
            seen.add(fact)
            yield Item(fact, question.format_map(slots))


def embedded(texts: list[str], model: Model, settings: Settings) -> NDArray[np.float32]:
    folder = settings.cache / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    chunks = []
    for start in range(0, len(texts), _CHUNK):
        chunk = texts[start : start + _CHUNK]
        key = hashlib.sha256(repr((settings.embedding_model, chunk)).encode()).hexdigest()
        file = folder / f"{key[:24]}.npy"
        if not file.exists():
            _save(file, model.run("document", chunk, None))
        chunks.append(np.load(file))
    return np.concatenate(chunks)


def _save(file: Path, vectors: NDArray[np.float32]) -> None:
    partial = file.with_suffix(".partial.npy")
    np.save(partial, vectors)
    partial.replace(file)


def wiki_name(size: int) -> str:
    return f"facts-{size}"


def load(db: Connection, texts: list[str], vectors: NDArray[np.float32], model: str) -> None:
    wiki = wikis.ensure(db, wiki_name(len(texts)))
    background.switch_model(db, wiki.id, model)
    load_facts(db, wiki.name, [(new_fact_id(), text) for text in texts])
    entries = db.execute("SELECT text, id FROM entries WHERE wiki_id = %s", [wiki.id])
    ids = {row["text"]: row["id"] for row in entries}
    with db.cursor() as cursor, cursor.copy("COPY vectors FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["bigint", "integer", "text", "bytea"])
        for text, vector in zip(texts, vectors, strict=True):
            copy.write_row([ids[text], wiki.id, model, Vector(vector).to_binary()])
    db.execute("DELETE FROM unembedded WHERE wiki_id = %s", [wiki.id])
    db.execute(BUILD_MEMORY)
    vector_indexes.ensure(db, wiki.id, Embedding(model, vectors[0].tolist()))
