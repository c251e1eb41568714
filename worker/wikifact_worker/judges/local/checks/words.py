"""Words, names and qualifiers of English prose and of code, and whether a text is either."""

from collections.abc import Iterable
from functools import lru_cache

import regex
from Stemmer import Stemmer

_PROSE_WORD = regex.compile(r"(?<![\w./@=-])\p{L}+(?![\w/=(-]|\.\w)")
# In code, a quoted 'de' or "en" is a value.
_QUOTED_WORD = regex.compile(r"""(?<!\w)(["'])[a-z]{1,3}\1""")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_LETTER = regex.compile(r"\p{L}")
_ENGLISH = frozenset(
    regex.findall(
        r"\w+",
        """the is are were be been has have had of to and or with by from that this it its not
        when if at for on must can does uses use runs after before than every each only""",
    )
)
# Frequent words of other languages in Latin script that are rare in English and in code.
_FOREIGN = frozenset(
    regex.findall(
        r"\w+",
        """der die das dem ein eine einen einem einer ist sind wird werden nicht und auf für von
        bei nach zu im läuft beträgt nutzt verwendet jede jeden keine wir muss über aus
        le la les un une du des de est sont pas et sur dans avec pour au aux utilise chaque
        el los las una es está son en con por para que se usa cada utiliza del y
        il lo gli della di è sono che sulla nel alle ogni não são uma em na da é
        het een van niet wordt zijn op voor met gebruikt och är på att inte er og ikke av
        jest są nie się w z oraz je jsou ve bir ile için bu yang dan dengan adalah tidak
        ja ei és az nem și este của là và""",
    )
)

_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|[\p{Lo}\p{M}]+")
_TOKEN = regex.compile(r"[@/.]?\w(?:[\w./@:+#-]*[\w+#])?")
_CODE_NAME = regex.compile(r"\p{L}\w*[_./]\p{L}|\p{Ll}\p{Lu}|^[@/.]\p{L}|_\d")
# Single letters between stops, as in "e.g." and "a.m.", name nothing in code.
_INITIALS = regex.compile(r"(?<![\w.])(?:\p{L}\.){2,}(?!\w)")
_POSSESSIVE = regex.compile(r"['’]s\b")
_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
NEGATION = regex.compile(
    r"(?i)\b(?:not|no|never|none|nothing|neither|nor|without|cannot|false|off|disabl\w+"
    r"|forbid\w*|prohibit\w*|banned|den(?:y|ied|ies)|exclud\w+|lacks?)\b|n['’]t\b"
)
STOP_WORDS = frozenset(
    regex.findall(
        r"\w+",
        """a an the this that these those it its they their them we our you your i he she his her
        is are was were be been being am has have had do does did will would shall should can
        could may might must of in on at to for from by with as into onto via per than then and or
        but if when while which who whom whose what where how why there here so such each every
        any all some both also only just not no t s up out about use uses used using set sets
        get gets now currently""",
    )
)
_SHORT_FORMS = {
    "prod": "production", "prd": "production", "stage": "staging", "dev": "development",
    "db": "database", "postgresql": "postgres", "pg": "postgres", "k": "kubernetes",
    "max": "maximum", "most": "maximum", "min": "minimum", "least": "minimum",
    "config": "configuration", "cfg": "configuration", "conf": "configuration",
    "env": "environment", "repo": "repository", "dir": "directory", "msg": "message",
    "conn": "connection", "conns": "connection", "app": "application", "apps": "application",
    "err": "error", "req": "request", "deps": "dependency", "pkg": "package", "len": "length",
    "num": "number", "pr": "pull", "prs": "pull", "ttl": "expire", "svc": "service",
}  # fmt: skip
_ENVIRONMENTS = {
    "production": "production", "prod": "production", "staging": "staging", "dev": "development",
    "development": "development", "local": "development", "locally": "development",
    "sandbox": "sandbox", "qa": "qa", "ci": "ci", "android": "android", "ios": "ios",
    "linux": "linux", "windows": "windows", "macos": "macos",
}  # fmt: skip


# Every check asks for the terms of the same claim and the same passage.
_REMEMBERED_CHARS = 2_000


def is_readable(text: str) -> bool:
    """English and code are. Names and a few quoted words from elsewhere do not change that."""
    prose = _PROSE_WORD.findall(_QUOTED_WORD.sub(" ", text))
    english = sum(word.lower() in _ENGLISH for word in prose)
    if len(_OTHER_SCRIPT.findall(text)) > (0.5 if english else 0.2) * len(_LETTER.findall(text)):
        return False
    # A capital past the first word is more likely a name, as in Los Angeles.
    common = [word.lower() for place, word in enumerate(prose) if not place or word.islower()]
    foreign = {word for word in common if word in _FOREIGN or not word.isascii()}
    if english:
        return len(foreign) <= english + 1
    return len(foreign) < 2 or len(foreign) < 0.1 * len(prose)


def words(text: str) -> list[str]:
    """Lower-case words, with identifiers taken apart: `maxRetries` gives max and retries."""
    return [word.lower() for word in _WORD.findall(text)]


def tokens(text: str) -> list[str]:
    """Words as written, with identifiers, paths and numbers kept whole."""
    return _TOKEN.findall(_POSSESSIVE.sub("", text))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    # A stemmer holds state, so threads cannot share one.
    return str(Stemmer("english", maxCacheSize=0).stemWord(_SHORT_FORMS.get(word, word)))


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order and once each."""
    return list(_terms(text) if len(text) > _REMEMBERED_CHARS else _remembered_terms(text))


def _terms(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(stem(word) for word in words(text) if word not in STOP_WORDS))


_remembered_terms = lru_cache(maxsize=1_024)(_terms)


def among(term: str, others: Iterable[str]) -> bool:
    """Is the term there, whole or as part of a run-together word such as `sourcemap`?"""
    return any(
        term == other
        or (min(len(term), len(other)) >= 4 and (term in other or term.startswith(other)))
        for other in others
    )


def missing(wanted: Iterable[str], present: Iterable[str]) -> list[str]:
    known = set(present)
    return [term for term in wanted if term not in known and not among(term, known)]


def coverage(wanted: list[str], present: Iterable[str]) -> float:
    return 1 - len(missing(wanted, present)) / len(wanted) if wanted else 1.0


def identifiers(text: str) -> list[str]:
    return [token for token in tokens(_INITIALS.sub("", text)) if _CODE_NAME.search(token)]


def names(text: str) -> list[str]:
    """Identifiers, and words whose capitals are not due to the start of the sentence."""
    return [
        token
        for place, token in enumerate(tokens(_INITIALS.sub("", text)))
        if _CODE_NAME.search(token) or (token[0].isupper() and (place or token[1:2].isupper()))
    ]


def absent_names(wanted: Iterable[str], text: str) -> list[str]:
    present = set(terms(text))
    return [name for name in wanted if missing(terms(name), present)]


def environments(text: str) -> set[str]:
    return {_ENVIRONMENTS[w] for w in regex.findall(r"[a-z]+", text.lower()) if w in _ENVIRONMENTS}


def is_negative(text: str) -> bool:
    return len(NEGATION.findall(text)) % 2 == 1


def plain(text: str) -> str:
    """The text without what cannot change its meaning: case, spacing, markup, the last stop."""
    return " ".join(regex.sub(r"`|\*\*", "", text).casefold().split()).rstrip(".。!！ ")
