"""The base of every structured reply, and the reading of one."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from wikifact.domain.text import one_line
from wikifact_worker.judges.remote.transport import Reply

# The API does not guarantee the case of an enum's value.
ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def printable(text: str, limit: int = 300) -> str:
    """A model's or a server's words, fit for a log, a terminal and PostgreSQL."""
    line = one_line("".join(char if char.isprintable() else " " for char in text))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


# A server that enforces the bound stops a small model from looping; a longer reason is just cut.
Reason = Annotated[str, Field(json_schema_extra={"maxLength": 240}), AfterValidator(printable)]


class Structured(BaseModel):
    """Every field is required, as strict endpoints demand, and no other field is accepted."""

    model_config = ConfigDict(extra="forbid", strict=True)

    @classmethod
    def schema_named(cls, name: str) -> dict[str, Any]:
        schema = cls.model_json_schema()
        for shape in (schema, *schema.get("$defs", {}).values()):
            for field in shape["properties"].values():
                field.pop("title", None)
        return schema | {"title": name}


S = TypeVar("S", bound=Structured)


class BadReply(Exception):
    """Says what is wrong, in words for both the model and the submitter."""


def parse(reply: Reply, shape: type[S]) -> S:
    if reply.bad_stop:
        raise BadReply(f"it stopped with {printable(reply.bad_stop, 40)}")
    try:
        return shape.model_validate_json(reply.text)
    except ValidationError as error:
        first = error.errors()[0]
        place = f"{printable(str(first['loc'][0]), 40)}: " if first["loc"] else ""
        raise BadReply(place + first["msg"]) from None
