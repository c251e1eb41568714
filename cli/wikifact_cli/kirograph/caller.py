"""A caller of KiroGraph's tools over stdio. Its paths are read here, inside the project."""

import os
from pathlib import Path

from anyio.to_thread import run_sync

from wikifact.client import Client
from wikifact.domain.documents import Document
from wikifact.errors import InvalidInput
from wikifact.kirograph import paths, views
from wikifact.kirograph.client import KiroClient
from wikifact.pages.client import PageClient
from wikifact_cli.checkout import Checkout
from wikifact_cli.hooks.project import Project
from wikifact_cli.kirograph import importing
from wikifact_cli.kirograph.source import read_source


class RemoteService:
    def __init__(self, client: Client) -> None:
        self._kiro, self.pages = KiroClient(client), PageClient(client)

    async def init(self, wiki: str) -> views.Edited:
        return await run_sync(self._kiro.init, wiki)

    async def overview(self, wiki: str) -> views.Overview:
        return await run_sync(self._kiro.overview, wiki)

    async def ingest(self, wiki: str, document: Document) -> views.Ingested:
        return await run_sync(self._kiro.ingest, wiki, document)

    async def apply_diff(self, wiki: str, text: str) -> views.Applied:
        return await run_sync(self._kiro.apply_diff, wiki, text)

    async def synthesize(self, wiki: str) -> views.Synthesized:
        return await run_sync(self._kiro.synthesize, wiki)


class StdioCaller:
    def __init__(self, client: Client, wiki: str | None, project: Path | None) -> None:
        self.service, self._client, self._given = RemoteService(client), client, wiki
        self._start = (project or Path.cwd()).resolve()
        self._own = Project.at(self._start)
        checkout = None if project else self._own.checkout
        self._root = checkout.root.resolve() if checkout else self._start

    def wiki(self, project: str | None) -> str:
        folder = self._folder(project)
        # A repository inside the project has a wiki of its own.
        nested = project and Checkout.around(folder) != self._own.checkout
        return self._given or (Project.at(folder) if nested else self._own).wiki

    def file(self, project: str | None, source: str, name: str | None) -> Document | None:
        if not paths.could_be_path(source):
            return None
        folder = self._folder(project)
        try:
            path = self._inside(folder, source.strip(), "source")
        except InvalidInput:
            if paths.reads_as_path(source):
                raise
            return None
        if paths.reads_as_path(source) or os.path.isfile(path):  # noqa: PTH113
            return read_source(path, self._root, name)
        return None

    def reindex(self, project: str | None, folder: str | None) -> str:
        path = self._inside(self._folder(project), folder or importing.FOLDER, "the folder")
        if not folder and not os.path.exists(path):  # noqa: PTH110
            return f"There is no {importing.FOLDER} to import. The wiki's index is always current."
        if not os.path.isdir(path):  # noqa: PTH112
            raise InvalidInput("the folder does not exist, or is a file")
        return importing.report(importing.reindex(self._client, self.wiki(project), path))

    def _folder(self, project: str | None) -> Path:
        if not project:
            return self._start
        folder = self._inside(self._start, project, "projectPath")
        if not os.path.isdir(folder):  # noqa: PTH112
            raise InvalidInput("projectPath is not a folder")
        return folder

    def _inside(self, base: Path, given: str, what: str) -> Path:
        """With every link followed. Whether something outside exists is never told."""
        if Path.home().resolve().is_relative_to(self._root):
            # Some clients start their servers there.
            raise InvalidInput(
                f"{what} is not read, because the server runs in {self._root}, which is no project;"
                " start it with `wikifact mcp --tools kirograph --project DIR`"
            )
        try:
            path = (base / Path(given.removeprefix("file://")).expanduser()).resolve()
        except (OSError, RuntimeError):
            raise InvalidInput(f"{what} is not a usable path") from None
        if not path.is_relative_to(self._root):
            raise InvalidInput(f"{what} leads outside the project, {self._root}")
        return path
