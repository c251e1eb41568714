"""Settings that the services and the CLI share, read from WIKIFACT_* variables."""

from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import Field, IPvAnyAddress, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wikifact import own_gateway


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WIKIFACT_", env_ignore_empty=True)

    home: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("wikifact"),
        description="Holds the data, logs, owner's token and private PostgreSQL and Redis.",
    )
    cache: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("wikifact"),
        description="Holds downloads and converted models, which can be made again.",
    )
    url: str | None = Field(
        None, description="The gateway that clients call. Default: the one running from the home."
    )
    token: str | None = Field(
        None,
        description="The token that clients send. Default: the owner's, to the home's own gateway.",
        repr=False,
    )
    port: int = Field(7777, ge=1, le=65535, description="The gateway's port.")
    host: IPvAnyAddress = Field(
        IPv4Address("127.0.0.1"),
        description="The address that the gateway listens on.",
    )
    allowed_hosts: Annotated[frozenset[str], NoDecode] = Field(
        frozenset(),
        description="Comma-separated names by which callers reach the gateway.",
    )
    in_container: bool = Field(
        False,
        description="Set by the image: the console listens on `WIKIFACT_HOST`, at a fixed port.",
    )
    console: bool = Field(True, description="Whether `wikifact up` serves the console.")
    console_idle_seconds: float = Field(
        900, ge=1, description="How long the console runs on with no browser connected."
    )
    console_port: int = Field(
        8501, ge=1, le=65535, description="The console's port. It moves if that one is taken."
    )
    console_url: str | None = Field(
        None, description="Where `/console/` leads. Default: the address that the console reports."
    )
    calls_per_minute: int = Field(
        6_000,
        ge=1,
        description="How many calls one token may make, over all gateways, while Redis is up.",
    )
    queue_limit: int = Field(
        5_000,
        ge=1,
        description="How many requests may wait in a wiki. Background work is counted apart.",
    )
    database_url: str | None = Field(
        None, description="A PostgreSQL with pgvector 0.8+. Default: a private one.", repr=False
    )
    redis_url: str | None = Field(None, description="A Redis. Default: a private one.", repr=False)
    embedding_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        description="A sentence-transformers model or folder. A change re-embeds the facts.",
    )
    rerank_model: str = Field(
        "cross-encoder/ms-marco-MiniLM-L6-v2", description="The cross-encoder for `deep` search."
    )
    cleanup: bool = Field(True, description="Look for duplicates and contradictions when idle.")
    cleanup_facts_per_hour: int = Field(
        240, ge=1, description="How many facts each worker's idle cleanup may examine in an hour."
    )
    default_branches: Annotated[frozenset[str], NoDecode] = Field(
        frozenset({"main", "master", "trunk"}),
        description="Comma-separated. A claim from any other branch waits until it is merged.",
    )
    lock_seconds: float = Field(
        15, ge=1, description="How long a dead worker's lock on a wiki outlives it."
    )
    hang_seconds: float = Field(
        20, ge=2, description="How long a service may be silent and idle before it is restarted."
    )
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = Field(
        "INFO", description="The services' log level."
    )

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("allowed_hosts", "default_branches", mode="before")
    @classmethod
    def _comma_separated(cls, value: object) -> object:
        return set(value.replace(",", " ").split()) if isinstance(value, str) else value

    @property
    def own_url(self) -> str:
        """Where this machine reaches a gateway that runs with these settings."""
        if self.host.version == 6:
            return f"http://[{'::1' if self.host.is_unspecified else self.host}]:{self.port}"
        return f"http://{'127.0.0.1' if self.host.is_unspecified else self.host}:{self.port}"

    @property
    def gateway_url_file(self) -> Path:
        """Written by a running stack, so that clients find a gateway started with `--port`."""
        return self.home / "gateway-url"

    def gateway(self) -> own_gateway.Gateway:
        """Where a call goes now, and with which token."""
        return own_gateway.choose(self.home, self.gateway_url(), self.token, named=bool(self.url))

    def gateway_url(self) -> str:
        if self.url:
            return self.url.rstrip("/")
        try:
            return self.gateway_url_file.read_text().strip()
        except FileNotFoundError:
            return self.own_url


def as_variables(settings: Settings) -> dict[str, str]:
    # The default folders depend on other variables, so they are always spelt out.
    names = settings.model_fields_set | {"home", "cache", "port"}
    return {f"WIKIFACT_{name.upper()}": _as_text(getattr(settings, name)) for name in names}


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case SecretStr():
            return value.get_secret_value()
        case set() | frozenset():
            return ",".join(sorted(value))
        case _:
            return str(value)
