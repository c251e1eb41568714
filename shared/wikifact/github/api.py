"""Calls GitHub's REST API about one repository, within its rate limits."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any, Self

import httpx2

from wikifact.domain.fields import one_line
from wikifact.errors import Conflict, TooBusy, Unavailable
from wikifact.github.settings import GitHubSettings, on_loopback
from wikifact.safety.secrets import mask

_TIMEOUT_SECONDS = 30
_ANSWERS_KEPT = 500
_MESSAGE_CHARS = 400
# What GitHub asks for when it names no time.
_PAUSE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 3_600
_ADVICE = {
    301: "the repository has moved; bind the wiki to its new name",
    307: "the repository has moved; bind the wiki to its new name",
    401: "the token is wrong or has expired",
    403: "the token needs write access to contents and pull requests",
    404: "check the name, and that the token reaches this repository",
}

# By address, the last answer with its ETag. GitHub does not count a 304 against the limit.
_answers: dict[str, tuple[str, Any]] = {}
_answers_lock = threading.Lock()
# By API, when a rate limit ends. Calling on through one can get the token banned.
_limited_until: dict[str, float] = {}


class Refused(Conflict):
    """GitHub answered, and did nothing."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class Api:
    def __init__(self, repository: str, before_call: Callable[[], object] = lambda: None) -> None:
        settings = GitHubSettings()
        self.repository, self._before_call = repository, before_call
        self._url, self._token = settings.github_api_url, settings.token()
        self._http = httpx2.Client(
            headers={
                "Authorization": f"Bearer {self._token}",
                "Accept": "application/vnd.github+json",
                "X-GitHub-Api-Version": "2022-11-28",
                "User-Agent": "wikifact",
            },
            timeout=_TIMEOUT_SECONDS,
            trust_env=not on_loopback(self._url),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, *, immutable: bool = False) -> Any:
        """A conditional request, or none at all for what is named by its sha and was seen."""
        address = self._address(path)
        known = _answers.get(address)
        if not (known and immutable):
            response = self._call("GET", path, None, known[0] if known else "")
            if not (known and response.status_code == 304):
                known = response.headers.get("etag", ""), self._body(response)
        with _answers_lock:
            _answers.pop(address, None)
            _answers[address] = known
            if len(_answers) > _ANSWERS_KEPT:
                del _answers[next(iter(_answers))]
        return known[1]

    def send(self, method: str, path: str, body: object = None) -> Any:
        return self._body(self._call(method, path, body))

    def _address(self, path: str) -> str:
        return f"{self._url}/repos/{self.repository}{path}"

    def _call(self, method: str, path: str, body: object, etag: str = "") -> httpx2.Response:
        self._respect_limit()
        self._before_call()
        headers = {"If-None-Match": etag} if etag else {}
        try:
            response = self._http.request(method, self._address(path), json=body, headers=headers)
        except httpx2.HTTPError as error:
            cause = self._clean(f"{type(error).__name__}: {error}")
            raise Unavailable(f"GitHub is not answering ({cause}); try again shortly") from None
        code = response.status_code
        if response.is_success or (code == 304 and etag):
            return response
        said = self._clean(_complaint(response))
        if pause := _pause(response, said):
            _limited_until[self._url] = time.monotonic() + pause
            self._respect_limit()
        problem = f"GitHub answered {code} about {self.repository}: {said}"
        if response.is_server_error:
            raise Unavailable(f"{problem}; try again shortly")
        raise Refused(f"{problem}; {_ADVICE[code]}" if code in _ADVICE else problem, code)

    def _respect_limit(self) -> None:
        if (left := math.ceil(_limited_until.get(self._url, 0) - time.monotonic())) > 0:
            raise TooBusy(f"GitHub's rate limit is reached; retry in {left} s", left)

    def _body(self, response: httpx2.Response) -> Any:
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise Unavailable(f"{self._url} answered, but not as GitHub does") from None

    def _clean(self, text: str) -> str:
        return one_line(mask(text.replace(self._token, "[secret]")))[:_MESSAGE_CHARS]


def _complaint(response: httpx2.Response) -> str:
    """`errors` holds strings, or objects with a message or with a field and a code."""
    try:
        body = response.json()
        details = [
            e if isinstance(e, str) else e.get("message") or f"{e.get('field')} {e.get('code')}"
            for e in body.get("errors") or ()
        ]
        return "; ".join([body["message"], *details])
    except (ValueError, LookupError, TypeError, AttributeError):
        return response.reason_phrase


def _pause(response: httpx2.Response, said: str) -> float | None:
    """How long to wait, if this is a rate limit. A 403 may as well be a missing permission."""
    if response.status_code not in (403, 429):
        return None
    retry, reset = (response.headers.get(n, "") for n in ("retry-after", "x-ratelimit-reset"))
    if retry.isdecimal():
        seconds = float(retry)
    elif response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        seconds = float(reset) - time.time()
    elif response.status_code == 429 or "rate limit" in said.lower():
        seconds = _PAUSE_SECONDS
    else:
        return None
    return min(max(seconds, 1), _LONGEST_PAUSE_SECONDS)
