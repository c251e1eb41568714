"""Hands a process's freed memory back to the system."""

import ctypes


def return_free_memory() -> None:
    """glibc keeps what was freed until it is told. Other C libraries lack the call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
