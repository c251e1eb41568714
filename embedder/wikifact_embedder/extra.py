"""The extra `models`, which any model but the default ones needs, and how to install it."""

import json
import shlex
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from wikifact.errors import Unavailable
from wikifact_embedder.layout import SETTINGS, Kind


def is_installed() -> bool:
    return find_spec("sentence_transformers") is not None


def needed_by(kind: Kind, name: str) -> Unavailable:
    origin = distribution("wikifact").read_text("direct_url.json")
    return Unavailable(
        f"{SETTINGS[kind]} is {name}, which is not the default model and so needs the extra"
        f" wikifact[models]. Unset it, or run `{install_command(Path(sys.prefix), origin)}`"
    )


def install_command(environment: Path, origin: str | None) -> str:
    """For the tool that made this environment. `origin` is the package's direct_url.json."""
    library = "sentence-transformers"
    if (environment / "pipx_metadata.json").exists():
        return shlex.join(["pipx", "inject", environment.name, library])
    uv, python = ["install", "--torch-backend", "cpu", "--python"], str(environment / "bin/python")
    if origin and (environment / "uv-receipt.toml").exists():
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        return shlex.join(["uv", "tool", *uv, version, f"wikifact[models] @ {_source(origin)}"])
    # An environment that uv made has no pip.
    if find_spec("pip") is None:
        return shlex.join(["uv", "pip", *uv, python, library])
    return shlex.join([python, "-m", "pip", "install", library])


def _source(origin: str) -> str:
    found = json.loads(origin)
    if not (repository := found.get("vcs_info")):
        return str(found["url"])
    revision = repository.get("requested_revision")
    return f"{repository['vcs']}+{found['url']}" + (f"@{revision}" if revision else "")
