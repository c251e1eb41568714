"""Masks the secrets in every string of what a caller sent."""

from typing import TypeVar

from pydantic import BaseModel

from wikifact.domain.strings import rewritten
from wikifact.domain.validation import build
from wikifact.safety.secrets import mask

M = TypeVar("M", bound=BaseModel)


def masked(model: M) -> M:
    """The very same object if it holds no secret."""
    plain = model.model_dump()
    hidden = rewritten(plain, mask)
    return model if hidden == plain else build(type(model), hidden)
