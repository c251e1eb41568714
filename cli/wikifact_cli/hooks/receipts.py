"""Tells `wikifact mcp` which calls the hook has looked at already.

The hook looks from the agent's folder, which may be another worktree or repository than the
server's. A mark in the call itself would not do, since an agent could send that.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from wikifact_cli.hooks import state

# The user may take a while to approve the call.
_VALID_SECONDS = 3600


def leave(arguments: dict[str, Any]) -> None:
    state.append(_path(arguments), "")


def take(arguments: dict[str, Any]) -> bool:
    path = _path(arguments)
    with suppress(OSError):
        if state.written_within(path, _VALID_SECONDS):
            path.unlink()
            return True
    return False


def _path(arguments: dict[str, Any]) -> Path:
    given = {k: v for k, v in arguments.items() if v is not None and k != "conversation"}
    return state.path_for("looked", json.dumps(given, sort_keys=True))
