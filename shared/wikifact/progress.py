"""What this process is busy with while it starts. Its heartbeat carries that to the user."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

# By thread: what it is doing, and how far that is.
_steps: dict[int, tuple[str, str]] = {}


@contextmanager
def step(doing: str) -> Iterator[None]:
    """Steps do not nest, and `doing` holds no colon."""
    log.info("%s", doing[:1].upper() + doing[1:])
    _steps[threading.get_ident()] = (doing, "")
    try:
        yield
    finally:
        _steps.pop(threading.get_ident(), None)


def advance(how_far: str) -> None:
    if under_way := _steps.get(threading.get_ident()):
        _steps[threading.get_ident()] = (under_way[0], how_far)


def current() -> str:
    """The oldest step under way, as "doing" or "doing: how far"."""
    doing, how_far = next(iter(_steps.copy().values()), ("", ""))
    return f"{doing}: {how_far}" if how_far else doing


def size(count: int) -> str:
    return f"{count / 10**9:.1f} GB" if count >= 10**9 else f"{-(-count // 10**6)} MB"


def share(done: int, total: int) -> str:
    return f"{100 * done // max(total, 1)}% of {size(total)}"
