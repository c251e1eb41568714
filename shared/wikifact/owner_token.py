"""The owner's token. It is a file of the home and no row, so no revoke or restore touches it."""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from wikifact.own_gateway import read_token, token_file

PREFIX = "wikifact_"


def new_secret() -> str:
    return PREFIX + secrets.token_hex(32)


def token(home: Path) -> str | None:
    """None too if another user made the file, as they can in a folder that is shared."""
    try:
        is_own = token_file(home).stat().st_uid == os.geteuid()
    except OSError:
        return None
    return read_token(home) if is_own else None


def ensure(home: Path) -> str:
    # Unlike a rename, a link fails if another process has just made the token.
    if not os.path.lexists(token_file(home)):
        with suppress(FileExistsError):
            _write(home, os.link)
    found = token(home) or rotate(home)
    token_file(home).chmod(0o600)
    return found


def rotate(home: Path) -> str:
    return _write(home, os.replace)


def _write(home: Path, publish: Callable[[str, Path], None]) -> str:
    secret = new_secret()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=".token-", dir=home)
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(f"{secret}\n")
            file.flush()
            os.fsync(descriptor)
        publish(draft, token_file(home))
    finally:
        Path(draft).unlink(missing_ok=True)
    return secret
