"""Names of wikis, and the ids of what they hold."""

import re
import secrets
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, TypeAdapter

from wikifact.domain.validation import parse

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID_PATTERN = r"[frq]_[0-9a-z]{12}"


def new_id(prefix: str) -> str:
    return id_from(prefix, secrets.token_bytes(12))


def id_from(prefix: str, twelve: bytes) -> str:
    return prefix + "".join(_ALPHABET[byte & 31] for byte in twelve)


def new_fact_id() -> str:
    return new_id("f_")


def new_request_id() -> str:
    return new_id("r_")


def _wiki_name(value: str) -> str:
    name = unicodedata.normalize("NFC", value.strip().lower())
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("must be 1 to 64 letters, digits, '.', '_' or '-', such as my-repo")
    return name


def _id(value: str) -> str:
    bare = value.strip().strip("[]").lower()
    if not re.fullmatch(r"[\w-]{1,64}", bare):
        raise ValueError("is not an id; ids look like f_7k2m9q4x0abc")
    return bare


WikiName = Annotated[str, AfterValidator(_wiki_name)]
Id = Annotated[str, AfterValidator(_id)]
_WIKI_NAME: TypeAdapter[str] = TypeAdapter(WikiName)
_ID: TypeAdapter[str] = TypeAdapter(Id)


def wiki_name(given: str) -> str:
    return parse(_WIKI_NAME, given, "wiki")


def parse_id(given: str) -> str:
    return parse(_ID, given, "id")
