"""Slugs, the keys by which pages are found, and shas."""

import hashlib
import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator

# Characters in a slug.
SLUG_CHARS = 200
# Levels in a slug.
SLUG_DEPTH = 8
# What a file system allows, less ".md" and the "_pending-" of a draft.
_SEGMENT_BYTES = 240
_FORBIDDEN = frozenset('\\:*?"<>|#^[]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_EXTENSION = re.compile(r"(?i)\.md$")
_PARTIAL = "0" * 12


def checked_slug(value: str) -> str:
    """A slug is also a file's path, on any system, and the target of a [[link]]."""
    slug = _EXTENSION.sub("", unicodedata.normalize("NFC", value.strip()))
    segments = slug.split("/")
    if len(slug) > SLUG_CHARS or len(segments) > SLUG_DEPTH:
        raise ValueError(f"is over the limit of {SLUG_CHARS} characters or {SLUG_DEPTH} levels")
    if not slug.isprintable() or _FORBIDDEN & set(slug):
        raise ValueError('must hold no control character and none of \\ : * ? " < > | # ^ [ ]')
    for segment in segments:
        if not segment or segment != segment.strip(". ") or _EXTENSION.search(segment):
            raise ValueError(
                "must be names joined by /, such as arch/auth; no name may be empty, start or end"
                " with a dot or a space, or end in .md"
            )
        if _DEVICE.fullmatch(segment) or len(segment.encode()) > _SEGMENT_BYTES:
            raise ValueError("has a part that is too long for a file, or that Windows reserves")
    return slug


Slug = Annotated[str, AfterValidator(checked_slug)]


def key(name: str) -> str:
    """`Retry Policy` and `retry-policy.md` name the same page."""
    words = unicodedata.normalize("NFC", name).casefold().split()
    return "-".join(words).removesuffix(".md").strip("/")[: 2 * SLUG_CHARS]


def is_note(slug: str) -> bool:
    """A working note is never indexed or published."""
    return slug.startswith("_") or "/_" in slug


def pending_slug(target: str) -> str:
    return f"_pending-{target}"


def blob_sha(source: str) -> str:
    data = source.encode()
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def partial_sha(sha: str) -> str:
    """Given for a page that was shown in part. It tells versions apart, but overwrites nothing."""
    return sha if is_partial(sha) else (_PARTIAL + sha)[: len(sha)]


def is_partial(sha: str) -> bool:
    return sha.startswith(_PARTIAL)
