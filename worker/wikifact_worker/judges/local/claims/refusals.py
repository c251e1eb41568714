"""Does a sentence assert something lasting, or is it a guess, a question or a progress note?"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from wikifact.domain import grammar
from wikifact_worker.judges.local.claims import cues

# After one of these, a hedge describes something: "rows that are probably stale are dropped".
_CLAUSE_OPENERS = grammar.CONDITIONS - {"after", "before", "without"} | grammar.word_set(
    "that which who whose whether as and but so because since means says warns reports"
)
_CLAUSE_END = re.compile(rf"[,;:(]| (?:{'|'.join(sorted(_CLAUSE_OPENERS))}) ")
_REASON = re.compile(r"\b(?:because|since|so|otherwise)\b(?! far)|;")
_IRREGULAR_PASTS = grammar.word_set(
    "broke brought cost cut gave got hid kept led left let lost made meant put set took threw"
)
_BEFORE_NOUNS = grammar.DETERMINERS | grammar.PREPOSITIONS | {"my"}
_PLAIN = re.compile(r"\(?(?:[a-z]+(?:[-'][a-z]+)*|[\d./%]++)[),;:.!?]*")
_SPEAKER = re.compile(r"I(?:'[a-z]+)?|WIP:?|TODO:|IMO,?|IIRC,?|AFAIK,?")
_SHORT_OPENING = re.compile(r"(?:\w+ )?\w+, ")

_GUESS = "marks a guess. Check it, then send it as a plain statement with the evidence."
_OPINION = "marks an opinion. Send the measurement, decision or rule behind it, with its evidence."
_NOTE = "marks a passing status note. Send what will still be true when the task is over."
_QUESTION = "It is a question. Find the answer, then send that with its evidence."


@dataclass(frozen=True)
class Refusal:
    kind: Literal["belief", "transient"]
    reason: str
    sure: bool = True


def refusal(sentence: str) -> Refusal | None:
    """Why the sentence is no fact. It is sure only of a cue that governs the main clause."""
    text = _own_words(sentence)
    opens_as_question = text.partition(" ")[0] in grammar.AUXILIARIES
    if sentence.endswith("?") and (opens_as_question or re.search(r"[a-z\d]\?+$", text)):
        return Refusal("belief", _QUESTION)
    if cue := cues.AFTERTHOUGHT.search(text) or _foreign_hedge(sentence):
        return Refusal("belief", _quoting(cue, _GUESS))
    main_end = _main_clause_end(text)
    # A remark that comes with its reason holds something lasting.
    is_bare = not _REASON.search(text)
    found = []
    if cue := cues.GUESS.search(text):
        found.append(Refusal("belief", _quoting(cue, _GUESS), cue.start() < main_end))
    if cue := cues.DIAGNOSIS.search(text):
        # "A timeout may be caused by..." is a general truth, where "the timeout" is one event.
        is_general = text.startswith(("a ", "an ")) or grammar.names_code(sentence)
        is_conditional = not grammar.CONDITIONS.isdisjoint(text.split())
        is_sure = not (is_general or is_conditional) and cue.start() < main_end
        found.append(Refusal("belief", _quoting(cue, _GUESS), is_sure))
    if cue := cues.OPINION.search(text):
        found.append(Refusal("belief", _quoting(cue, _OPINION), is_bare and cue.start() < main_end))
    if cue := cues.PROGRESS.search(text) or _activity(text):
        found.append(Refusal("transient", _quoting(cue, _NOTE), is_bare and cue.start() < main_end))
    if cue := cues.DOUBTFUL.search(text):
        found.append(Refusal("belief", _quoting(cue, _GUESS), sure=False))
    return max(found, key=lambda one: one.sure, default=None)


def _foreign_hedge(sentence: str) -> re.Match[str] | None:
    """In Russian and German a comma opens every subordinate clause."""
    mask = grammar.masked(sentence)
    cue = cues.FOREIGN_HEDGE.search(mask)
    return cue if cue and "," not in mask[: cue.start()].removesuffix(", ") else None


def _own_words(sentence: str) -> str:
    """Without quotations, code and names: the Maybe type and "likely_fraud" hedge nothing."""
    own = []
    for position, word in enumerate(grammar.masked(sentence).replace("’", "'").split()):
        if _SPEAKER.fullmatch(word) or (position == 0 and word[1:] == word[1:].lower()):
            word = word.lower()
        own.append(word if _PLAIN.fullmatch(word) else "§" + word[len(word.rstrip(",;:.!?")) :])
    return " ".join(own)


def _main_clause_end(text: str) -> int:
    opening = _SHORT_OPENING.match(text)
    end = _CLAUSE_END.search(text, opening.end() if opening else 0)
    is_conditional = text.partition(" ")[0] in grammar.CONDITIONS
    return 1 if is_conditional else end.start() if end else len(text)


def _activity(text: str) -> re.Match[str] | None:
    if not (cue := cues.ACTIVITY.search(text)):
        return None
    words = grammar.words(text.partition(" until ")[0])
    # After "currently tailing the", a last word in -s is a plural.
    if not words[0].endswith("ing") and not _BEFORE_NOUNS.isdisjoint(words[2:3]):
        words = words[:-1] if words[-1] not in grammar.AUXILIARIES else words
    elif not words[0].endswith("ing") and len(words) > 3:
        return None
    has_verb = any(_may_be_verb(word, before) for before, word in pairwise(words))
    return None if has_verb or ":" in text else cue


def _may_be_verb(word: str, before: str) -> bool:
    """A subject in -ing is singular, so its verb is an auxiliary, ends in -s or is a past."""
    is_inflected = word.endswith(("s", "ed")) or word in _IRREGULAR_PASTS
    return word in grammar.AUXILIARIES or (is_inflected and before not in _BEFORE_NOUNS)


def _quoting(cue: re.Match[str], remedy: str) -> str:
    shown = re.sub(r"\bi\b", "I", cue[0].replace("§", "…").strip(" ,;.!"))
    return f'"{shown}" {remedy}'
