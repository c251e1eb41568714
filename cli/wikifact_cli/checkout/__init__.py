"""Reads the caller's own checkout or folder. Here is what all its readers refuse, and how.

Every hook imports this, `git`, `remotes`, `identity` and `branches`, so they use only the
standard library.
"""

MAX_BYTES = 16 * 1024**2
OUTSIDE = "the file is outside the folder"


class Skip(Exception):
    """The quote cannot be checked here. The message says why."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Skip(f"the file is larger than {MAX_BYTES // 1024**2} MiB")
