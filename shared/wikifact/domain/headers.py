"""What an edit of a quoted signature or assignment leaves as it was, said in words.

A claim that follows from those words is as true after the edit as before it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from wikifact.domain.facts import Reference
from wikifact.text.terms import content_words, terms

_STRING = r""""(?:[^"\\]|\\.)*+"|`(?:[^`\\]|\\.)*+`"""
# An angle bracket right after a name opens a type's arguments.
_REST = r"\\.|[#$]?\w+|(?P<angle>(?<=\w)<(?![<=]))|::|[-=]>|[=!]==?|\S"
_SINGLE, _CHARACTER = r"'(?:[^'\\]|\\.)*+'", r"'(?:[^'\\]|\\.)'"
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_TOKENS = {
    f".{suffix}": re.compile(f"(?P<comment>{comment})|{_STRING}|{single}|{_REST}", re.DOTALL)
    for suffixes, comment, single in (
        ("py pyi rb", r"#[^\n]*", _SINGLE),
        ("js jsx mjs cjs ts tsx mts cts", _SLASHES, _SINGLE),
        ("go rs java cs c h cc cpp cxx hh hpp hxx", _SLASHES, _CHARACTER),
    )
    for suffix in suffixes.split()
}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_KINDS = dict.fromkeys(("def", "fn", "func", "function"), "function") | {
    kind: kind for kind in ("class", "struct", "enum", "trait", "interface")
}
_LONGEST_VALUE = 200

Token = re.Match[str]


@dataclass(frozen=True)
class Header:
    """The start of a definition, up to its body."""

    kind: str | None
    tokens: list[str]
    # What the quote has after it.
    body: list[str]
    # What it is set to, unless it is a function.
    value: list[Token]
    defaults: dict[str, list[Token]]


def left_alone(claim: str, lost: Reference) -> tuple[str, ...]:
    """Empty unless only a header was edited, and the claim has no word for what changed in it."""
    now = lost.as_it_reads_now()
    if not (now and lost.symbol):
        return ()
    name, suffix = lost.symbol.rpartition(".")[2], PurePosixPath(now.source).suffix.lower()
    # A quote from a definition's body has that definition's header as its context.
    if name in re.findall(r"[#$]?\w+", (lost.context or "").rpartition("\n")[2]):
        return ()
    old, new = (_header(text, name, suffix) for text in (lost.text, now.text))
    # A definition that has left may have an alias in its place.
    if not (old and new) or bool(old.value) != bool(new.value):
        return ()
    if new.body[: len(old.body)] != old.body:
        return ()
    symbol = lost.symbol.replace(".", "::") if "::" in claim else lost.symbol
    kind = f"the {new.kind} " if new.kind and new.kind == old.kind else ""
    said = [f"The file {now.source} defines {kind}`{symbol}`."]
    if new.value:
        # A claim need not spell the value that it rests on, as "is on" rests on `DEBUG = True`.
        if new.body != old.body or not (value := _kept(old.value, new.value)):
            return ()
        said.append(f"The value of `{symbol}` is {value}.")
    stated = content_words(claim)
    beside_the_name = content_words(claim.replace(symbol, " ").replace(now.source, " "))
    for key in dict.fromkeys([*old.defaults, *new.defaults]):
        value = _kept(old.defaults.get(key, []), new.defaults.get(key, []))
        # A name such as `to` has no content word.
        words = content_words(key)
        if value and words <= stated:
            said.append(f"The default value of the parameter `{key}` of `{symbol}` is {value}.")
        elif not value and (words <= beside_the_name if words else f"`{key}`" in claim):
            return ()
    had, has = Counter(old.tokens), Counter(new.tokens)
    changed = set(terms(" ".join((had - has) + (has - had)))) - set(terms(" ".join(said)))
    return () if changed & stated else tuple(said)


def _kept(old: list[Token], new: list[Token]) -> str | None:
    if not new or _spelt(old) != _spelt(new):
        return None
    written = new[0].string[new[0].start() : new[-1].end()]
    return re.sub(r"\s*\n\s*", " ", written) if len(written) <= _LONGEST_VALUE else None


def _spelt(tokens: list[Token]) -> list[str]:
    return [token[0] for token in tokens]


def _header(text: str, name: str, suffix: str) -> Header | None:
    if suffix not in _TOKENS:
        return None
    tokens = [token for token in _TOKENS[suffix].finditer(text) if not token["comment"]]
    spelt = _spelt(tokens)
    named = (at for at in _outermost(tokens) if spelt[at] == name)
    start = next((at for at in named if not _is_a_decorator(tokens[at])), None)
    # Rust's `impl` block has the symbol of a type that may be defined anywhere.
    if start is None or "impl" in spelt[:start]:
        return None
    kind = next((_KINDS[word] for word in reversed(spelt[:start]) if word in _KINDS), None)
    own = tokens[start : start + _length(tokens[start:])]
    marks = {own[at][0]: at for at in reversed(list(_outermost(own)))}
    is_set = "=" in marks and own[1][0] in ("=", ":")
    is_function = not is_set or "=>" in marks or "function" in marks
    value = [] if is_function else own[marks["="] + 1 :]
    takes_parameters = is_function and "(" in marks and kind in (None, "function")
    defaults = dict(_defaults(own[marks["("] + 1 :])) if takes_parameters else {}
    end = start + len(own)
    return Header(kind, spelt[:end], spelt[end:], value, defaults)


def _is_a_decorator(token: Token) -> bool:
    """As in `@port.setter`, which stands above `def port`."""
    return bool(re.search(r"@[\w.]*\Z", token.string[: token.start()]))


def _outermost(tokens: list[Token]) -> Iterator[int]:
    """The places that no bracket encloses, up to one that closes a bracket from before them."""
    awaited: list[str] = []
    for at, token in enumerate(tokens):
        if not awaited:
            yield at
        if token["angle"] or token[0] in ("(", "[", "{"):
            awaited.append(_CLOSERS[token[0]])
        elif awaited and token[0] == awaited[-1]:
            awaited.pop()
        elif token[0] in (")", "]", "}"):
            return


def _length(tokens: list[Token]) -> int:
    """Of the header that starts with these: it ends with its line, or where its body opens."""
    seen: set[str] = set()
    for at in _outermost(tokens):
        token, before = tokens[at], tokens[at - 1]
        is_value = "=" in seen and not seen & {"=>", "function"}
        if token[0] == ";" or (token[0] == "{" and not is_value):
            return at
        seen.add(token[0])
        is_new_line = at and "\n" in token.string[before.end() : token.start()]
        if is_new_line and "where" not in seen and before[0] not in ("=", "=>"):
            return at
    return len(tokens)


def _defaults(tokens: list[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Of the parameters that these start with. One that the quote cuts short is left out."""
    start, marks = 0, dict[str, int]()
    for at in _outermost(tokens):
        if tokens[at][0] not in (",", ")", "}"):
            marks.setdefault(tokens[at][0], at)
            continue
        if tokens[start][0] == "{":
            yield from _defaults(tokens[start + 1 : at])
        elif "=" in marks:
            # The name stands before its type's colon, or else last.
            name = tokens[min(marks["="], marks.get(":", at)) - 1][0]
            yield name, tokens[marks["="] + 1 : at]
        start, marks = at + 1, {}
