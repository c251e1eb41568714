"""How many threads a batch may use, and how it gives way to searches."""

import os
import sys

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
_NICENESS = 5


def give_way() -> None:
    """Lower this thread's priority, and that of the threads that it starts."""
    # Elsewhere the whole process has one priority.
    if sys.platform == "linux":
        os.nice(_NICENESS)
