"""Compares two wordings by their terms. It knows no grammar, so it holds in any language."""

import re

from wikifact.text.terms import content_words, terms

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_CODE_NAME = re.compile(r"`([^`\n]+)`|(\w*[^\W\d]\w*(?:[_/]\w+|\.[^\W\d]\w+)+|(?<!\S)\.\w+)")
# A paraphrase may spend this many words on each that it drops. Beyond that, a text has more to say.
_WORDS_FOR_ONE, _SPARE_WORDS = 2, 2


def numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(text))


def overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def absent_words(text: str, other: str) -> list[str]:
    """The words of `text` that carry something which `other` does not have."""
    held = set(terms(other))
    return [word for word in dict.fromkeys(text.split()) if content_words(word) - held]


def is_contained(text: str, other: str) -> bool:
    return not absent_words(text, other)


def says_more(text: str, other: str) -> bool:
    """Does `text` plainly hold a detail that would be lost if only `other` were kept?"""
    added, dropped = absent_words(text, other), absent_words(other, text)
    if len(added) > _WORDS_FOR_ONE * len(dropped) + _SPARE_WORDS:
        return True
    # A figure or a name may be respelt, as 120 s is 2 minutes. It may not come from nowhere.
    detailed = any(numbers(word) or _CODE_NAME.search(word) for word in added)
    return detailed and not dropped


def exchanges_names(one: str, other: str) -> bool:
    """Does each name some code that the other does not, as two errors or two options do?"""
    return all(
        any(_CODE_NAME.search(word) for word in absent_words(text, rest))
        for text, rest in ((one, other), (other, one))
    )


def exchanges_words(one: str, other: str, values: str) -> bool:
    """Apart from these values, does each have a word that the other lacks, as two subjects do?"""

    def own(text: str, rest: str) -> bool:
        return any(not numbers(word) for word in absent_words(text, f"{rest} {values}"))

    return own(one, other) and own(other, one)
