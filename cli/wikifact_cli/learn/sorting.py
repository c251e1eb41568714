"""Where a correction belongs: in the wiki, in the project's notes for agents, or nowhere."""

import re

from wikifact.drafts.models import Target
from wikifact_cli.learn import phrases
from wikifact_cli.learn.wording import clauses, needs_a_subject, wording
from wikifact_cli.transcripts.cues import grammar_of, plain
from wikifact_cli.transcripts.grammar import pattern

_FEWEST_WORDS = 3
# With a pointer for its subject, a statement this short says nothing by itself.
_FEWEST_WORDS_AFTER_POINTER = 5
_NAME_OR_VALUE = re.compile(r"\d|`|\w[_./]\w|\s[A-Z]")


def sort(message: str) -> tuple[Target, str]:
    """The target and the wording. Noise keeps the user's words."""
    text = wording(message)
    # With its secret masked, the message has nothing left to teach.
    target = "noise" if "[secret]" in message else _target(message, text)
    return target, message if target == "noise" else text


def _target(message: str, text: str) -> Target:
    words = len(text.split())
    if words <= 1:
        return "noise"
    parts, grammar = clauses(text), grammar_of(plain(text))
    orders = [part for part in parts if pattern(phrases.ORDER).match(part)]
    if any(map(pattern(phrases.PASSING).search, orders)):
        return "noise"
    if orders or pattern(phrases.DUTY).search(plain(message)):
        return "note"
    if pattern(grammar.task).match(parts[0]):
        return "note" if _lasts(plain(text)) else "noise"
    if pattern(phrases.SUPPOSING).search(parts[0]):
        return "noise"
    vague = needs_a_subject(text) and words < _FEWEST_WORDS_AFTER_POINTER
    fragment = words < _FEWEST_WORDS or not pattern(grammar.predicate).search(plain(text))
    return "noise" if (vague or fragment) and not _NAME_OR_VALUE.search(text) else "wiki"


def _lasts(instruction: str) -> bool:
    passing = pattern(phrases.PASSING).search(instruction)
    return not passing and bool(pattern(phrases.GENERAL).search(instruction))
