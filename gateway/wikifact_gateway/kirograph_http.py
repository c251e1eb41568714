"""A caller of KiroGraph's tools over HTTP. The URL names the wiki, and no path is ever read."""

from fastapi import Request

from wikifact.domain.ids import wiki_name
from wikifact.errors import InvalidInput
from wikifact.kirograph.sources import reads_as_path
from wikifact_gateway.auth import use_cases_of
from wikifact_gateway.kirograph_service import Service

_NO_PATHS = "the gateway reads no paths"


class HttpCaller:
    def __init__(self, request: Request) -> None:
        if not (wiki := request.query_params.get("wiki")):
            raise InvalidInput("the URL must name the wiki: /mcp/kirograph?wiki=NAME")
        self._wiki = wiki_name(wiki)
        self.service = Service(use_cases_of(request))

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
