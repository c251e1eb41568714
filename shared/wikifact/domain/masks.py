"""What stands in a secret's place, and what the wiki cannot know because of it."""

from pydantic import BaseModel

MASK = "[secret]"
CANNOT_COMPARE = "the wiki cannot compare masked values"


class Masked(BaseModel, frozen=True):
    """Where a request held a secret. Nothing is kept of its value, not even a digest."""

    field: str
    # What the text calls it, such as DB_PASSWORD, or else what kind of secret it is.
    key: str


def hides_a_value(text: str) -> bool:
    """Such a text may differ from any other, even from one that reads the same."""
    return MASK in text
