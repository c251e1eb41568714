"""Finds a text in stored strings and log files, however it was cased, wrapped or composed."""

import hashlib
import json
import re
import secrets
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from wikifact.domain.masks import MASK

# A short text may happen to lie inside one of these, and is no leak there.
_OURS = rf"{re.escape(MASK)}|\b[frq]_[0-9a-hjkmnp-tv-z]{{12}}\b"
_SHA = re.compile(r"\b[0-9a-f]{40}\b")


class Eraser:
    def __init__(self, text: str) -> None:
        forms = [text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
        self._words = [form.split() for form in dict.fromkeys(forms)]
        plain = _any_of(self._words, r"[\s_-]+")
        self._in_text = re.compile(f"(?P<found>{plain})|{_OURS}", re.IGNORECASE)
        self._key = secrets.token_bytes(16)
        self._shas: set[str] = set()

    def also_sha(self, sha: str) -> None:
        """The sha of a page that held the text would confirm a guess at it."""
        self._shas.add(sha)

    def erased(self, text: str) -> str:
        if self._shas:
            text = _SHA.sub(lambda match: "0" * 40 if match[0] in self._shas else match[0], text)
        # The mask that verify knows, so a purged quote still matches the line that it came from.
        return self._replaced(text, MASK)

    def renamed(self, name: str) -> str:
        """Equal names stay equal, and different ones different."""
        tag = hashlib.blake2b(name.encode(), key=self._key, digest_size=4).hexdigest()
        return self._replaced(name, f"purged-{tag}")

    def _replaced(self, text: str, mark: str) -> str:
        return self._in_text.sub(lambda match: mark if match["found"] else match[0], text)

    def scrub_log(self, log: Path) -> int:
        """Overwrite it in place with as many asterisks, since a service has the file open."""
        escaped = [
            [json.dumps(word, ensure_ascii=only_ascii)[1:-1] for word in words]
            for words in self._words
            for only_ascii in (False, True)
        ]
        logged = re.compile(
            _any_of([*escaped, *self._words], r"(?:[\s_-]|\\[nrt])+"), re.IGNORECASE
        )
        with log.open("r+b") as file:
            text = file.read().decode(errors="surrogateescape")
            clean, count = logged.subn(lambda match: "*" * len(_bytes(match[0])), text)
            if count:
                file.seek(0)
                file.write(_bytes(clean))
        return count


def _any_of(spellings: Iterable[list[str]], space: str) -> str:
    return "|".join(dict.fromkeys(space.join(map(re.escape, words)) for words in spellings))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
