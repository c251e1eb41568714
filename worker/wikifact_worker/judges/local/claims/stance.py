"""Does a statement assert something lasting, or is it a guess, a question or a progress note?"""

import re
from dataclasses import dataclass
from typing import Literal

from wikifact_worker.judges.local.claims import casual, cues
from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.clauses import LIKELY, parse
from wikifact_worker.judges.local.claims.predicates import is_passive
from wikifact_worker.judges.local.claims.tokens import BULLET, Token, Tokens, find, render

_PLAIN = re.compile(r"[a-z]+(?:[-'][a-z]+)*|[\d.,/%]+|[,;:.!?]+|\([a-z', ]+\)")
_SPEAKER = re.compile(r"\b(?:i|my|me|we|imo|iirc|afaik)\b")
_DESCRIBING = re.compile(
    r"(?:\S (?:if|when|whenever|unless|whether|until) [^,;.(]*|^(?:if|when|unless) [^,;.(]*"
    r"|(?<!\bis)(?<!\bbut)(?<!\band)(?<=[\w§]) (?:that|which|who) (?:(?:is|are|was|were) )?)$"
)
_PRACTICE = v.SETTINGS - {"timeout", "limit", "retry", "retries", "version", "user"} | v.words(
    "via every only = -> by done handled framework hours tool stack copy tree"
)
_DISCIPLINES = v.words("tracing monitoring indexing scanning")
_RULINGS = v.words("allowed forbidden prohibited unsupported discouraged")
_SHORTHAND = v.words("w/ i i'm i'll i've i'd imo imho iirc afaik afaict wip todo eta ok pr")


@dataclass(frozen=True)
class Stance:
    kind: Literal["belief", "transient"]
    reason: str
    sure: bool = True


def guess(cue: str, sure: bool = True) -> Stance:
    remedy = "Check it, then send it as a plain statement with the evidence."
    return Stance("belief", f'"{cue}" marks a guess. {remedy}', sure)


QUESTION = Stance("belief", "It is a question. Find the answer, then send that with its evidence.")


def stance_of(tokens: Tokens) -> Stance | None:
    """Why the statement is no fact, or None when nothing says so."""
    if tokens and tokens[-1].is_punctuation and "?" in tokens[-1].text:
        return QUESTION
    text = _own_words(tokens)
    if cue := _asserted(cues.GUESS, text) or _asserted(casual.GUESS, text):
        return guess(_quote(cue))
    if cue := _asserted(cues.OPINION, text):
        remedy = "Send the measurement, decision or rule behind it, with its evidence."
        return Stance("belief", f'"{_quote(cue)}" marks an opinion. {remedy}')
    if cue := _progress(tokens, text):
        remedy = "Send what you found that will still be true when the task is over."
        return Stance("transient", f'"{_quote(cue)}" marks a passing status note. {remedy}')
    if cue := _asserted(cues.FAINT_GUESS, text):
        return guess(_quote(cue), sure=False)
    return None


def governs_sentence(tokens: Tokens) -> bool:
    """A hedge or a speaker at either end of a sentence covers all of it."""
    commas = [i for i, token in enumerate(tokens) if token.low == ","]
    if commas and is_afterthought(tokens[commas[-1] + 1 :]):
        return True
    if tokens[0].low in ("i", "i've") or stance_of(tokens[-1:]) == QUESTION:
        return True
    return stance_of(tokens[: find(tokens, {"and", "but"})]) is not None


def is_afterthought(tokens: Tokens) -> bool:
    """It says nothing but that what came before is uncertain."""
    return bool(cues.AFTERTHOUGHT.fullmatch(_own_words(tokens)))


def _asserted(wordings: re.Pattern[str], text: str) -> re.Match[str] | None:
    """The first cue that is the speaker's own: "rows that might be stale" only picks out rows."""
    for cue in wordings.finditer(text):
        if _SPEAKER.search(cue[0]) or not _DESCRIBING.search(text[: cue.start()][-80:]):
            return cue
    return None


def _progress(tokens: Tokens, text: str) -> re.Match[str] | None:
    if cue := _asserted(cues.PROGRESS, text) or _activity(tokens, text):
        return cue
    # "Will call tickets are held until tomorrow" has a subject and a verb, as no such note does.
    main = tokens[1 : find(tokens, v.SUBORDINATORS | v.RELATIVES | {","})]
    has_verb = any(token.low in v.AUXILIARIES for token in main[:-2])
    return None if has_verb else _asserted(casual.PROGRESS, text)


def _activity(tokens: Tokens, text: str) -> re.Match[str] | None:
    if not (cue := cues.ACTIVITY_OPENING.search(text)):
        return None
    # "polling interval 5s" and "monitoring via datadog" name a practice, not an act under way.
    if any(token.low in _PRACTICE for token in tokens[1:2]) and tokens[0].low.endswith("ing"):
        return None
    if len(tokens) == 3 and tokens[0].low in _DISCIPLINES and tokens[1].low in ("with", "w/", "in"):
        return None
    if _is_described(tokens):
        return None
    main = tokens[: find(tokens, v.SUBORDINATORS | {",", ";", "."}, 2)]
    clause = parse(tokens if find(tokens, v.RELATIVES | {"when"}) < len(tokens) else main)
    is_subject = clause and clause.weight >= LIKELY and clause.verb_at >= len(cue[0].split())
    # A subject in -ing is singular, so "for pnpm install to finish" holds no main verb.
    if clause and clause.verb.entry.forms == {"base"} and clause.verb.low not in v.AUXILIARIES:
        is_subject = is_subject and clause.tokens[clause.verb_at - 1].is_plural
    return None if is_subject or ":" in text else cue


def _is_described(tokens: Tokens) -> bool:
    """In "running total stored in cents" the first words are the subject of a passive."""
    is_bare = len(tokens) > 3 and not tokens[1].is_function_word and not tokens[1].is_punctuation
    is_ruled = find(tokens, _RULINGS) < find(tokens, v.SUBORDINATORS | {","})
    return is_ruled or (is_bare and is_passive(tokens[2:]))


def _own_words(tokens: Tokens) -> str:
    """Without quotes, code and names: the Maybe type and "likely_fraud" hedge nothing."""
    blanked = []
    for i, token in enumerate(tokens):
        opens = i == 0 or tokens[i - 1].is_punctuation or "\n" in token.space
        is_lower = token.text.replace("(I", "(i") == token.text.lower()
        is_cased = is_lower or (opens and token.text[1:] == token.text[1:].lower())
        is_own = token.low in _SHORTHAND or (is_cased and _PLAIN.fullmatch(token.low))
        if token.text != BULLET:
            blanked.append(Token(token.low if is_own else "§", token.space and " "))
    return render(tuple(blanked))


def _quote(cue: re.Match[str]) -> str:
    return re.sub(r"\bi\b", "I", cue[0].replace("§", "…").strip(" ,;("))
