"""A small agent and its tools: one JSON action a step, until it finishes or runs out of steps."""

import os
import posixpath
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from wikifact import render
from wikifact.client import Client
from wikifact.domain import inputs
from wikifact.domain.inputs import Import, Submission
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput, NotFound, Unavailable
from wikifact.safety.secrets import mask
from wikifact.text.decoding import decode
from wikifact_evals.benefit.tasks import SeedFact
from wikifact_evals.scratch import new_wiki
from wikifact_worker.judges.questions import JudgeUnavailable
from wikifact_worker.judges.remote.caller import ANY_CASE, Caller, Reason, Structured
from wikifact_worker.judges.remote.forms import Block, quote
from wikifact_worker.judges.remote.transport import NoAnswer

FILE_BYTES = 256 * 1024
REPOSITORY_BYTES = 100 * 1024**2
RESULT_CHARS = 6_000
LINE_CHARS = 500

WAIT_SECONDS = 300

# How long one step may wait out rate limits and outages before the run stops.
PATIENCE_SECONDS = 90


class ListFiles(Structured):
    do: Annotated[Literal["list"], ANY_CASE]
    folder: str


class Grep(Structured):
    do: Annotated[Literal["grep"], ANY_CASE]
    text: str


class Read(Structured):
    do: Annotated[Literal["read"], ANY_CASE]
    path: str
    from_line: int


class Write(Structured):
    do: Annotated[Literal["write"], ANY_CASE]
    path: str
    content: str


class Edit(Structured):
    do: Annotated[Literal["edit"], ANY_CASE]
    path: str
    old: str
    new: str


class Finish(Structured):
    do: Annotated[Literal["finish"], ANY_CASE]
    answer: str


class Search(Structured):
    do: Annotated[Literal["search"], ANY_CASE]
    query: str


class Submit(Structured):
    do: Annotated[Literal["submit"], ANY_CASE]
    claim: str
    ref: str
    quote: str
    corrects: str


PlainAction = ListFiles | Grep | Read | Write | Edit | Finish
Action = PlainAction | Search | Submit


class PlainStep(Structured):
    note: Reason
    action: PlainAction


class WikiStep(Structured):
    note: Reason
    action: Action


def read_repository(root: Path) -> dict[str, str]:
    """The text files by path. Links are left out: they may lead anywhere."""
    if not root.is_dir():
        raise InvalidInput(f"{root} is not a folder. Pass a repository's root as --repo.")
    root = root.resolve()
    files, size = {}, 0
    for path in _paths(root):
        if path.is_file() and path.resolve() == path and path.stat().st_size <= FILE_BYTES:
            with suppress(InvalidInput, PermissionError):
                text = decode(path.read_bytes()).replace("\r\n", "\n")
                files[path.relative_to(root).as_posix()] = text
                size += len(text)
        if size > REPOSITORY_BYTES:
            raise InvalidInput(f"{root} holds over 100 MB of text. Pass a part of it as --repo.")
    if not files:
        raise InvalidInput(f"{root} holds no text files. In a git checkout, add them first.")
    return files


def _paths(root: Path) -> Iterator[Path]:
    # Untracked and hidden files are where secrets are kept, and a model is about to read these.
    if (root / ".git").exists():
        listed = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True)
        if listed.returncode:
            raise InvalidInput(f"git cannot list {root}: {os.fsdecode(listed.stderr).strip()}")
        yield from (root / os.fsdecode(name) for name in listed.stdout.split(b"\0") if name)
        return
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


class Workspace:
    """Each method returns what the agent is shown, or raises InvalidInput."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.files = dict(sorted(files.items()))

    def list(self, folder: str) -> str:
        prefix = f"{_inside(folder)}/".removeprefix("./")
        paths = (path for path in self.files if path.startswith(prefix))
        return _bounded(paths, "list a subfolder") or "No files there."

    def grep(self, text: str) -> str:
        wanted = text.casefold()
        hits = (
            f"{path}:{number}: {line.strip()}"
            for path, content in self.files.items()
            for number, line in enumerate(content.splitlines(), 1)
            if wanted in line.casefold()
        )
        return _bounded(hits, "search for something rarer") or "No line holds that text."

    def read(self, path: str, from_line: int) -> str:
        lines = (f"{n}: {line}" for n, line in enumerate(self._text(path).splitlines(), 1))
        rest = islice(lines, min(max(from_line - 1, 0), FILE_BYTES), None)
        return _bounded(rest, "read on from a later line") or "No lines there."

    def write(self, path: str, content: str) -> str:
        self.files[_inside(path)] = content
        return "Written."

    def edit(self, path: str, old: str, new: str) -> str:
        text = self._text(path)
        if (times := text.count(old)) != 1:
            raise InvalidInput(f"The old text must occur once in {path}, but occurs {times} times.")
        return self.write(path, text.replace(old, new))

    def _text(self, path: str) -> str:
        if (text := self.files.get(_inside(path))) is None:
            raise InvalidInput(f"There is no file {path}.")
        return text


def _inside(path: str) -> str:
    normal = posixpath.normpath(path)
    if normal.split("/")[0] in ("", ".."):
        raise InvalidInput(f"{path} is outside the repository. Use a path from its root, or '.'.")
    return normal


def _bounded(lines: Iterator[str], advice: str) -> str:
    shown, size = [], 0
    for line in lines:
        if size > RESULT_CHARS:
            shown.append(f"(There is more; {advice}.)")
            break
        shown.append(line if len(line) <= LINE_CHARS else f"{line[:LINE_CHARS]}…")
        size += len(shown[-1]) + 1
    return "\n".join(shown)


class TrialWiki:
    """Each trial has a wiki of its own, so that one task's correction cannot help the next."""

    def __init__(self, client: Client, facts: Sequence[SeedFact]) -> None:
        self._client = client
        self._name = new_wiki()
        batch = build(Import, {"facts": [{"text": f.text, "evidence": f.evidence} for f in facts]})
        seeded = client.import_facts(self._name, batch, wait=WAIT_SECONDS)
        if seeded.status != "done":
            raise Unavailable(f"The wiki could not be seeded: {render.request(seeded)}")
        self._ids = dict(zip((fact.key for fact in facts), seeded.fact_ids, strict=True))
        self._challenged: set[str | None] = set()

    def search(self, query: str) -> str:
        return render.search_result(
            self._client.search(self._name, build(inputs.Search, {"q": query}))
        )

    def submit(self, action: Submit) -> str:
        evidence = {"kind": "file", "ref": action.ref, "text": action.quote}
        submission = build(
            Submission, {"claim": action.claim, "evidence": evidence, "corrects": action.corrects}
        )
        request = self._client.submit(self._name, submission, wait=WAIT_SECONDS)
        if not request.finished:
            raise Unavailable(f"The wiki's judge gave no verdict: {render.request(request)}")
        if request.outcome != "confirmed":
            self._challenged.add(submission.corrects)
        return render.request(request)

    def was_challenged(self, key: str) -> bool:
        """A submission named the fact as wrong, or changed it without naming it."""
        return self._ids[key] in self._challenged or self.was_removed(key)

    def was_removed(self, key: str) -> bool:
        fact = self._client.fact(self._name, self._ids[key])
        return fact.status != "active" or fact.version > 1


Step = PlainStep | WikiStep


@dataclass(frozen=True)
class Ending:
    steps: int
    answer: str = ""
    # Why the agent did not finish.
    failure: str | None = None


@dataclass(frozen=True)
class Agent:
    caller: Caller
    max_steps: int
    sleep: Callable[[float], None] = time.sleep

    def work(self, task: str, workspace: Workspace, wiki: TrialWiki | None) -> Ending:
        history: list[Block] = [("task", task)]
        for number in range(1, self.max_steps + 1):
            try:
                step = self._next_step(history, self.max_steps - number + 1, wiki is not None)
            except NoAnswer as broken:
                return Ending(number, failure=str(broken))
            if isinstance(step.action, Finish):
                return Ending(number, step.action.answer)
            result = mask(_perform(step.action, workspace, wiki))
            history += [(f"step_{number}", step.model_dump_json()), (f"result_{number}", result)]
        return Ending(self.max_steps, failure="It ran out of steps.")

    def _next_step(self, history: list[Block], left: int, has_wiki: bool) -> Step:
        prompts = files(__package__) / "prompts"
        parts = ("agent", "wiki") if has_wiki else ("agent",)
        system = "\n".join((prompts / f"{part}.txt").read_text("utf-8") for part in parts)
        user = f"{quote(history)}\nSteps left, with this one: {left}."
        shape: type[Step] = WikiStep if has_wiki else PlainStep
        waited = 0.0
        while True:
            try:
                return self.caller.ask("agent", system, user, shape, lambda step: step)
            except JudgeUnavailable as outage:
                waited += outage.retry_seconds
                if waited > PATIENCE_SECONDS:
                    raise
                self.sleep(outage.retry_seconds)


def _perform(action: Action, workspace: Workspace, wiki: TrialWiki | None) -> str:
    try:
        match action:
            case ListFiles():
                return workspace.list(action.folder)
            case Grep():
                return workspace.grep(action.text)
            case Read():
                return workspace.read(action.path, action.from_line)
            case Write():
                return workspace.write(action.path, action.content)
            case Edit():
                return workspace.edit(action.path, action.old, action.new)
            case Search() if wiki:
                return wiki.search(action.query)
            case Submit() if wiki:
                return wiki.submit(action)
    except (InvalidInput, NotFound) as refusal:
        return f"Refused: {refusal}"
    raise AssertionError(f"The step's schema does not offer {action.do}.")
