"""The REST routes for archives, purging and the checkup.

An archive passes through an unnamed temporary file, so no transaction waits on a slow caller.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from wikifact import doctor
from wikifact.domain.archives import Imported, Purge, Purged
from wikifact.domain.health import Checkup
from wikifact.errors import InvalidInput, Unavailable
from wikifact.usecases import archives
from wikifact_gateway.backend import Direct
from wikifact_gateway.routes import SignedIn, Wait
from wikifact_gateway.waiting import settled

router = APIRouter(prefix="/api/v1")

_MEDIA_TYPE = "application/jsonl"
_CHUNK_BYTES = 1024**2
_ARCHIVE = {"content": {_MEDIA_TYPE: {"schema": {"type": "string", "format": "binary"}}}}


@router.get("/wikis/{wiki}/archive", response_class=StreamingResponse, responses={200: _ARCHIVE})
def export_archive(context: SignedIn, wiki: str) -> StreamingResponse:
    """The whole wiki with its history, as it stood at one moment."""
    with _room_on_disk(), ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile())
        archives.export(context, wiki, file)
        file.flush()
        on_failure.pop_all()
    size = {"Content-Length": str(file.tell())}
    return StreamingResponse(_chunks(file), media_type=_MEDIA_TYPE, headers=size)


@router.post("/wikis/{wiki}/archive", openapi_extra={"requestBody": {"required": True, **_ARCHIVE}})
async def import_archive(
    context: SignedIn, wiki: str, request: Request, wait: Wait = 0
) -> Imported:
    """Load an archive, whole or not at all, into a wiki that holds nothing."""
    context.allow(wiki, "admin")
    with _room_on_disk(), TemporaryFile() as file:
        try:
            async for chunk in request.stream():
                await run_sync(file.write, chunk)
        except ClientDisconnect:
            raise InvalidInput("the upload was cut off") from None
        file.seek(0)
        imported = await run_sync(archives.import_archive, context, wiki, file)
    imported.request = await settled(Direct(context), wiki, imported.request, wait)
    return imported


@router.post("/wikis/{wiki}/purge")
async def purge(context: SignedIn, wiki: str, asked: Purge, wait: Wait = 0) -> Purged:
    """Erase a text from the whole wiki. It is gone on return; `wait` is for the new vectors."""
    purged = await run_sync(archives.purge, context, wiki, asked)
    if purged.request:
        purged.request = await settled(Direct(context), wiki, purged.request, wait)
    return purged


@router.get("/checkup")
def checkup(context: SignedIn) -> Checkup:
    """What `wikifact doctor` checks in the database."""
    context.caller.check(None, "admin")
    with context.database.connect() as db:
        return Checkup(checks=doctor.of_store(db, context.embedder.model()))


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


@contextmanager
def _room_on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"the gateway cannot hold the archive in its temporary folder ({error.strerror});"
            " free some space there, or start it with another TMPDIR"
        ) from error
