"""The messages of a transcript that push back or state a rule.

The same word is a cue or not by where it stands: "never" opens a rule, but inside a task
("test that it never blocks") it only describes the work.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from wikifact_cli.transcripts.english import ENGLISH
from wikifact_cli.transcripts.grammar import Grammar, pattern
from wikifact_cli.transcripts.messages import human_messages, own_words
from wikifact_cli.transcripts.russian import RUSSIAN

QUOTATION = re.compile(r"""`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|(?<!\w)'[^'\n]*'(?!\w)""")
_SENTENCE_END = re.compile(r"(?<=[.!?;…])(?<!e\.g\.)(?<!i\.e\.)\s+|\n+")
_CLAUSE_END = re.compile(r"[,:]\s+|\s+(?:--?|–)\s+|\s*—\s*|\s+\(|\s(?=(?:but|so) )")
_CYRILLIC = re.compile("[а-я]")
_STATEMENT_WORDS = 3


@dataclass(frozen=True)
class Sentence:
    # Without fillers and idioms.
    clauses: list[str]
    # As it was written, less the idioms.
    text: str
    asks: bool


@lru_cache(maxsize=4096)
def cue(message: str) -> str | None:
    """The name of the first cue that the message shows."""
    text = plain(message)
    grammar = grammar_of(text)
    parsed = list(sentences(text, grammar))
    for sentence in parsed:
        if found := _sentence_cue(sentence, grammar):
            return found
    return "plain statement" if _only_states(parsed, text, grammar) else None


def plain(message: str) -> str:
    return QUOTATION.sub("_", message.lower().replace("’", "'").replace("ё", "е"))


def grammar_of(text: str) -> Grammar:
    return RUSSIAN if _CYRILLIC.search(text) else ENGLISH


def sentences(text: str, grammar: Grammar) -> Iterator[Sentence]:
    for written in _SENTENCE_END.split(text):
        body = pattern(grammar.idiom).sub("", written.rstrip(".!?;… ")).strip(" ,-*")
        clauses = [bare for part in _CLAUSE_END.split(body) if (bare := _bare(part, grammar))]
        if clauses:
            asks = "?" in written[-3:] or bool(pattern(grammar.question).match(clauses[0]))
            yield Sentence(clauses, body, asks)


def _bare(clause: str, grammar: Grammar) -> str:
    clause = clause.strip(" ,.")
    while filler := pattern(grammar.filler).match(clause):
        clause = clause[filler.end() :].lstrip(" ,.")
    return clause


def _sentence_cue(sentence: Sentence, grammar: Grammar) -> str | None:
    found = grammar.opening.at_start(sentence.clauses[0]) or grammar.anywhere.within(sentence.text)
    if found:
        return found
    told = sentence.clauses[:-1] if sentence.asks else sentence.clauses
    stated = list(takewhile(lambda clause: not pattern(grammar.task).match(clause), told))
    for at in range(min(len(stated) + 1, len(told))):
        if found := grammar.commanding.at_start(", ".join(told[at:])):
            return found
    if not stated or pattern(grammar.question).match(stated[0]):
        return None
    claims = [clause for clause in stated if not pattern(grammar.aside).match(clause)]
    return grammar.stating.within(", ".join(claims))


def _only_states(parsed: list[Sentence], text: str, grammar: Grammar) -> bool:
    """Nobody tells an agent a bare fact unless the agent seemed not to know it."""
    if not parsed or pattern(grammar.chatter).search(text):
        return False
    clauses = [clause for sentence in parsed for clause in sentence.clauses]
    if any(sentence.asks for sentence in parsed) or any(map(pattern(grammar.task).match, clauses)):
        return False
    return any(
        len(sentence.text.split()) >= _STATEMENT_WORDS
        and pattern(grammar.predicate).search(sentence.text)
        for sentence in parsed
    )


@dataclass(frozen=True)
class Candidate:
    # The user's own words, without what was pasted. Secrets are not yet masked.
    text: str
    session_id: str
    uuid: str | None
    line: int
    timestamp: str | None
    why: str


def scan(path: Path) -> list[Candidate]:
    """Raises InvalidInput if the file cannot be read or is no transcript."""
    found = []
    for message in human_messages(path):
        text = own_words(message.text)
        if text and (why := cue(text)):
            found.append(
                Candidate(
                    text, message.session_id, message.uuid, message.line, message.timestamp, why
                )
            )
    return found
