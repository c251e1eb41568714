"""The services' logs: one JSON object a line, with secrets masked."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from wikifact.safety.secrets import mask

_context: ContextVar[dict[str, object] | None] = ContextVar("log_context", default=None)
_PACKAGES = ("", "_console", "_embedder", "_gateway", "_worker")


@contextmanager
def about(request_id: str) -> Iterator[None]:
    """Whatever is logged inside the block carries this id."""
    with carrying(request_id=request_id):
        yield


@contextmanager
def carrying(**fields: object) -> Iterator[None]:
    token = _context.set((_context.get() or {}) | fields)
    try:
        yield
    finally:
        _context.reset(token)


def note(**fields: object) -> None:
    """Add to what the enclosing block carries, also from a thread that it started.

    Fields are not masked, so they must never hold a caller's text.
    """
    if (context := _context.get()) is not None:
        context.update(fields)


class JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "service": self._service,
            "logger": record.name,
            "message": mask(record.getMessage()),
            **(_context.get() or {}),
        }
        if record.exc_info:
            line["exception"] = mask(self.formatException(record.exc_info))
        return json.dumps(line, ensure_ascii=False, default=str)


def start(service: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(service))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for suffix in _PACKAGES:
        logging.getLogger(f"wikifact{suffix}").setLevel(level)
