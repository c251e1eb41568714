"""Where a file's comments are, going by its extension."""

import re
from functools import cache
from posixpath import splitext

# Strings come first, so that a marker inside one opens nothing. One left open ends with its line.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|(?<!\w)'(?:[^'\\\n]|\\.)*+'?"""
_HASH = r"(?<!\S)#.*"
_SLASHES = r"(?<![:\\/])//.*"
_STARS = r"(?<![\w/*.])/\*(?s:.*?)(?:\*/|\Z)"
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)"
_DASHES = r"(?<!\S)--.*"
_SEMICOLON = r"^[ \t]*+;.*"

_FAMILIES = {
    "c h cc cpp hpp cs java kt kts scala swift go rs js jsx mjs cjs ts tsx mts dart groovy gradle"
    " proto json jsonc json5 css scss less zig sol prisma": (_STRING, _SLASHES, _STARS),
    "py pyi rb sh bash zsh yml yaml toml pl r ex exs mk": (_STRING, _HASH),
    "php tf hcl tfvars nix": (_STRING, _HASH, _SLASHES, _STARS),
    "sql lua hs elm": (_STRING, _DASHES, _STARS),
    "vue svelte astro": (_STRING, _SLASHES, _STARS, _MARKUP),
    "md mdx markdown html htm xml svg csproj props plist xaml": ("", _MARKUP),
    "rst csv tsv": ("", "(?!)"),
}
_SYNTAX = {f".{kind}": syntax for kinds, syntax in _FAMILIES.items() for kind in kinds.split()}
_OTHERWISE = (_STRING, _HASH, r"(?<!\S)//.*", _SEMICOLON)


def comment_spans(text: str, path: str) -> list[tuple[int, int]]:
    scanner = _scanner(_SYNTAX.get(splitext(path)[1].lower(), _OTHERWISE))
    return [found.span() for found in scanner.finditer(text) if found.lastindex]


@cache
def _scanner(syntax: tuple[str, ...]) -> re.Pattern[str]:
    string, *comments = syntax
    return re.compile(f"{string or '(?!)'}|({'|'.join(comments)})", re.MULTILINE)
