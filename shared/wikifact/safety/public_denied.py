"""A deny-list that holds only salted hashes, so that the list itself gives nothing away.

A phrase is hashed as its letters and digits alone: `Blue Heron`, `blue-heron` and `BlueHeron` are
one entry. It matches only from the start of a word to the end of one.
"""

import hashlib
import unicodedata
from collections.abc import Collection, Iterator

import regex

PHRASE_WORDS = 8
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\p{M}*|\p{N}+|\p{Lu}[\p{Lu}\p{M}]*(?!\p{Ll})"
    r"|\p{Lu}?[[\p{L}\p{M}]--[\p{Lu}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+",
    regex.V1,
)


def phrase_hash(salt: str, phrase: str) -> str:
    words = _WORD.findall(phrase)
    if not 1 <= len(words) <= PHRASE_WORDS:
        raise ValueError(f"must have 1 to {PHRASE_WORDS} words")
    return hashlib.sha256(salt.encode() + b"".join(map(_folded, words))).hexdigest()


def denied_spans(text: str, salt: str, denied: Collection[str]) -> Iterator[tuple[int, int]]:
    words = [(_folded(found[0]), *found.span()) for found in _WORD.finditer(text)]
    salted = hashlib.sha256(salt.encode())
    for first, (_, start, _) in enumerate(words):
        digest = salted.copy()
        for letters, _, end in words[first : first + PHRASE_WORDS]:
            digest.update(letters)
            if digest.hexdigest() in denied:
                yield start, end
                break


def _folded(word: str) -> bytes:
    if word.isascii():
        return word.lower().encode()
    return unicodedata.normalize("NFKC", word).casefold().encode()
