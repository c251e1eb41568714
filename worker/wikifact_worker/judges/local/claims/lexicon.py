"""What a word can be, from LemmInflect's bundled dictionary of English word forms."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import lemminflect

from wikifact_worker.judges.local.claims.vocabulary import FUNCTION_WORDS, OFTEN_VERBS

Form = Literal["base", "s", "past", "participle", "ing"]
_FORMS: dict[str, Form] = {
    "VB": "base",
    "VBZ": "s",
    "VBD": "past",
    "VBN": "participle",
    "VBG": "ing",
}


@dataclass(frozen=True)
class Entry:
    lemma: str
    known: bool = False
    forms: frozenset[Form] = frozenset()
    noun: bool = True
    plural: bool = False
    adjective: bool = False
    adverb: bool = False


@lru_cache(maxsize=20_000)
def look_up(word: str) -> Entry:
    """The readings of a lower-case word. A hyphenated one reads as its last piece."""
    if word in FUNCTION_WORDS:
        return Entry(word, known=True, noun=False)
    prefix, hyphen, last = word.rpartition("-")
    if not last.isalpha() or not (prefix.replace("-", "").isalpha() or not hyphen):
        return Entry(word)
    lemmas = lemminflect.getAllLemmas(last)
    if not lemmas:
        return _guess(word)
    if "VERB" not in lemmas and lemmas.get("NOUN", ("",))[0] in OFTEN_VERBS:
        lemma = lemmas["NOUN"][0]
        form: Form = "base" if last == lemma else "s"
        return Entry(lemma, known=not hyphen, forms=frozenset({form}), plural=form == "s")
    verb = lemmas.get("VERB", (last,))[0]
    # The dictionary lacks some nouns of computing, such as "log" and "deploys".
    nouns = lemmas.get("NOUN", ())
    if verb in OFTEN_VERBS and (last == verb or last.endswith("s")):
        nouns = (verb,)
    return Entry(
        lemma=prefix + hyphen + verb,
        known=not hyphen,
        forms=_verb_forms(last, verb) if "VERB" in lemmas else frozenset(),
        noun=bool(nouns) or bool(hyphen),
        plural=any(noun != last for noun in nouns) or last in ("people", "staff"),
        adjective="ADJ" in lemmas,
        adverb="ADV" in lemmas and not hyphen and ("NOUN" not in lemmas or last.endswith("ly")),
    )


def _verb_forms(word: str, lemma: str) -> frozenset[Form]:
    spellings = lemminflect.getAllInflections(lemma, "VERB")
    spellings.setdefault("VBN", spellings.get("VBD", ()))
    return frozenset(form for tag, form in _FORMS.items() if word in spellings.get(tag, ()))


def _guess(word: str) -> Entry:
    """Jargon such as "dedupes" and "sharded" is read by its ending."""
    if word.endswith("ed"):
        return Entry(word, forms=frozenset({"past", "participle"}), noun=False)
    if word.endswith("ing"):
        return Entry(word, forms=frozenset({"ing"}))
    stem = re.sub("^(?:re|de|un|pre|auto)", "", word)
    is_prefixed_verb = len(stem) > 4 and "VERB" in lemminflect.getAllLemmas(stem)
    if word.endswith(("izes", "ises", "ifies", "ates")) or (is_prefixed_verb and word[-1] == "s"):
        return Entry(word[:-1], forms=frozenset({"s"}), noun=False)
    if word.endswith("s") and len(word) > 3 and not word.endswith(("ss", "us", "is")):
        return Entry(word[:-1], forms=frozenset({"s"}), plural=True)
    return Entry(word, adverb=word.endswith("ly"))


def singular(noun: str) -> str:
    return str(lemminflect.getAllLemmas(noun, "NOUN").get("NOUN", (noun.removesuffix("s"),))[0])


def third_person(verb: str) -> str:
    irregular = {"are": "is", "were": "was", "have": "has", "do": "does"}
    if "base" not in look_up(verb).forms:
        return irregular.get(verb, verb)
    return str(lemminflect.getAllInflections(verb, "VERB").get("VBZ", (verb,))[0])
