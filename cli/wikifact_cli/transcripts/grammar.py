"""What the scanner must know of a language. Patterns see lower case, and `_` for any quotation."""

import re
from dataclasses import dataclass
from functools import cache, cached_property


class Cues:
    """Patterns by the name that a candidate reports, tried in one pass."""

    def __init__(self, **sources: str) -> None:
        self._sources = sources
        self._names = [name.replace("_", " ") for name in sources]

    @cached_property
    def _any(self) -> re.Pattern[str]:
        return pattern("|".join(f"({source})" for source in self._sources.values()))

    def at_start(self, text: str) -> str | None:
        return self._name(self._any.match(text))

    def within(self, text: str) -> str | None:
        return self._name(self._any.search(text))

    def _name(self, found: re.Match[str] | None) -> str | None:
        return self._names[found.lastindex - 1] if found and found.lastindex else None


@dataclass(frozen=True)
class Grammar:
    # Words that open a clause and say nothing: "ok", "please".
    filler: str
    # A clause that sounds negative and is not: "no problem".
    idiom: str
    # How a clause opens when it asks for work, and how a question does.
    task: str
    question: str
    # Marks of a statement that teaches nothing: thanks, a bug report, the user's own plans.
    chatter: str
    # How a clause opens when it is about the speaker, or praises: its words are no cues.
    aside: str
    # A verb that makes a clause a statement.
    predicate: str
    # Cues that count anywhere in any sentence,
    anywhere: Cues
    # at the start of a sentence,
    opening: Cues
    # at the start of a clause that no task comes before,
    commanding: Cues
    # or in a statement that is neither a task nor a question.
    stating: Cues


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Whole words. Compiled on first use, so that a hook pays only for the language it meets.

    A line break and the white space around it is dropped; every other space is literal.
    """
    joined = "".join(line.strip() for line in source.splitlines())
    return re.compile(rf"(?<![\w'-])(?:{joined})(?![\w'-])")
