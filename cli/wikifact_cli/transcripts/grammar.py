"""What the scanner must know of a language. Patterns see lower case, and `_` for any quotation."""

import re
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True, eq=False)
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
    # Cues, by the name that a candidate reports. They count anywhere in any sentence,
    anywhere: dict[str, str]
    # at the start of a sentence,
    opening: dict[str, str]
    # at the start of a clause that no task comes before,
    commanding: dict[str, str]
    # or in a statement that is neither a task nor a question.
    stating: dict[str, str]


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Whole words. Compiled on first use, so that a hook pays only for the language it meets.

    A line break and the white space around it is dropped; every other space is literal.
    """
    joined = "".join(line.strip() for line in source.splitlines())
    return re.compile(rf"(?<![\w'-])(?:{joined})(?![\w'-])")
