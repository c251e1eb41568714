"""Where GitHub is, and the operator's token for it. No caller can choose either."""

import math
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any, Self
from urllib.parse import urlsplit

import httpx2
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from wikifact.domain.fields import one_line
from wikifact.errors import Conflict, TooBusy, Unavailable
from wikifact.safety.secrets import mask

_VARIABLES = ("WIKIFACT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
_GH_SECONDS = 15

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


class GitHubSettings(BaseSettings):
    """The token is not among them, so that only a bound wiki has it read."""

    model_config = SettingsConfigDict(
        env_prefix="WIKIFACT_", env_ignore_empty=True, hide_input_in_errors=True
    )

    github_api_url: str = Field(
        "https://api.github.com", description="For an Enterprise Server, https://HOST/api/v3."
    )
    github_poll_seconds: float = Field(
        60, ge=1, description="How often the worker looks for merged changes."
    )

    @field_validator("github_api_url")
    @classmethod
    def _fit_for_a_token(cls, url: str) -> str:
        parts = urlsplit(url := url.strip().rstrip("/"))
        encrypted = parts.scheme == "https" or (parts.scheme == "http" and on_loopback(url))
        if not (encrypted and parts.hostname) or "@" in parts.netloc or parts.query:
            raise ValueError("must be an https address, with no user name or query")
        return url

    def token(self) -> str:
        given = (os.environ.get(name, "").strip() for name in _VARIABLES)
        token = next(filter(None, given), None) or self._token_of_gh()
        if not token:
            raise Conflict(
                "there is no GitHub token: start WikiFact with WIKIFACT_GITHUB_TOKEN, GH_TOKEN or"
                " GITHUB_TOKEN set, or run `gh auth login` as its user"
            )
        # An HTTP library quotes a header that it refuses.
        if not re.fullmatch(r"[!-~]+", token):
            raise Conflict("the GitHub token holds a space, or a character that no token has")
        return token

    def _token_of_gh(self) -> str | None:
        host = (urlsplit(self.github_api_url).hostname or "").removeprefix("api.")
        try:
            return subprocess.run(
                ["gh", "auth", "token", "--hostname", host],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_GH_SECONDS,
                check=True,
            ).stdout.strip()
        except (OSError, subprocess.SubprocessError):
            return None


def on_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "::1", "localhost")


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
