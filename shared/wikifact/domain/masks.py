"""What stands in a secret's place, and what the wiki cannot know because of it.

The hooks import this, so it keeps to the standard library.

No digest of a secret is kept, since a weak password could be guessed from one. So a claim with a
mask confirms no fact, cleanup merges no such facts, and a `key` that comes again with one is
refused.
"""

from dataclasses import dataclass

MASK = "[secret]"
CANNOT_COMPARE = "the wiki cannot compare masked values"


@dataclass(frozen=True)
class Masked:
    """Where a request held a secret. Nothing is kept of its value, not even a digest."""

    field: str
    # What the text calls it, such as DB_PASSWORD, or else what kind of secret it is.
    key: str


def hides_a_value(text: str) -> bool:
    """Such a text may differ from any other, even from one that reads the same."""
    return MASK in text
