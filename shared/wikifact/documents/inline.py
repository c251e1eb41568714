"""Inline markup as words. Code and links stay marked until the end, because rules look for them."""

import re

from wikifact.domain.fields import one_line

CODE, END_CODE, LINK, END_LINK = "\x02", "\x03", "\x04", "\x05"
_MARKS = dict.fromkeys(map(ord, CODE + END_CODE + LINK + END_LINK))
_CODE = re.compile(f"{CODE}[^{CODE}{END_CODE}]*{END_CODE}")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]{{1,2}}|[^\\W{_UNSPACED}][^\\s{_UNSPACED}]*")
_RST = re.compile(
    r"``(?P<literal>.{1,500}?)``(?!`)"
    r"|(?::(?P<role>[\w:+-]{1,30}):)?`(?P<text>[^`]{1,500})`(?P<link>__?)?"
    r"|(?<![\w*])(?P<stars>\*{1,2})(?P<stressed>[^\s*][^*]{0,500})(?<!\s)(?P=stars)(?![\w*])"
    r"|(?P<dropped> ?\[(?:\d+|#[\w-]*|\*)\]_)"
    r"|\|(?P<substituted>\w[\w .-]{0,60})(?<! )\|_{0,2}"
    r"|(?<![\w/.*-])(?P<name>[^\W_]+(?:[.-][^\W_]+)*+)__?(?![\w*/<{-])"
    r"|\\(?P<escaped>[ *`_|])"
)


def code(text: str) -> str:
    return f"{CODE}{text}{END_CODE}"


def link(text: str) -> str:
    return f"{LINK}{text}{END_LINK}"


def bare(text: str) -> str:
    return one_line(text.translate(_MARKS))


def prose(text: str) -> str:
    """The text with each piece of code as one neutral word, so that no rule reads inside code."""
    return bare(_CODE.sub("CODE", text))


def word_count(text: str) -> int:
    return len(_WORD.findall(prose(text)))


def from_role(role: str, text: str) -> str:
    """A Sphinx role, which MyST has too: a cross-reference, or the name of something in code."""
    shown = text.partition(" <")[0].lstrip("~!")
    if role in ("pep", "rfc"):
        return f"{role.upper()} {shown}"
    return link(shown) if role in ("ref", "doc") else code(shown)


def from_rst(source: str) -> str:
    return one_line(_RST.sub(_rst_words, one_line(source)))


def _rst_words(found: re.Match[str]) -> str:
    if found["literal"]:
        return code(found["literal"])
    if found["role"]:
        return from_role(found["role"], found["text"])
    if found["link"]:
        return link(found["text"].partition(" <")[0].strip("<>"))
    if found["text"]:
        return code(found["text"])
    if found["name"]:
        return link(found["name"])
    if found["substituted"]:
        return link(found["substituted"])
    return from_rst(found["stressed"]) if found["stressed"] else (found["escaped"] or "").strip()


def from_plain(source: str) -> str:
    return re.sub(r"(`{1,2})([^`]{1,500})\1", lambda found: code(found[2]), one_line(source))
