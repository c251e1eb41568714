"""Claims in other languages. Russian and German get a few rules; the rest are kept whole."""

import re

from wikifact_worker.judges.local.claims import vocabulary as v
from wikifact_worker.judges.local.claims.stance import QUESTION, Stance, guess
from wikifact_worker.judges.local.claims.tokens import Tokens, tokenise

_GERMAN = v.words("der die das ist sind und nicht wird werden mit auf für ein eine ich läuft von")
_OTHER = v.words("le la les est et une des du el los las es y por para una il di che não é het een")
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?:(?<=\w{4}[.?])|(?<=[A-Za-z\d][a-z\d]\.))\s+(?=[A-ZÄÖÜА-ЯЁ])")
_ENCLOSED = re.compile(r"""["`«„(]|\d\. (?:Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez)""")
_REFERS_BACK = re.compile(
    r"""\b(?:он[аио]?|е[гм][оу]|е[её]|их|н?[её]м|не[йё]|них|него|эт\w+|там|туда|тогда|иначе|поэтому
    |также|тоже|об[ае]|er|sie|es|ih[mnr]\w*|sein\w*|dies\w*|dort|dann|sonst|deshalb|beide|da[a-z]{2,5})\b
    |^\w+(?:[еёиую]т|ся|ан|ен)\b|^das[ ](?:ist|wird|macht)""",
    re.VERBOSE | re.IGNORECASE,
)
_HEDGE = re.compile(
    r"""\b(?:наверное?|кажется|похоже,|возможно,|вероятно|по-моему|скорее[ ]всего|думаю|вроде[ ]бы
    |может[ ]быть,|vielleicht|vermutlich|wahrscheinlich|möglicherweise|anscheinend
    |ich[ ](?:glaube|denke|vermute)|meiner[ ]meinung)(?!\w)""",
    re.VERBOSE | re.IGNORECASE,
)


def is_foreign(tokens: Tokens) -> bool:
    words = [token.low for token in tokens if token.low.isalpha()]
    english = sum(word in v.FUNCTION_WORDS for word in words)
    other_script = sum(max(word) > "\u036f" for word in words)
    is_english_absent = not english and not any(t.entry.known for t in tokens if t.text.islower())
    unspaced = is_english_absent and any(max(token.text) > "\u2e7f" for token in tokens)
    marked = sum(t.low in _GERMAN | _OTHER for i, t in enumerate(tokens) if not i or not t.is_name)
    return unspaced or other_script > 2 * english or marked > max(english, not is_english_absent)


def sentences(text: str) -> list[str]:
    is_known = _CYRILLIC.search(text) or _GERMAN & set(text.lower().split())
    found = _SENTENCE_END.split(text)
    if not is_known or _ENCLOSED.search(text) or any(len(one.split()) < 3 for one in found):
        return [text]
    return [text] if any(_REFERS_BACK.search(one) for one in found[1:]) else found


def stance_of(text: str) -> Stance | None:
    if text.rstrip().endswith(("?", "？")):
        return QUESTION
    unquoted = "".join(t.space + t.text for t in tokenise(text) if t.text[0] not in '"`«“')
    cue = _HEDGE.search(unquoted)
    return guess(cue[0].rstrip(",")) if cue else None
