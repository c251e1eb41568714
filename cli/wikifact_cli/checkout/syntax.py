"""How each language writes strings, comments and operators, for reading it without a parser.

A quote is often a fragment that no parser accepts, and an unchanged file should cost no parse.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, splitext

# Repeats have bounds where a failed try at every place would take quadratic time.
# A string that is left open ends with its line, or with the text if it may have several.
_DOUBLE = r'"(?:[^"\\\n]|\\(?s:.))*+"?'
_SINGLE = r"'(?:[^'\\\n]|\\(?s:.))*+'?"
_LONG_DOUBLE = r'"(?:[^"\\]|\\(?s:.))*+"?'
_TRIPLE = r'"""(?:[^"\\]|\\(?s:.)|"(?!""))*+(?:""")?'
_TRIPLE_SINGLE = _TRIPLE.replace('"', "'")
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,9})'"
_TEMPLATE = r"`(?:\$\{(?:[^{}`]|`[^`]*+`|\{[^{}]*+\}){0,1000}+\}|[^`\\]|\\(?s:.))*+`?"
_REGEX = (
    r"(?:(?<=[(,=:\[!&|?])|(?<=[(,=:\[!&|?>] )|(?<=return )|(?<=\t)|(?<=  )|(?<=^))"
    r"/(?![*/> ])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,500}+/"
)
_RUBY_DOUBLE = r'(?<![$?])"(?:#\{[^{}\n]*+\}|[^"\\]|\\(?s:.))*+"?'
_HEREDOC = r"""<<[~-]?['"]?(?P<tag>[A-Z_]+)\b.*\n(?:.*\n){0,500}?[ \t]*(?P=tag)$"""
_YAML_STRING = (
    r"""(?:(?<=[:,?-] )|(?<=[\[{,:])|(?<=[\[{ ] )|(?<=^))"""
    r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+')"""
)
_HASH = r"(?<!\S)#.*"
_SLASHES = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"

# Operators from the loosest to the tightest, with commas between the levels.
_ASSIGNING = "= += -= *= /= %= |= &= ^= <<= >>= **= //= ||= &&= ??= := => : ?"
_ARITHMETIC = "<< >> >>>, + -, * / % //"
_COMPARING = "== != === !== < > <= >= <=> =~"
_C_LEVELS = (
    f"{_ASSIGNING} ..., ??, ||, &&, |, ^, &, == != === !==,"
    f" < > <= >= <=> in instanceof is as satisfies, {_ARITHMETIC}"
)
_C_UNARY = "! ~ ++ -- await new typeof void delete"


@dataclass(frozen=True, eq=False)
class Syntax:
    suffixes: str
    strings: tuple[str, ...]
    comments: str
    levels: str = ""
    unary: str = _C_UNARY
    # Words after which a bracket opens an expression, and is no call.
    keywords: str = "return throw case else"
    # Whether 'a' and "a" are the same, and whether "a" "b" is "ab".
    either_quote: bool = False
    joins_strings: bool = False
    optional_semicolons: bool = False
    indented: bool = False

    @cached_property
    def scanner(self) -> re.Pattern[str]:
        """Finds each string and each comment. The first test only makes it fast."""
        either = f"(?P<comment>{self.comments})|{'|'.join(self.strings)}"
        return re.compile(rf"""(?=["'`/#<=~])(?:{either})""", re.MULTILINE)

    @cached_property
    def precedence(self) -> dict[str, int]:
        levels = enumerate(self.levels.split(","), ASSIGNMENT)
        known = {operator: level for level, some in levels for operator in some.split()}
        return {",": COMMA, "**": UNARY + 1} | dict.fromkeys(self.unary.split(), UNARY) | known

    @cached_property
    def leading_words(self) -> frozenset[str]:
        return frozenset(self.keywords.split())


COMMA, ASSIGNMENT, UNARY = 1, 2, 50

PYTHON = Syntax(
    "py pyi",
    (_TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE),
    "#.*",
    f"{_ASSIGNING} -> if else lambda as, or, and, not, {_COMPARING} in is, |, ^, &,"
    f" {_ARITHMETIC} @",
    unary="~ -- ++ await",
    keywords="return elif while assert for with del import yield raise from except",
    either_quote=True,
    joins_strings=True,
    optional_semicolons=True,
    indented=True,
)
SCRIPT = Syntax(
    "js jsx mjs cjs ts tsx mts cts",
    # An apostrophe after a letter is in the text of JSX.
    (_DOUBLE, rf"(?:(?<!\w)|(?<=from)|(?<=case)|(?<=return)){_SINGLE}", _TEMPLATE, _REGEX),
    rf"(?<![:\\]){_SLASHES}",
    _C_LEVELS,
    unary=f"{_C_UNARY} ?.",
    keywords="return throw case else of default extends",
    either_quote=True,
    optional_semicolons=True,
)
GO = Syntax(
    "go",
    (_DOUBLE, _CHARACTER, "`[^`]*+`?"),
    _SLASHES,
    f"{_ASSIGNING} <-, ||, &&, {_COMPARING}, + - | ^, * / % << >> & &^",
    unary="!",
    keywords="return case if for switch range",
    optional_semicolons=True,
)
RUST = Syntax(
    "rs",
    (r'(?:(?<=\Wr)|(?<=br))(?P<tag>#*)"(?s:.*?)(?:"(?P=tag)|\Z)', _LONG_DOUBLE, _CHARACTER),
    _SLASHES,
    f"{_ASSIGNING.removesuffix('?')}, .. ..=, ||, &&, {_COMPARING}, |, ^, &, {_ARITHMETIC}, as",
    unary="! mut",
    keywords="return if while match in",
)
C = Syntax(
    "c h cc cpp cxx hh hpp hxx",
    (r'(?<=R)"(?P<tag>\w*)\((?s:.*?)(?:\)(?P=tag)"|\Z)', _DOUBLE, _CHARACTER),
    _SLASHES,
    _C_LEVELS,
    joins_strings=True,
)
JAVA = Syntax("java", (_TRIPLE, _DOUBLE, _CHARACTER), _SLASHES, _C_LEVELS.replace("=>", "->"))
C_SHARP = Syntax(
    "cs",
    (
        r'(?:(?<=@)|(?<=@\$))"(?:[^"]|"")*+"?',
        r'"""(?s:.*?)(?:"""|\Z)',
        _DOUBLE,
        _CHARACTER,
    ),
    _SLASHES,
    _C_LEVELS,
)
RUBY = Syntax(
    "rb rake gemspec ru gemfile rakefile",
    (_HEREDOC, _RUBY_DOUBLE, rf"(?<![\w$?]){_SINGLE}", _REGEX),
    r"(?<![$?])#(?!\{).*|^=begin\b(?s:.*?)(?:^=end\b|\Z)",
    f"and or not, {_ASSIGNING}, .. ..., ||, &&, {_COMPARING}, | ^, &, {_ARITHMETIC}",
    unary="! ~",
    keywords="return if unless elsif while until when",
    either_quote=True,
    optional_semicolons=True,
)
YAML = Syntax("yml yaml", (_YAML_STRING,), _HASH, either_quote=True, indented=True)
JSON = Syntax("json jsonc json5", (_DOUBLE, _SINGLE), _SLASHES, either_quote=True)
TOML = Syntax(
    "toml pipfile",
    (_TRIPLE, r"'''(?s:.*?)(?:'''|\Z)", _DOUBLE, r"'[^'\n]*+'?"),
    "#.*",
    either_quote=True,
)
# Its strings are its code spans and fenced blocks.
MARKDOWN = Syntax(
    "md mdx markdown",
    (
        r"(?<![^\s>])(?P<fence>```+|~~~+)[ ]*(?P<language>\w*)[^`\n]*$"
        r"(?P<code>(?s:.*?))(?:^[ \t>]*(?P<closing>(?P=fence)[`~]*)[ \t]*$|\Z)",
        r"(?<!`)`[^`\n]++`(?!`)",
    ),
    r"<!--(?s:.*?)(?:-->|\Z)",
)

_BY_SUFFIX = {
    suffix: syntax
    for syntax in (PYTHON, SCRIPT, GO, RUST, C, JAVA, C_SHARP, RUBY, YAML, JSON, TOML, MARKDOWN)
    for suffix in syntax.suffixes.split()
}
_NAMED = {
    "python": PYTHON,
    "javascript": SCRIPT,
    "typescript": SCRIPT,
    "rust": RUST,
    "csharp": C_SHARP,
    "ruby": RUBY,
}
# For a fenced block in any other language.
_UNKNOWN = Syntax("", ("(?!)",), "(?!)")


def syntax_named(language: str) -> Syntax:
    """That of a fenced block."""
    syntax = _NAMED.get(language.lower()) or _BY_SUFFIX.get(language.lower())
    return syntax if syntax and syntax is not MARKDOWN else _UNKNOWN


def syntax_of(path: str) -> Syntax | None:
    stem, suffix = splitext(basename(path).lower())
    return _BY_SUFFIX.get(suffix[1:] or (stem if stem.endswith("file") else ""))
