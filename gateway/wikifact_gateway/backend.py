"""What the tools call over HTTP: the use cases, under the names that `Client` gives them."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeVar, cast

import anyio
from anyio.to_thread import run_sync
from fastapi import Request

from wikifact.context import Context
from wikifact.domain.ids import wiki_name
from wikifact.domain.kirograph import Applied, Edited, Synthesized
from wikifact.errors import InvalidInput
from wikifact.kirograph.sources import reads_as_path
from wikifact.usecases import (
    facts,
    kirograph,
    overview,
    pages,
    questions,
    requests,
    search,
    sources,
)
from wikifact_gateway.waiting import committed

E = TypeVar("E", bound=Edited)

# MCP clients commonly give up on a call after a minute.
_JUDGING_SECONDS = 45
_POLL_SECONDS = 0.25
_NO_PATHS = "the gateway reads no paths"


def context_of(request: Request) -> Context:
    return cast(Context, request.scope["context"])


class Direct:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.search = partial(search.search_facts, context)
        self.count_served = partial(overview.count_served, context)
        self.fact = partial(facts.get_fact, context)
        self.submit = partial(facts.submit, context)
        self.ingest = partial(sources.ingest, context)
        self.questions = partial(questions.list_questions, context)
        self.answer = partial(questions.answer, context)
        self.request = partial(requests.get_request, context)
        self.finished = context.finished

    @cached_property
    def pages(self) -> "_Pages":
        return _Pages(self.context)

    @cached_property
    def kirograph(self) -> "_KiroGraph":
        return _KiroGraph(self)


class _Pages:
    def __init__(self, context: Context) -> None:
        self.search = partial(search.search_pages, context)
        self.listing = partial(pages.listing, context)
        self.read = partial(pages.read, context)
        self.backlinks = partial(pages.backlinks, context)
        self.guide = partial(pages.guide, context)
        self.lint = partial(pages.lint, context)
        self.check_prose = partial(pages.check_prose, context)
        self.propose = partial(pages.propose, context)


class _KiroGraph:
    """A call that edits waits for the commit, and holds no thread meanwhile."""

    def __init__(self, backend: Direct) -> None:
        self._backend, self._context = backend, backend.context
        self.overview = partial(kirograph.overview, self._context)
        self.ingest = partial(kirograph.ingest, self._context)

    async def init(self, wiki: str) -> Edited:
        return await self._committed(kirograph.init, wiki)

    async def apply_diff(self, wiki: str, text: str) -> Applied:
        return await self._committed(kirograph.apply_diff, wiki, text)

    async def synthesize(self, wiki: str) -> Synthesized:
        self._context.allow(wiki, "write")
        queue = partial(kirograph.queue, self._context, wiki)
        with anyio.move_on_after(_JUDGING_SECONDS):
            while not all(source.judged for source in await run_sync(queue)):
                await anyio.sleep(_POLL_SECONDS)
        done = await self._committed(kirograph.synthesize, wiki)
        await run_sync(kirograph.dequeue, self._context, wiki, done)
        return done

    async def _committed(self, call: Callable[..., E], wiki: str, *arguments: object) -> E:
        done = await run_sync(call, self._context, wiki, *arguments)
        if done.edit:
            done.edit = await committed(self._backend, wiki, done.edit)
        return done


class HttpCaller:
    """A caller of KiroGraph's tools. The URL names the wiki, and no path is ever read."""

    def __init__(self, request: Request) -> None:
        if not (wiki := request.query_params.get("wiki")):
            raise InvalidInput("the URL must name the wiki: /mcp/kirograph?wiki=NAME")
        self._wiki = wiki_name(wiki)
        self.backend = Direct(context_of(request))

    def wiki(self, project: str | None) -> str:
        if project:
            raise InvalidInput(
                f"projectPath is refused over HTTP: {_NO_PATHS}. Leave it out, or serve these tools"
                f" from the project with `wikifact mcp --tools kirograph --wiki {self._wiki}`"
            )
        return self._wiki

    def file(self, project: str | None, source: str, name: str | None) -> None:
        if reads_as_path(source):
            raise InvalidInput(
                f"source looks like a path, and {_NO_PATHS}. Send the file's text, or run"
                f" `wikifact kirograph ingest FILE --wiki {self._wiki}`"
            )

    def reindex(self, project: str | None, folder: str | None) -> str:
        raise InvalidInput(
            f"reindex is refused over HTTP: {_NO_PATHS}, and its own index is always current. To"
            f" import a folder, run `wikifact kirograph reindex DIR --wiki {self._wiki}`"
        )
