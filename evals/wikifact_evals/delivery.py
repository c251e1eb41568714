"""Whether the hooks give a task's deciding fact, and nothing else.

Each package's release is a git checkout with a wiki of its tasks' facts and 1,000 others, made
from its definitions, docstrings and comments. The real hooks ask a real gateway. A script stands in
for the agent, and no hook sees a label.

A fact bears on a task if it is the deciding one, or cites lines in the function that the deciding
one cites. That is strict: a useful warning about a neighbouring file counts against the hooks.

A task has 30 steps, which read its own file and seven nearby ones, whole or in part. Half of the
prompts share no telling word with their fact. Every second case is for tuning.
"""

import ast
import io
import json
import os
import re
import socket
import sqlite3
import threading
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from random import Random
from statistics import median
from typing import Any, Literal, NamedTuple
from unittest.mock import patch

import uvicorn
from pydantic import BaseModel

from wikifact import owner_token, service
from wikifact.context import Context
from wikifact.domain import facts
from wikifact.domain.fields import now, one_line
from wikifact.domain.ids import new_fact_id, new_request_id
from wikifact.store import wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.writer import Writer
from wikifact_cli import hooks
from wikifact_evals.case_files import read_rows
from wikifact_evals.measuring import Share, Tally
from wikifact_evals.real.oracle import Oracle
from wikifact_evals.real.sources import Reference, Release, Sources, commit_release
from wikifact_evals.scratch import eventually, scratch_settings, with_servers
from wikifact_evals.search.searcher import CachedEmbedder
from wikifact_gateway.app import create_app
from wikifact_worker.vectors import embed_batch

CASES = Path(__file__).parent / "cases" / "delivery"
OTHER_FACTS = 1_000
# A task's steps beside the first read of its own file. No hook sees the last two kinds.
_STEPS = {"other file": 7, "read again": 2, "edit": 5, "failure": 2, "command": 4, "grep": 9}
# A longer file is read in part every second time.
_SHORT_FILE_LINES = 200
_PART_LINES = 100
_PROSE_CHARS = range(40, 200)
_GIVEN = re.compile(r"^\[(f_\w+)\]", re.MULTILINE)
_COMMENT = re.compile(r"(?:^ *# .*\n)+", re.MULTILINE)

Part = Literal["tune", "heldout"]


class Task(BaseModel):
    part: Part
    kind: Literal["shared-words", "no-shared-word", "report"]
    prompt: str
    fact: str
    source: Reference


class Unrelated(BaseModel):
    part: Part
    kind: Literal["same-package", "talk", "other-subject", "report", "log"]
    prompt: str
    package: str


class Cited(NamedTuple):
    text: str
    path: str
    start: int
    end: int


@dataclass(frozen=True)
class Package:
    release: Release
    checkout: Path
    facts: dict[str, Cited]

    def lines(self, path: str) -> list[str]:
        return _text(self.checkout / path).split("\n")


@dataclass
class Conversation:
    """Calls the hooks, and keeps the transcript, as Claude Code does."""

    package: Package
    transcript: Path
    chars: int = 0
    # Each fact with the step that brought it.
    given: list[tuple[str, Cited]] = field(default_factory=list)

    def start(self, prompt: str) -> None:
        self._send("start", "SessionStart", source="startup")
        self._send("prompt", "UserPromptSubmit", prompt=prompt)
        entry = {"type": "user", "message": {"role": "user", "content": prompt}}
        self.transcript.write_text(json.dumps(entry) + "\n")

    def read(self, step: str, path: str, random: Random, around: int | None = None) -> None:
        lines = self.package.lines(path)
        asked: dict[str, object] = {"file_path": str(self.package.checkout / path)}
        if len(lines) > _SHORT_FILE_LINES and random.random() < 0.5:
            # As after a grep, which does not always lead to the right place.
            line = around if around and random.random() < 0.75 else random.randrange(len(lines))
            asked |= {"offset": max(line - random.randrange(_PART_LINES), 1), "limit": _PART_LINES}
        self._send(step, "PostToolUse", tool_name="Read", tool_input=asked)

    def edit(self, path: str, line: int) -> None:
        """The file stays as it is, for the next task."""
        text = self.package.lines(path)[line - 1]
        asked = {"file_path": str(self.package.checkout / path), "new_string": text}
        self._send("own file", "PostToolUse", tool_name="Edit", tool_input=asked)

    def fail(self, output: str) -> None:
        fields = {"tool_name": "Bash", "tool_input": {"command": "make check"}}
        self._send("failure", "PostToolUseFailure", error=f"Exit code 1\n{output}", **fields)

    def _send(self, step: str, name: str, **fields: object) -> None:
        event = {"hook_event_name": name, "cwd": str(self.package.checkout), **fields}
        event |= {"session_id": self.transcript.stem, "transcript_path": str(self.transcript)}
        given = io.TextIOWrapper(io.BytesIO(json.dumps(event).encode()))
        with (
            patch.dict(os.environ, WIKIFACT_WIKI=self.package.release.name),
            patch("sys.stdin", given),
            redirect_stdout(io.StringIO()) as printed,
        ):
            hooks.main(["claude"])
        reply = json.loads(printed.getvalue() or "{}").get("hookSpecificOutput", {})
        text = reply.get("additionalContext", "")
        if step == "start" and not text:
            raise RuntimeError("the hooks did not reach the gateway")
        self.chars += len(text)
        self.given += [(step, self.package.facts[fact_id]) for fact_id in _GIVEN.findall(text)]


@dataclass(frozen=True)
class Report:
    tallies: list[Tally]
    # For each task. The instruction at the session's start is counted.
    chars: list[int]

    @property
    def chars_line(self) -> str:
        middle, most = median(self.chars), max(self.chars)
        return f"characters in a 30-step task: median {middle:,.0f}, most {most:,}"


def cases(folder: Path = CASES) -> tuple[list[Task], list[Unrelated]]:
    return (
        [Task(**row) for row in read_rows(folder / "tasks.jsonl")],
        [Unrelated(**row) for row in read_rows(folder / "unrelated.jsonl")],
    )


def measure(
    packages: dict[str, Package], tasks: Sequence[Task], unrelated: Sequence[Unrelated]
) -> Report:
    outcomes: dict[str, list[tuple[str, bool]]] = {}

    def count_under(name: str, detail: str, case: str, right: bool) -> None:
        for key in (name, f"{name}: {detail}"):
            outcomes.setdefault(key, []).append((case, right))

    def conversation(package: Package) -> Conversation:
        return Conversation(package, package.checkout.with_name(f"{new_request_id()}.jsonl"))

    chars = []
    for task in tasks:
        talk = conversation(packages[task.source.release.name])
        _work(talk, task)
        chars.append(talk.chars)
        steps = [step for step, fact in talk.given if fact.text == task.fact]
        in_time = bool({"prompt", "first read"}.intersection(steps))
        count_under("deciding fact delivered", task.kind, task.prompt, in_time)
        count_under("deciding fact by the prompt alone", task.kind, task.prompt, "prompt" in steps)
        for step, fact in talk.given:
            case, bears = f"{task.prompt} -> {fact.text}", _bears(talk.package, task, fact)
            count_under("delivered facts that bear", step, case, bears)
        once = len({fact for _, fact in talk.given}) == len(talk.given)
        outcomes.setdefault("tasks with no fact given twice", []).append((task.prompt, once))
    for other in unrelated:
        talk = conversation(packages[other.package])
        talk.start(as_typed(other, talk.package))
        case = f"{other.prompt} -> {[fact.text for _, fact in talk.given]}"
        count_under("unrelated prompts that get nothing", other.kind, case, not talk.given)
    tallies = [
        Tally(name, Share.of(right for _, right in rows), [case for case, ok in rows if not ok])
        for name, rows in sorted(outcomes.items())
    ]
    return Report(tallies, chars)


def _work(talk: Conversation, task: Task) -> None:
    random, path, line = Random(task.prompt), task.source.path, task.source.start
    talk.start(as_typed(task, talk.package))
    near = _files_near(talk.package, path)
    others = random.sample(near, min(_STEPS["other file"], len(near)))
    before = random.randrange(4)
    for other in others[:before]:
        talk.read("other file", other, random)
    talk.read("first read", path, random, line)
    for other in others[before:]:
        talk.read("other file", other, random)
    for _ in range(_STEPS["read again"]):
        talk.read("own file", path, random, line)
    for _ in range(_STEPS["edit"]):
        talk.edit(path, line)
    frame = f'  File "{path}", line {line}\n    {talk.package.lines(path)[line - 1].strip()}'
    talk.fail(f"Traceback (most recent call last):\n{frame}\nAssertionError: expected 2, got 3")
    for _ in range(_STEPS["failure"] - 1):
        talk.fail(_log(task.part, random))


def _files_near(package: Package, path: str) -> list[str]:
    """Those that it imports, that import it, or that share its folder."""

    def imports(one: str, other: str) -> bool:
        module = other.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        return f"from {module} import" in _text(package.checkout / one)

    return [
        other
        for other in sorted({fact.path for fact in package.facts.values()} - {path})
        if Path(other).parent == Path(path).parent or imports(path, other) or imports(other, path)
    ]


def _bears(package: Package, task: Task, fact: Cited) -> bool:
    if fact.text == task.fact:
        return True
    return fact.path == task.source.path and any(
        node.lineno <= min(task.source.start, fact.start)
        and max(task.source.end, fact.end) <= (node.end_lineno or 0)
        for node in ast.walk(ast.parse(_text(package.checkout / fact.path)))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    )


def as_typed(case: Task | Unrelated, package: Package) -> str:
    """A report has the case's line at any place among paragraphs and a log that do not matter."""
    random = Random(case.prompt)
    if case.kind == "log":
        return f"{case.prompt}\n\n{_log(case.part, random)}"
    if case.kind != "report":
        return case.prompt
    names = {"package": package.release.name, "version": package.release.version}
    pieces = [text.format(**names) for text in _pasted(case.part)["paragraphs"]]
    pieces += [_log(case.part, random), case.prompt]
    random.shuffle(pieces)
    return "\n\n".join(["Please look into this report.", *pieces])


def _log(part: Part, random: Random) -> str:
    lines = random.choice(_pasted(part)["logs"])
    return "\n".join(lines.format(n=n) for n in range(10, random.randrange(12, 28)))


@cache
def _pasted(part: Part) -> Any:
    return tomllib.loads(_text(CASES / "pasted.toml"))[part]


@cache
def _text(file: Path) -> str:
    return file.read_text("utf-8")


@contextmanager
def served(
    tasks: Sequence[Task], sources: Sources, say: Callable[[str], object]
) -> Iterator[dict[str, Package]]:
    """Checkouts, and a gateway that the hooks find. Every task's fact is in its package's wiki."""
    with ExitStack() as stack:
        settings = stack.enter_context(with_servers(stack.enter_context(scratch_settings())))
        database = stack.enter_context(service.open_database(settings, 4))
        settings.cache.mkdir(parents=True, exist_ok=True)
        vectors = sqlite3.connect(settings.cache / "eval-search.sqlite", check_same_thread=False)
        context = Context(database, stack.enter_context(service.open_redis(settings)), settings)
        context.embedder = CachedEmbedder(settings, stack.enter_context(closing(vectors)))
        packages = {}
        for release in dict.fromkeys(task.source.release for task in tasks):
            say(f"Filling the wiki of {release.name} {release.version}.")
            commit_release(checkout := settings.home / release.name, release, sources)
            own = [
                Cited(task.fact, task.source.path, task.source.start, task.source.end)
                for task in tasks
                if task.source.release == release
            ]
            cited = {new_fact_id(): fact for fact in own + _others(checkout, release.name)}
            packages[release.name] = Package(release, checkout, cited)
            _store(context, packages[release.name])
        stack.enter_context(_gateway(context))
        yield packages


def _others(checkout: Path, folder: str) -> list[Cited]:
    """Up to half are prose, which is the likelier to be mistaken for an answer."""
    prose = [
        fact
        for file in sorted((checkout / folder).rglob("*.py"))
        for fact in _prose(file.relative_to(checkout).as_posix(), _text(file))
        if len(fact.text) in _PROSE_CHARS
    ]
    defined = Oracle(checkout, folder, ".py").claims()
    plain = [Cited(one.claim, one.path, one.start, one.end) for one in defined]
    for some in (prose, plain):
        Random(0).shuffle(some)
    ordered = prose[: OTHER_FACTS // 2] + plain + prose[OTHER_FACTS // 2 :]
    return list({fact.text: fact for fact in ordered}.values())[:OTHER_FACTS]


def _prose(path: str, text: str) -> Iterator[Cited]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and (doc := ast.get_docstring(node)):
            summary = one_line(doc.partition("\n\n")[0])
            yield Cited(
                f"`{node.name}`: {summary}", path, node.lineno, node.body[0].end_lineno or 0
            )
    for found in _COMMENT.finditer(text):
        start = text.count("\n", 0, found.start()) + 1
        comment = one_line(found[0].replace("#", " "))
        yield Cited(comment, path, start, start + found[0].count("\n"))


def _store(context: Context, package: Package) -> None:
    with context.database.connect() as db:
        changes, request = ChangeSet(db, wikis.ensure(db, package.release.name)), new_request_id()
        for fact_id, (text, path, start, end) in package.facts.items():
            fact = facts.Fact(fact_id, checked_at=now(), support=1)
            fact.add_version(text, "imported", request)
            quote = "\n".join(package.lines(path)[start - 1 : end])
            seen: dict[str, Any] = {"ref": f"{path}:{start}-{end}", "text": quote, "checked": True}
            fact.cite(facts.Reference(kind="file", observed_at=now(), version=1, support=1, **seen))
            changes.add(fact)
        writer = Writer.take_over(db, package.release.name)
        assert writer
        writer.commit(partial(changes.save, request))
        while embed_batch(writer, context.embedder):
            pass
        db.execute("ANALYZE")


@contextmanager
def _gateway(context: Context) -> Iterator[None]:
    """In this process, so that it can take its vectors from the cache."""
    home = context.settings.home
    server = uvicorn.Server(uvicorn.Config(create_app(context), log_config=None, ws="none"))
    bound = socket.create_server(("127.0.0.1", 0))
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("WIKIFACT_", "CLAUDE_"))}
    own = {
        "HOME": str(home),
        "URL": f"http://127.0.0.1:{bound.getsockname()[1]}",
        "TOKEN": owner_token.ensure(home),
        "HOOK_VERIFY_MINUTES": "0",
        # A busy machine must not look like a wiki that hangs.
        "HOOK_WAIT_SECONDS": "60",
    }
    # asyncio turns Nagle's algorithm off only on sockets that name their protocol.
    listener = socket.socket(proto=socket.IPPROTO_TCP, fileno=bound.detach())
    serving = threading.Thread(target=server.run, args=([listener],))
    serving.start()
    try:
        eventually("the gateway", lambda: server.started, 60)
        with patch.dict(
            os.environ, kept | {f"WIKIFACT_{k}": v for k, v in own.items()}, clear=True
        ):
            yield
    finally:
        server.should_exit = True
        serving.join()
