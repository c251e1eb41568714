"""Where GitHub is, and the operator's token for it. No caller can choose either."""

import os
import re
import subprocess
from urllib.parse import urlsplit

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from wikifact.errors import Conflict

_VARIABLES = ("WIKIFACT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
_GH_SECONDS = 15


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
