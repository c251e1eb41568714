"""A client's calls to the upkeep routes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import httpx2

from wikifact import errors
from wikifact.client import wiki_path
from wikifact.settings import Settings
from wikifact.upkeep.models import Checkup, Imported, Purge, Purged

_ERRORS = {error.status: error for error in errors.WikiFactError.__subclasses__()}


def export(settings: Settings, wiki: str, file: IO[bytes]) -> None:
    with _call(settings, "GET", "/wikis" + wiki_path(wiki, "archive")) as response:
        for chunk in response.iter_bytes():
            file.write(chunk)


def import_archive(settings: Settings, wiki: str, chunks: Iterable[bytes]) -> Imported:
    path = "/wikis" + wiki_path(wiki, "archive")
    with _call(settings, "POST", path, chunks, "application/jsonl") as response:
        return Imported.model_validate_json(response.read())


def purge(settings: Settings, wiki: str, asked: Purge) -> Purged:
    body = asked.model_dump_json().encode()
    with _call(settings, "POST", "/wikis" + wiki_path(wiki, "purge"), body) as response:
        return Purged.model_validate_json(response.read())


def checkup(settings: Settings) -> Checkup:
    with _call(settings, "GET", "/checkup") as response:
        return Checkup.model_validate_json(response.read())


@contextmanager
def _call(
    settings: Settings,
    method: str,
    path: str,
    body: bytes | Iterable[bytes] | None = None,
    media_type: str = "application/json",
) -> Iterator[httpx2.Response]:
    """Streams both ways, and has no time limit, since these calls go through a whole wiki."""
    url = settings.gateway_url()
    headers = {"Authorization": f"Bearer {settings.token}"} if settings.token else {}
    try:
        with httpx2.stream(
            method,
            f"{url}/api/v1{path}",
            content=body,
            headers=headers | {"Content-Type": media_type},
            timeout=httpx2.Timeout(None, connect=3),
            trust_env=False,
        ) as response:
            if not response.is_success:
                response.read()
                raise _refusal(url, response)
            yield response
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
        raise errors.Unavailable(
            f"no WikiFact answers at {url} ({error}); start it with `wikifact up --detach`,"
            " or set WIKIFACT_URL"
        ) from error
    except httpx2.TransportError as error:
        raise errors.Unavailable(f"the call to {url} broke off ({error})") from error


def _refusal(url: str, response: httpx2.Response) -> errors.WikiFactError:
    try:
        detail = response.json()["detail"]
    except (ValueError, KeyError, TypeError):
        detail = f"{url} answered {response.status_code}, but not as WikiFact does"
    return _ERRORS.get(response.status_code, errors.WikiFactError)(detail)
