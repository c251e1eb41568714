"""Reads JSON Lines as people save them."""

import codecs
from collections.abc import Iterator
from itertools import count
from typing import IO, Any

from pydantic_core import from_json

from wikifact.errors import InvalidInput

# Twice the largest request, which an archive holds on one line.
LINE_BYTES = 128 * 1024**2


def json_lines(file: IO[bytes]) -> Iterator[tuple[int, dict[str, Any], int]]:
    """Each object, between its line number and its size in bytes."""
    for number in count(1):
        line = file.readline(LINE_BYTES + 1)
        if not line:
            return
        if len(line) > LINE_BYTES:
            raise InvalidInput(f"line {number:,} is over the limit of {LINE_BYTES // 1024**2} MiB")
        if text := line.removeprefix(codecs.BOM_UTF8).strip():
            yield number, _object(number, text, ended=line.endswith(b"\n")), len(line)


def _object(number: int, line: bytes, ended: bool) -> dict[str, Any]:
    try:
        value = from_json(line.decode(), allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        if not ended and ("EOF" in str(error) or "unexpected end" in str(error)):
            raise InvalidInput(f"the file is cut off in the middle of line {number:,}") from None
        if isinstance(error, UnicodeError) or b"\0" in line:
            raise InvalidInput(f"line {number:,} is not UTF-8 text; save it as UTF-8") from None
        cause = str(error).replace("line 1 ", "")
        raise InvalidInput(
            f"line {number:,} is not JSON ({cause}); the file needs one whole object a line"
        ) from None
    if not isinstance(value, dict):
        raise InvalidInput(f"line {number:,} is not a JSON object; the file needs one a line")
    return value
