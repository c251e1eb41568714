"""A correction as a plain statement. Words are dropped, and none that state anything are added."""

import re
from collections.abc import Iterator

from wikifact_cli.learn import phrases
from wikifact_cli.transcripts.cues import QUOTATION, plain
from wikifact_cli.transcripts.english import ENGLISH
from wikifact_cli.transcripts.grammar import pattern

_CLAUSE_END = re.compile(r"[,:;]\s+|\s+(?:--?|–)\s+|\s*—\s*|\s(?=but )")
_SENTENCE_END = re.compile(r"(?<=[.!?…])(?<!e\.g\.)(?<!i\.e\.)\s+|\n+")
# It completes the clause before it, and falls with it.
_DEPENDENT = r"not|so|because|which|or|а|что|чтобы|потому что"
_YOU_SAID = re.compile(r",? (?:like|as) you (?:wrote|said|did|assumed|claimed)$", re.IGNORECASE)


def wording(message: str) -> str:
    """Empty if the message only objects."""
    sentences = (_sentence(text) for _, text in _split(_SENTENCE_END, message))
    return " ".join(filter(None, sentences))


def clauses(text: str) -> list[str]:
    """As the phrases see them."""
    return [
        plain(clause).strip(".!?; ")
        for _, sentence in _split(_SENTENCE_END, text)
        for _, clause in _split(_CLAUSE_END, sentence)
    ]


def needs_a_subject(text: str) -> bool:
    return bool(pattern(phrases.POINTER).match(plain(text)))


def _sentence(written: str) -> str:
    parts = list(_split(_CLAUSE_END, written.strip().rstrip(".!?;… ")))
    kept, dropped = "", False
    for position, (separator, clause) in enumerate(parts, 1):
        bare = _bare(clause)
        asks = position == len(parts) and written.endswith("?") and not _is("stop|quit", bare)
        if asks or _steers(bare) or (dropped and _is(_DEPENDENT, bare)):
            dropped = True
        elif bare:
            # Inside a sentence, "but" and "and" carry meaning.
            kept += separator + clause if kept else bare
            dropped = False
    text = " ".join(_YOU_SAID.sub("", kept).split())
    if not any(map(str.isalnum, text)):
        return ""
    capitalised = text[0].upper() + text[1:] if _starts_plainly(text) else text
    return capitalised if text.endswith(('."', '!"', '?"')) else capitalised + "."


def _bare(clause: str) -> str:
    clause = clause.strip()
    while lead := pattern(phrases.LEAD_IN).match(_folded(clause)):
        clause = clause[lead.end() :].lstrip()
    for reported, direct in phrases.REPORTED.items():
        if found := pattern(reported).match(_folded(clause)):
            return (direct + clause[found.end() :]).strip()
    return clause


def _starts_plainly(text: str) -> bool:
    return _is(phrases.COMMON, text) or _is(ENGLISH.task, text)


def _steers(clause: str) -> bool:
    return _is(phrases.STEER, clause) or bool(pattern(phrases.OBJECTION).fullmatch(plain(clause)))


def _is(source: str, clause: str) -> bool:
    return bool(pattern(source).match(plain(clause)))


def _folded(text: str) -> str:
    """Lower case, with each character in its place."""
    return "".join(char.lower()[0] for char in text).replace("’", "'")


def _split(boundary: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    """Each piece with the separator before it. A quotation is never cut."""
    shadow = QUOTATION.sub(lambda quoted: "_" * len(quoted[0]), text)
    start, separator = 0, ""
    for found in boundary.finditer(shadow):
        yield separator, text[start : found.start()]
        start, separator = found.end(), found[0]
    yield separator, text[start:]
