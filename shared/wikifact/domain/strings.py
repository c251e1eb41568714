"""Rewrites the strings of a JSON value."""

from collections.abc import Callable, Collection
from typing import Any


def rewritten(value: Any, change: Callable[[str], str], spared: Collection[str] = ()) -> Any:
    """Keys are left alone, and so is a string that stands directly under a `spared` one."""
    match value:
        case str():
            return change(value)
        case list():
            return [rewritten(item, change, spared) for item in value]
        case dict():
            return {
                name: item
                if name in spared and isinstance(item, str)
                else rewritten(item, change, spared)
                for name, item in value.items()
            }
    return value
