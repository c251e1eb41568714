"""Masks the secrets in every string of what a caller sent, and says where they were."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel

from wikifact.domain.fields import rewritten
from wikifact.domain.masks import Masked
from wikifact.domain.validation import build
from wikifact.safety.secret_names import word_set
from wikifact.safety.secrets import mask, mask_together

M = TypeVar("M", bound=BaseModel)

_MOST_LISTED = 50
# People's own words. Other fields name things, and a password that is the same word leaves them be.
_WORDED = word_set(
    "claim text context query q quote now_reads learned_from source reason content ref"
)


def masked(model: M) -> M:
    """The very same object if it holds no secret."""
    return masked_and_listed(model)[0]


def masked_and_listed(model: M) -> tuple[M, list[Masked]]:
    plain = model.model_dump()
    fields = list(_strings(plain, "", worded=False))
    labels = {at for at, (_, _, worded) in enumerate(fields) if not worded}
    results = mask_together([text for _, text, _ in fields], labels)
    places = dict.fromkeys(
        (field, name)
        for (field, _, _), (_, names) in zip(fields, results, strict=True)
        for name in names
    )
    if not places:
        return model, []
    hidden = (text for text, _ in results)
    listed = [Masked(field=field, key=mask(name)) for field, name in list(places)[:_MOST_LISTED]]
    return build(type(model), rewritten(plain, lambda _: next(hidden))), listed


def _strings(value: Any, field: str, worded: bool) -> Iterator[tuple[str, str, bool]]:
    """In the order in which `rewritten` visits them."""
    if isinstance(value, str):
        yield field, value, worded
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _strings(item, f"{field}.{position}", worded)
    elif isinstance(value, dict):
        for name, item in value.items():
            is_path = name == "ref" and value.get("kind") not in ("command", "url", "user")
            inner = f"{field}.{name}" if field else name
            yield from _strings(item, inner, name in _WORDED and not is_path)
