"""Turns a user's bytes into text."""

from typing import Literal

import webencodings

from wikifact.errors import InvalidInput


def decode(data: bytes, errors: Literal["strict", "replace"] = "strict") -> str:
    """UTF-8, unless a byte order mark says UTF-16. The caller puts a subject before the error.

    No encoding is guessed: on short files a guess garbles even valid UTF-8.
    """
    try:
        text: str = webencodings.decode(data, webencodings.UTF8, errors)[0]
    except UnicodeDecodeError as error:
        # The error counts from after the mark.
        place = len(data) - len(error.object) + error.start + 1
        raise InvalidInput(
            f"is binary or not UTF-8 (at byte {place:,}); save it as UTF-8 text"
        ) from None
    return text
