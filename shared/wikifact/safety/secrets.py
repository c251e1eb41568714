"""Masks secrets in callers' text before it is stored, logged or shown to a model.

A secret is known by its shape or by what it is called, never by randomness alone: commit hashes,
digests and UUIDs are random too, and facts need them.
"""

from wikifact.safety.secret_names import named_secrets
from wikifact.safety.secret_shapes import shaped_secrets
from wikifact.safety.secret_values import MASK


def mask(text: str) -> str:
    """Replace each secret with `[secret]`. Every line stays where it was."""
    # A mask can put a word boundary before a second secret, so look again until none is left.
    while (masked := _mask_once(text)) != text:
        text = masked
    return text


def _mask_once(text: str) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted([*shaped_secrets(text), *named_secrets(text)]):
        if start >= done:
            pieces += (text[done:start], MASK)
        done = max(done, end)
    return "".join([*pieces, text[done:]])
