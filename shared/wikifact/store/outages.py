"""Calls each way in which PostgreSQL can fail a caller by its name."""

import errno
import os
from contextlib import suppress
from pathlib import Path

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from wikifact import disk
from wikifact.errors import DiskFull, Unavailable

# psycopg files nearly all of them under OperationalError, as it does a lost connection.
OUTAGES = (psycopg.OperationalError, errors.IdleInTransactionSessionTimeout)


class NotAnswering(Unavailable):
    pass


class Locked(Unavailable):
    pass


def private_folder(url: str) -> Path | None:
    """Where the data is, if this URL leads to the socket of a home's own server."""
    host = Path(str(conninfo_to_dict(url).get("host", "")))
    folder = host.resolve().parent / "postgres"
    with suppress(PermissionError):
        if host.is_absolute() and (folder / "PG_VERSION").exists():
            return folder
    return None


def named(error: psycopg.Error, folder: Path | None = None) -> Unavailable:
    # A refusal to connect has no code, only words.
    words = "" if error.sqlstate else str(error)
    # A server that has crashed for want of space can no longer say so.
    if folder and (full := disk.shortage(folder)):
        return full
    if isinstance(error, errors.DiskFull) or os.strerror(errno.ENOSPC) in words:
        return DiskFull(f"disk full: PostgreSQL has no space left to write. {disk.REMEDY}")
    if isinstance(error, errors.OutOfMemory) or any(
        sign in words for sign in ("out of memory", os.strerror(errno.ENOMEM))
    ):
        return Unavailable("PostgreSQL is out of memory. Free some on its machine, and try again")
    if isinstance(error, errors.QueryCanceled):
        return Unavailable(
            "PostgreSQL cancelled a statement, for its statement timeout or on an administrator's"
            " order. Try again, or raise statement_timeout"
        )
    if isinstance(error, errors.LockNotAvailable):
        return Locked(
            "PostgreSQL's tables are locked by other work, such as a restore or `wikifact compact`."
            " Try again when that ends"
        )
    if isinstance(error, errors.InsufficientResources | errors.ProgramLimitExceeded):
        return Unavailable(f"PostgreSQL met a limit: {error.diag.message_primary}")
    if isinstance(error, errors.SerializationFailure | errors.DeadlockDetected):
        return Unavailable("PostgreSQL rolled the call back, as it clashed with another. Try again")
    return NotAnswering("PostgreSQL is not answering; try again shortly, or see `wikifact status`")
