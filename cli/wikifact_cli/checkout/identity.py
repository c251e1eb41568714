"""Which repository a checkout is, and its wiki: as the gateway says, and as the home remembers.

Commands and a session's start ask the gateway again. Other hooks ask only after an hour, or when a
remote has changed. Without an answer, the remembered wiki stands.
"""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from wikifact import own_gateway
from wikifact.domain.repos import Marks, as_wiki_name, link, links, same_repo
from wikifact.errors import InvalidInput, Unavailable
from wikifact_cli.checkout.git import Checkout, Objects
from wikifact_cli.checkout.remotes import Config, Description, describe, digest

KEPT_CHECKOUTS = 1_000
_ROUTE = "/api/v1/checkouts"
_KEPT_SECONDS = 3600
# For an answer that the gateway did not record, since another repository may yet take the name.
_BRIEF_SECONDS = 60
_COMMAND_SECONDS = 30.0
_STAMP_SECONDS = 3.0


class UnknownWiki(Unavailable):
    """The gateway has not said which wiki it is, and a guess might be another project's."""


class Repository(NamedTuple):
    wiki: str
    # New evidence is stamped with this, which stays when the origin changes.
    repo: str
    names: list[str]
    recorded: bool = False
    similar: tuple[str, ...] = ()
    rename_to: str | None = None

    def is_named(self, name: str) -> bool:
        return any(same_repo(name, ours) for ours in self.names)

    def advice(self) -> list[str]:
        lines = [
            f"The wiki {other} may be this repository's, which now has {self.wiki}. If it is,"
            f" run `wikifact repository --same-as {other}`."
            for other in self.similar
        ]
        if self.rename_to:
            lines.append(
                f"The name {self.wiki} no longer fits this repository's origin. To change it, run"
                f" `wikifact rename {self.wiki} {self.rename_to}`."
            )
        return lines


class _Memory(NamedTuple):
    repository: Repository
    marks: Marks
    # Of all that the answer depends on, and that can be read without a process or a call.
    fingerprint: str = ""
    # The gateway that answered. None: the wiki is a guess.
    gateway: str | None = None
    chosen: bool = False
    until: float = 0
    # It had no commit, and its first one will change no setting.
    unborn: bool = False
    # Why a gateway that is there gave no answer.
    failure: str | None = None


@dataclass(frozen=True)
class Project:
    folder: Path
    checkout: Checkout | None
    # How long to wait for the gateway.
    seconds: float = _COMMAND_SECONDS
    # Whether to ask although an answer is remembered.
    fresh: bool = True

    @classmethod
    def at(cls, folder: Path, seconds: float = _COMMAND_SECONDS, fresh: bool = True) -> "Project":
        return cls(folder, Checkout.around(folder), seconds, fresh)

    @property
    def wiki(self) -> str:
        """A guess only if no gateway takes the caller's calls."""
        if named := os.environ.get("WIKIFACT_WIKI"):
            return as_wiki_name(named)
        if not self.confirmed and (failure := self._lookup.memory.failure):
            raise UnknownWiki(failure)
        return self.repository.wiki

    @property
    def confirmed(self) -> bool:
        """Whether its owner or the gateway has named the wiki."""
        if os.environ.get("WIKIFACT_WIKI"):
            return True
        return self._lookup.memory.chosen or self._lookup.memory.gateway is not None

    @property
    def repository(self) -> Repository:
        return self._lookup.memory.repository

    def new_advice(self) -> list[str]:
        """Each line is given once in a checkout."""
        if os.environ.get("WIKIFACT_WIKI") or not (lines := self.repository.advice()):
            return []
        told = self._lookup.file.with_suffix(f".{digest(*lines)}")
        try:
            told.touch(0o600, exist_ok=False)
        except OSError:
            return []
        return lines

    def join(self, wiki: str) -> Repository:
        """Tell the gateway that this is the repository which that wiki knows."""
        lookup = _Lookup(self)
        if lookup.chosen and lookup.chosen != wiki:
            raise InvalidInput(
                f"git's configuration chooses the wiki {lookup.chosen}; first run"
                " `git config --unset wikifact.wiki`"
            )
        return lookup.ask({"wiki": wiki, "join": True}).repository

    @cached_property
    def _lookup(self) -> "_Lookup":
        lookup = _Lookup(self)
        lookup.settle()
        return lookup


def repository_of(checkout: Checkout) -> Repository:
    """For its names. A stamp cannot wait long, nor fail."""
    return Project(checkout.root, checkout, _STAMP_SECONDS, fresh=False).repository


def repo_of(checkout: Checkout) -> str:
    return repository_of(checkout).repo


class _Lookup:
    memory: _Memory

    def __init__(self, project: Project) -> None:
        self._project = project
        self._config = config = Config(project.checkout) if project.checkout else None
        self._url = own_gateway.gateway_url() if os.environ.get("WIKIFACT_URL") else "own"
        chosen = config.get("wikifact.wiki") if config else ""
        self.chosen = as_wiki_name(chosen) if chosen else None
        self._failure: str | None = None
        folder = os.path.realpath(config.folder if config else project.folder)
        self.file = own_gateway.home() / "checkouts" / f"{_key(folder, config)}.json"
        self._before = _recall(self.file)
        settings = (config.listed, config.shallow) if config else ()
        self._fingerprint = digest(folder, self._url, os.environ.get("WIKIFACT_TOKEN"), *settings)

    def settle(self) -> None:
        before = self._before
        if before and not self._project.fresh and self._still_holds(before):
            self.memory = before
            return
        try:
            self.memory = self.ask({"wiki": self.chosen})
        except Unavailable:
            self.memory = self._without_gateway()

    def _still_holds(self, memory: _Memory) -> bool:
        lasts = 0 < memory.until - time.time() <= _KEPT_SECONDS
        same = lasts and memory.fingerprint == self._fingerprint
        return same and not (memory.unborn and self._roots)

    def _kept(self, found: Repository, marks: Marks, gateway: str | None, seconds: int) -> _Memory:
        memory = _Memory(
            self._with_earlier_names(found),
            marks,
            self._fingerprint,
            gateway,
            chosen=bool(self.chosen),
            until=time.time() + seconds,
            unborn=self._roots == [],
            failure=self._failure,
        )
        _remember(self.file, memory)
        return memory

    def ask(self, more: dict[str, Any]) -> _Memory:
        marks, proposed, plain, web = self._description
        query = marks._asdict() | more | ({"web": web} if web else {})
        query["shallow"] = bool(self._config and self._config.shallow)
        query["proposed"] = proposed
        query["used"] = [as_wiki_name(plain), proposed[0]]
        if self._related and not self._related.chosen:
            query["last"] = self._related.repository.wiki
        answer = self._call(query)
        if answer.get("commits"):
            answer = self._call(query | {"commits": self._held(answer["commits"])})
        found = _repository(answer)
        if found.recorded:
            marks = marks._replace(earlier=marks.origin)
        seconds = _KEPT_SECONDS if found.recorded else _BRIEF_SECONDS
        return self._kept(found, marks, self._url, seconds)

    def _call(self, query: dict[str, Any]) -> dict[str, Any]:
        gateway = own_gateway.from_environment()
        try:
            status, body = gateway.call(_ROUTE, self._project.seconds, json.dumps(query).encode())
        except TimeoutError as error:
            self._failure = f"{gateway.url} did not say in time which wiki is this folder's"
            raise Unavailable(self._failure) from error
        except OSError as error:
            raise Unavailable(f"no WikiFact answers at {gateway.url} ({error})") from error
        cause = f"{gateway.url} answered {status}, but not as WikiFact does"
        with suppress(ValueError, LookupError, TypeError):
            answer: dict[str, Any] = json.loads(body)
            if status == 200 and _repository(answer):
                return answer
            cause = answer["detail"]
        # A token that is refused here is refused everywhere, and with a better message.
        self._failure = None if status == 401 else cause
        raise Unavailable(cause)

    def _without_gateway(self) -> _Memory:
        """The last answer if it still applies, or else the rule among this home's checkouts."""
        marks, proposed, *_ = self._description
        related, gateway = self._related, None
        found = Repository(proposed[0], marks.names[0], [*marks.names])
        if related:
            found = related.repository._replace(names=found.names)
        if self.chosen:
            found = found._replace(wiki=self.chosen)
        elif related and not related.chosen:
            gateway = related.gateway
        else:
            others = [one for one in _recall_all(self.file) if not one.chosen]
            linked = zip(links(marks, [one.marks for one in others]), others, strict=True)
            kin = sorted((how, one.repository.wiki) for how, one in linked if how is not None)
            taken = {one.repository.wiki for one in others}
            free = next((name for name in proposed if name not in taken), proposed[-1])
            found = found._replace(wiki=kin[0][1] if kin else free)
        marks = marks._replace(earlier=marks.earlier or marks.origin)
        # One that hangs is left alone for a while. One that is down costs no wait.
        return self._kept(found, marks, gateway, _BRIEF_SECONDS if self._failure else 0)

    def _with_earlier_names(self, found: Repository) -> Repository:
        earlier = self._related.repository.names if self._related else []
        return found._replace(names=list(dict.fromkeys([found.repo, *found.names, *earlier])))

    @cached_property
    def _related(self) -> _Memory | None:
        """What is remembered, unless the checkout is now of another repository or gateway."""
        if (before := self._before) is None or before.gateway not in (None, self._url):
            return None
        seen = self._description.marks._replace(earlier=before.marks.origin)
        return None if link(seen, before.marks) is None else before

    @cached_property
    def _description(self) -> Description:
        found = describe(self._project.folder, self._config, self._roots or [])
        earlier = self._before.marks.earlier if self._before else None
        return found._replace(marks=found.marks._replace(earlier=earlier))

    @cached_property
    def _roots(self) -> list[str] | None:
        """A long history takes seconds to walk, so it is walked again only after a change."""
        before = self._before
        if before and not before.unborn and before.fingerprint == self._fingerprint:
            return [*before.marks.roots] or None
        return self._config.roots() if self._config else None

    def _held(self, commits: list[str]) -> list[str]:
        if self._project.checkout is None:
            return []
        with closing(Objects(self._project.checkout)) as objects:
            return [one for one in commits if re.fullmatch(r"\w+", one) and objects.commit(one)]


def _key(folder: str, config: Config | None) -> str:
    """It stays when a checkout is moved. A copy, or a new clone at the same path, has another."""
    if config:
        with suppress(OSError):
            # Git writes this file once.
            made = (config.git_dir / "description").stat()
            return digest(made.st_ino, made.st_mtime_ns)
    return digest(folder, bool(config))


def _repository(fields: dict[str, Any]) -> Repository:
    found = Repository(**{name: fields[name] for name in Repository._fields})
    return found._replace(wiki=as_wiki_name(str(found.wiki)), similar=tuple(found.similar))


def _recall(file: Path) -> _Memory | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(file.read_bytes())
        parts = {"repository": _repository(kept["repository"]), "marks": Marks(**kept["marks"])}
        return _Memory(**kept | parts)
    return None


def _recall_all(but: Path) -> Iterator[_Memory]:
    with suppress(OSError):
        yield from filter(None, (_recall(one) for one in but.parent.glob("*.json") if one != but))


def _remember(file: Path, memory: _Memory) -> None:
    """A home that cannot be written only costs a call each time."""
    parts = {"repository": memory.repository._asdict(), "marks": memory.marks._asdict()}
    with suppress(OSError):
        if not file.exists():
            own_gateway.home().mkdir(mode=0o700, parents=True, exist_ok=True)
            file.parent.mkdir(mode=0o700, exist_ok=True)
            if len(files := list(file.parent.iterdir())) >= KEPT_CHECKOUTS:
                for old in sorted(files, key=os.path.getmtime)[: -KEPT_CHECKOUTS // 2]:
                    old.unlink()
        written = file.with_suffix(f".{os.urandom(8).hex()}")
        written.write_text(json.dumps(memory._asdict() | parts))
        written.replace(file)
