"""Quote untrusted text for a prompt, verbatim, between tags that it cannot close."""

import hashlib
from collections.abc import Sequence

# A label of ours, and the text that it names.
Block = tuple[str, str]


def quote(blocks: Sequence[Block]) -> str:
    """Escaping would garble code, so the tags carry a mark that occurs in none of the texts."""
    mark = _unused_mark("\n".join(text for _, text in blocks))
    quoted = (f"<{label} {mark}>\n{text}\n</{label} {mark}>" for label, text in blocks)
    return "\n".join((f"Mark: {mark}", *quoted))


def _unused_mark(text: str) -> str:
    digest = hashlib.sha256(text.encode(errors="replace"))
    while (mark := digest.hexdigest()[:6]) in text:
        digest.update(b".")
    return mark
