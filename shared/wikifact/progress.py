"""What this process is busy with while it starts. Its heartbeat carries that to the user."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

_steps: list[str] = []


@contextmanager
def step(doing: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that takes how far the step is. `doing` holds no colon."""
    log.info("%s", doing[:1].upper() + doing[1:])
    place = len(_steps)
    _steps.append(doing)

    def advance(how_far: str) -> None:
        _steps[place] = f"{doing}: {how_far}"

    try:
        yield advance
    finally:
        del _steps[place:]


def current() -> str:
    """The innermost step, as "doing" or "doing: how far"."""
    return "".join(_steps[-1:])


def size(count: int) -> str:
    return f"{count / 10**9:.1f} GB" if count >= 10**9 else f"{-(-count // 10**6)} MB"


def share(done: int, total: int) -> str:
    return f"{100 * done // max(total, 1)}% of {size(total)}"
