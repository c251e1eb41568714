"""KiroGraph's use cases as the tools and routes call them: waiting, but holding no thread."""

from typing import TypeVar

import anyio
from anyio.to_thread import run_sync

from wikifact.context import UseCases
from wikifact.domain.documents import Document
from wikifact.domain.kirograph import Applied, Edited, Ingested, Overview, Synthesized
from wikifact.usecases.kirograph import KiroWiki
from wikifact_gateway.waiting import committed

# MCP clients commonly give up on a call after a minute.
JUDGING_SECONDS = 45
_POLL_SECONDS = 0.25
E = TypeVar("E", bound=Edited)


class Service:
    def __init__(self, app: UseCases) -> None:
        self._kiro = KiroWiki(app)
        self.pages = self._kiro.pages

    async def init(self, wiki: str) -> Edited:
        return await self._committed(wiki, await run_sync(self._kiro.init, wiki))

    async def overview(self, wiki: str) -> Overview:
        return await run_sync(self._kiro.overview, wiki)

    async def ingest(self, wiki: str, document: Document) -> Ingested:
        return await run_sync(self._kiro.ingest, wiki, document)

    async def apply_diff(self, wiki: str, text: str) -> Applied:
        return await self._committed(wiki, await run_sync(self._kiro.apply_diff, wiki, text))

    async def synthesize(self, wiki: str) -> Synthesized:
        self._kiro.core.allow(wiki, "write")
        with anyio.move_on_after(JUDGING_SECONDS):
            while not all(source.judged for source in await run_sync(self._kiro.queue, wiki)):
                await anyio.sleep(_POLL_SECONDS)
        done = await self._committed(wiki, await run_sync(self._kiro.synthesize, wiki))
        await run_sync(self._kiro.dequeue, wiki, done)
        return done

    async def _committed(self, wiki: str, done: E) -> E:
        if done.edit:
            done.edit = await committed(self.pages, wiki, done.edit)
        return done
