"""Turns pydantic's errors into one sentence that never repeats the input, which may be secret."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError

from wikifact.errors import InvalidInput

T = TypeVar("T")
_SHOWN = 3


def parse(adapter: TypeAdapter[T], value: object, name: str) -> T:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise InvalidInput(f"{name} {explain(error.errors())}") from None


M = TypeVar("M", bound=BaseModel)


def build(model: type[M], values: object) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInput(explain(error.errors(), [model])) from None


def explain(errors: Sequence[Mapping[str, Any]], types: Sequence[object] = ()) -> str:
    """An unknown name is compared with the fields that `types` have in the same place."""
    unknown_first = sorted(errors, key=lambda error: error["type"] != "extra_forbidden")
    problems = [_problem(error, types) for error in unknown_first[:_SHOWN]]
    if len(errors) > _SHOWN:
        problems.append(f"and {len(errors) - _SHOWN} more")
    return "; ".join(problems)


def explain_settings(error: ValidationError) -> str:
    named = [
        {**problem, "loc": [f"WIKIFACT_{name}".upper() for name in problem["loc"][:1]]}
        for problem in error.errors()
    ]
    return f"bad setting: {explain(named)}"


def _fields_at(types: Sequence[object], path: Sequence[str]) -> Iterator[str]:
    for one in types:
        if get_args(one):
            yield from _fields_at(get_args(one), path)
        elif isinstance(one, type) and issubclass(one, BaseModel):
            fields = {field.alias or name: field for name, field in one.model_fields.items()}
            if not path:
                yield from fields
            elif path[0] in fields:
                yield from _fields_at([fields[path[0]].annotation], path[1:])


def _problem(error: Mapping[str, Any], types: Sequence[object]) -> str:
    place = ".".join(repr(str(part))[1:-1][:60] for part in error["loc"])
    context = error.get("ctx", {})
    match error["type"]:
        case "extra_forbidden":
            *path, name = (part for part in error["loc"] if isinstance(part, str))
            close = get_close_matches(name[:60], list(_fields_at(types, path)), n=1)
            return f"unknown argument {place}" + (f" (did you mean {close[0]}?)" if close else "")
        case "missing":
            return f"{place or 'the body'} is required"
        case "value_error":
            return f"{place} {context['error']}".strip()
        case "string_too_long":
            return f"{place} is over the limit of {context['max_length']:,} characters"
        case "too_long":
            return f"{place} is over the limit of {context['max_length']:,} items"
        case "datetime_parsing" | "datetime_from_date_parsing":
            example = "such as 2026-03-01 or 2026-03-01T14:30:00Z"
            return f"{place} is not a date or time in ISO form, {example}"
        case "json_invalid":
            return f"the body is not valid JSON: {context['error']}"
        case "model_type" | "model_attributes_type":
            return f"{place or 'the body'} must be a JSON object with named fields"
        case _:
            return f"{place}: {error['msg']}"
