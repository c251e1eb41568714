"""Asks several things at once, and does not wait for one that hangs."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def answered_within(seconds: float, calls: Mapping[str, Callable[[], T]]) -> dict[str, T]:
    """The results of the calls that returned in time."""
    futures: dict[str, Future[T]] = {name: Future() for name in calls}

    def call(name: str) -> None:
        try:
            futures[name].set_result(calls[name]())
        except Exception as error:
            futures[name].set_exception(error)

    for name in calls:
        # An executor's threads would keep the program from ending.
        threading.Thread(target=call, args=(name,), daemon=True).start()
    wait(futures.values(), seconds)
    return {name: future.result() for name, future in futures.items() if future.done()}
