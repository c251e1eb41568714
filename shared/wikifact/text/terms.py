"""Index terms for keyword search, in any script, for prose and for code.

A word becomes its stem. A name such as `src/wiki/search_index.py` is indexed whole, by its
trailing segments and by its words, so the more of it a query spells out, the more terms match.
"""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

import regex
from Stemmer import Stemmer

# Far below PostgreSQL's limit for an index entry, at four bytes a character.
TERM_CHARS = 120
_TRAILING_SEGMENTS = 6

_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
    r"\p{Myanmar}\p{Tibetan}]&&\p{L}]"
)
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--{_UNSPACED}]++"
_TOKEN = regex.compile(
    rf"""(?P<unspaced>(?:{_UNSPACED}\p{{M}}*+)++)
    |(?P<sigil>(?<![\w./)\]-])(?:--?|[@$#./]))?
     (?P<name>{_WORD}(?:(?:[-.@]|::?|[/\\]\.?|(?<=\d),(?=\d{{3}}\b)){_WORD})*+)
     (?P<suffix>(?<=\p{{L}})(?:\+\+|\#(?!\w))|(?<=\d)%)?
    |\p{{So}}|\p{{Sc}}""",
    regex.VERBOSE | regex.V1,
)
_OPERATOR = regex.compile(r"`?([-+*/=<>!&|?:~^%]{2,3})`?[.,]?")
_LETTER = regex.compile(r"\p{L}\p{M}*")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}--\u200b]", regex.V1)
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+|(?<=е)\u0308|(?<=\p{Cyrillic})\u0301")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_NEGATED = regex.compile(r"(?i)\b(?:ca(?:n['’]t|nnot)|won['’]t)\b|n['’]t\b")
_CLITIC = regex.compile(r"(?i)(?<=\w)['’](?:s|re|ve|ll|d|m)\b")
_SEGMENT = regex.compile(r"[/\\:@]+")
_LINE_NUMBER = regex.compile(r"(?<=\p{L}):\d++(?:[-:]\d++)?$")
_DOT = regex.compile(r"(?<!\d)\.|\.(?!\d)")
_HUMP = regex.compile(r"[-_]+|(?<=\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll}{2})")
_QUANTITY = regex.compile(r"(v|\p{L}{2,}+)?(\d++(?:\.\d++)*+)(\p{L}*+)")
_HASH = regex.compile(r"(?=[a-f]*+\d)(?=\d*+[a-f])[0-9a-f]{8,64}")
_RUSSIAN = regex.compile("[а-я]+")

# Negations, quantifiers and words of order are left out: they change what a fact says.
_FUNCTION_WORDS = frozenset(
    regex.findall(
        r"\w+",
        """a an the is are was were be been being am do does did has have had of to in on at by
        for from with as into and or but that this these those it its they them their there
        he him his she her i me my we us our you your what which who whom whose when where why
        how can could would should will shall so then than also about
        и в во на с со к ко о об у из по за для от а но или же ли бы что как где когда кто
        какой какая какое какие это этот эта эти он она оно они его ее их мы вы я был была были""",
    )
)


def terms(text: str) -> list[str]:
    """The distinct terms under which a fact is indexed, in order of appearance."""
    return _distinct(_chunks(text), query=False)


def query_terms(text: str) -> list[str]:
    """The distinct terms to look up. Function words count only where there is nothing else."""
    chunks = _chunks(text)
    return _distinct(_content(chunks), query=True) or _distinct(chunks, query=True)


def content_words(text: str) -> set[str]:
    """Stems, numbers and names, without function words. Negations stay."""
    return set(_distinct(_content(_chunks(text)), query=True))


def _chunks(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    return text.split()


def _content(chunks: list[str]) -> list[str]:
    return [chunk for chunk in chunks if not _is_function_word(chunk)]


def _is_function_word(chunk: str) -> bool:
    word = chunk.strip("?!,;:()").rstrip(".").removesuffix("'s").removesuffix("’s")
    # "OR", "IT" and "US" in capitals are names.
    return word.lower() in _FUNCTION_WORDS and not (len(word) > 1 and word.isupper())


def _distinct(chunks: list[str], query: bool) -> list[str]:
    found: list[str] = []
    for chunk in chunks:
        analyse = _chunk_terms if len(chunk) <= TERM_CHARS else _chunk_terms.__wrapped__
        found += analyse(chunk, query)
    return list(dict.fromkeys(found))


@lru_cache(maxsize=50_000)
def _chunk_terms(chunk: str, query: bool) -> tuple[str, ...]:
    if operator := _OPERATOR.fullmatch(chunk):
        return (operator[1],)
    found: list[str] = []
    for token in _TOKEN.finditer(_CLITIC.sub("", _NEGATED.sub(" not", chunk))):
        if token["unspaced"]:
            found += _ngrams(token["unspaced"], query)
        elif token["name"]:
            if token["sigil"] or token["suffix"]:
                found.append(_fold(token[0]))
            # C++ and C# are not C, but 50% is 50 of something.
            if token["suffix"] in (None, "%") or len(token["name"]) > 1:
                found += _name_terms(token["name"])
        else:
            found.append(token[0])
    return tuple(dict.fromkeys(term[:TERM_CHARS] for term in found if term))


def _ngrams(run: str, query: bool) -> list[str]:
    letters = _LETTER.findall(run)
    pairs = [first + second for first, second in pairwise(letters)]
    # Facts also list single characters, so that a query of one character finds them.
    return (pairs or letters) if query else pairs + letters


def _name_terms(name: str) -> Iterator[str]:
    name = name.replace("\\", "/").replace(",", "")
    segments = _SEGMENT.split(name)
    if len(segments) > 1:
        path = _LINE_NUMBER.sub("", name)
        yield from (_fold(name), _fold(path))
        yield from _tails(path.split("/"), "/")
    for segment in segments:
        identifiers = _DOT.split(segment)
        if len(identifiers) > 1:
            yield _fold(segment)
            yield from _tails(identifiers, ".")
        for identifier in identifiers:
            yield from _identifier_terms(identifier)


def _tails(pieces: list[str], separator: str) -> Iterator[str]:
    for count in range(2, min(len(pieces), _TRAILING_SEGMENTS + 1)):
        yield _fold(separator.join(pieces[-count:]))


def _identifier_terms(identifier: str) -> Iterator[str]:
    words = [_fold(word) for word in _HUMP.split(identifier) if word]
    if "_" in identifier or "-" in identifier:
        yield _fold(identifier)
    # The joined form lets max_retries find maxRetries, and "github" find GitHub.
    joined = "".join(words)
    if len(words) > 1 and not joined.isdigit():
        yield _stem(joined[:TERM_CHARS])
    for word in words:
        yield from _word_terms(word[:TERM_CHARS])


def _word_terms(word: str) -> Iterator[str]:
    yield _stem(word)
    if _HASH.fullmatch(word):
        yield word[:7]
    elif quantity := _QUANTITY.fullmatch(word):
        name, number, unit = quantity.groups("")
        yield from (number, _stem(unit), "" if name == "v" else _stem(name))
        # "Django 5.1" finds Django 5.1.4.
        if number.count(".") == 2:
            yield number.rpartition(".")[0]


def _fold(word: str) -> str:
    word = word.casefold()
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if word.isascii() and word.isalpha():
        language = "english"
    elif _RUSSIAN.fullmatch(word):
        language = "russian"
    else:
        return word
    # A stemmer keeps the word in its own state, so threads cannot share one.
    return str(Stemmer(language, maxCacheSize=0).stemWord(word))


def index_terms(wiki_id: int, text: str) -> list[int]:
    return hashed(wiki_id, terms(text))


def hashed(wiki_id: int, words: Iterable[str]) -> list[int]:
    digests = (hashlib.blake2b(f"{wiki_id} {w}".encode(), digest_size=8).digest() for w in words)
    return [int.from_bytes(digest, signed=True) for digest in digests]
