"""Which judge answers, read from WIKIFACT_* variables."""

import re
from typing import Annotated, Literal, NamedTuple, get_args
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

Effort = Literal["none", "low", "medium", "high", "xhigh", "max"]
QuestionName = Literal[
    "claim_check",
    "scope_match",
    "support",
    "relation",
    "retraction",
    "dependents",
    "search_repair",
    "draft",
    "list_claims",
    "open_question",
]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars


class JudgeSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WIKIFACT_",
        env_ignore_empty=True,
        str_strip_whitespace=True,
        hide_input_in_errors=True,
    )

    judge: Literal["local", "model", "escalate"] = Field(
        "local",
        description="`local` needs no key, `model` asks a language model every question, and "
        "`escalate` asks it only when the local judge is unsure.",
    )
    judge_provider: Literal["anthropic", "openai"] = Field(
        "anthropic", description="`anthropic`, or `openai` for any OpenAI-compatible endpoint."
    )
    judge_model: str | None = Field(
        None, description="The model. Default: `claude-haiku-5-5`; required with `openai`."
    )
    judge_effort: Effort | None = Field(
        None,
        description="`low`, `medium`, `high`, `xhigh`, `max`, or `none`, which turns a served "
        "model's thinking off. Default: `low`; with `openai`, the server's own.",
    )
    judge_model_for: Annotated[dict[QuestionName, str], NoDecode] = Field(
        {},
        description="Models for single questions, as `support=claude-sonnet-5-6,draft=...`. "
        f"The questions are {', '.join(f'`{name}`' for name in get_args(QuestionName))}.",
    )
    judge_effort_for: Annotated[dict[QuestionName, Effort], NoDecode] = Field(
        {}, description="Efforts for single questions, as `support=medium,relation=high`."
    )
    judge_url: str | None = Field(
        None,
        description="The API's base URL. Default: Anthropic's; required with `openai`, as in "
        "`http://127.0.0.1:11434/v1`.",
    )
    judge_api_key: SecretStr | None = Field(
        None, description="The API key. `ANTHROPIC_API_KEY` and its kin are never read."
    )
    judge_prices: Annotated[dict[str, Price], NoDecode] = Field(
        {},
        description="Dollars for a million input/output tokens of unlisted models, as "
        "`my-model=0.2/0.8,other=0/0`. Without a key, they count as free.",
    )
    judge_timeout_seconds: float = Field(
        120,
        gt=0,
        le=3600,
        description="How long to wait for one answer. A timeout is charged as the longest answer.",
    )
    judge_calls_at_once: int | None = Field(
        None,
        ge=1,
        le=128,
        description="How many calls each worker may make ahead with `model`. Default: 16;  "
        "with `openai`, 1, which makes none.",
    )
    daily_cap_usd: Dollars = Field(
        2, description="Paid calls pause once this much is spent since midnight UTC."
    )

    @property
    def calls_at_once(self) -> int:
        if self.judge != "model":
            return 1
        # A served model often answers one call at a time, and the others would time out.
        return self.judge_calls_at_once or (16 if self.judge_provider == "anthropic" else 1)

    @field_validator("judge_model_for", "judge_effort_for", mode="before")
    @classmethod
    def _by_question(cls, value: object) -> object:
        return _pairs(value) if isinstance(value, str) else value

    @field_validator("judge_prices", mode="before")
    @classmethod
    def _by_model(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        prices = {model: price.split("/") for model, price in _pairs(value).items()}
        if any(len(price) != 2 for price in prices.values()):
            raise ValueError("write each price as MODEL=INPUT/OUTPUT, such as my-model=0.2/0.8")
        return prices

    @field_validator("judge_url")
    @classmethod
    def _plain_http(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must start with http:// or https:// and name a host")
        # The URL is shown in errors and in the status, so it may hold no secret.
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("takes no password or query; put the key in WIKIFACT_JUDGE_API_KEY")
        return url.rstrip("/")

    @field_validator("judge_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()
        if not re.fullmatch("[!-~]+", text):
            raise ValueError("must be printable ASCII without spaces; copy the key again")
        return SecretStr(text)


def _pairs(text: str) -> dict[str, str]:
    pairs = {}
    for item in filter(str.strip, text.split(",")):
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise ValueError(f"{item.strip()!r} is not NAME=VALUE; separate pairs with commas")
        pairs[name] = value
    return pairs
