"""Code as tokens in one spelling, each marked if a formatter may add or remove it.

Quote style, joined strings, trailing commas, needless brackets and the spelling of numbers are
layout, but only in a language where they mean nothing: `'a'` and `"a"` differ in C, as `(a,)` and
`(a)` do in Python. Indentation counts where a line of Python or YAML enters or leaves a block.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from wikifact_cli.checkout import syntax as languages
from wikifact_cli.checkout.syntax import ASSIGNMENT, COMMA, UNARY, Syntax

# Chinese, Japanese and Thai are wrapped between any two characters, so each is a token.
WORD = r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+"
_NUMBER = r"(?:\d[\d_]*+(?:\.(?![.a-df-zA-DF-Z_])[\d_]*+)?|(?<![\w.)\]])\.\d+)(?:[eE][+-]?\d+)?\w*"
_OPERATOR = (
    r"\.\.[.=]?|<=>|[=!]==?|[-=]>|=~|:[:=]|\+\+|--|\?\."
    r"|(?:\*\*|//|<<|>>>?|&&|&\^|\|\||\?\?|[-+*/%<>&|^])=?"
)
_CODE = re.compile(rf"\\(?:\n|\Z)|(?P<number>{_NUMBER})|(?P<word>{WORD})|{_OPERATOR}|\S")
_DATA = re.compile(rf"(?P<word>{WORD})|\S")
_PROSE_WORD = WORD.replace(r"\W", r"\W_")
_PROSE = re.compile(
    rf"""(?P<rule>(?<![^\n])[ ]*(?:[-*_][ ]*){{3,}}$|(?<=[|:])[ ]*-+(?=:?[ ]*(?:\||$)))
    |(?P<bullet>(?<![^\n])[ \t>]*[-*+](?=[ \t]))|(?P<quoted>(?<![^\n])[ ]*>)
    |(?P<word>{_PROSE_WORD})|(?P<mark>[*_]+)|\\(?=[^\w\s]|_)|\S""",
    re.VERBOSE | re.MULTILINE,
)
_IN_STRING = re.compile(rf"\\(?s:.)|\s+|{WORD}|\S")
_IN_RAW_STRING = re.compile(rf"\s+|{WORD}|\S")
_COMMENT_MARKER = re.compile(r"#+[:!]?|//[/!]?|/\*+|<!--|=begin")
_COMMENT_MARGIN = re.compile(r"\n[ \t]*\*(?!/)")
_PREFIX = re.compile(r"(?<!\w)[rbfut]{1,2}\Z", re.IGNORECASE)
_DELIMITER = re.compile(r"""\"\"\"|'''|["'`/]|""")
_DECIMAL = re.compile(r"(\d*)(?:(\.)(\d*?)0*)?(?:e\+?(-?)0*(\d+))?([a-z]\w*)?")
PAIRS = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(PAIRS.values())
_ATOM = 99
_BEFORE_A_UNION = frozenset({"", "=", ":", "(", "<", ",", "[", "=>", "as", "?", "extends"})
_BEFORE_A_BARE_TUPLE = frozenset({"", "=", "return", "for", "in", "with", "del", "import", "yield"})

Kind = Literal["code", "string", "comment"]


@dataclass(slots=True, eq=False)
class Token:
    text: str
    kind: Kind
    start: int
    end: int
    # What to put before a fragment that starts here, so that it is read as this is.
    within: str = ""
    is_operand: bool = False
    starts_line: bool = False
    # Whether a formatter may add or remove it, and whether that rests on text beyond the ends.
    optional: bool = False
    unsure: bool = False
    is_paired: bool = False
    # Its column, if it starts a statement or an entry whose indentation has a meaning.
    indent: float | None = None


def read(source: str, syntax: Syntax, start: int = 0, end: int | None = None) -> list[Token]:
    """The start lies outside strings and comments. Brackets need not be balanced."""
    end = len(source) if end is None else end
    lexer = _Lexer(source, syntax)
    for found in syntax.scanner.finditer(source, start, end):
        if found["comment"]:
            lexer.code(start, found.start())
            lexer.comment(*found.span())
        elif syntax is languages.MARKDOWN and found["fence"]:
            lexer.code(start, found.start())
            lexer.fenced(found)
        else:
            lexer.string(start, *found.span())
        start = found.end()
    lexer.code(start, end)
    if syntax is languages.MARKDOWN:
        _mark_emphasis(lexer.tokens, source)
        return lexer.tokens
    _Punctuation([t for t in lexer.tokens if t.kind == "code"], syntax, source).mark()
    if syntax is languages.SCRIPT:
        _mark_jsx_spaces(lexer.tokens)
    return [part for token in lexer.tokens for part in _characters(token)]


def _characters(token: Token) -> Iterator[Token]:
    """`> >` closes two generics as `>>` does."""
    yield token
    if token.kind == "code" and token.text in (
        ">>",
        ">>>",
        ">=",
        ">>=",
        "||",
        "&&",
        "?.",
        "--",
        "**",
    ):
        rest, token.text, token.end = token.text[1:], token.text[0], token.start + 1
        yield from (Token(c, "code", at, at + 1) for at, c in enumerate(rest, token.end))


class _Lexer:
    def __init__(self, source: str, syntax: Syntax) -> None:
        self.source, self.syntax = source, syntax
        self.tokens: list[Token] = []
        self._last_code: Token | None = None
        # The end of the last string, and the marker of the last comment.
        self._closing: Token | None = None
        self._marker = ""

    def code(self, start: int, end: int) -> None:
        syntax = self.syntax
        pattern = _CODE if syntax.levels else _PROSE if syntax is languages.MARKDOWN else _DATA
        for found in pattern.finditer(self.source, start, end):
            text, group = found[0], found.lastgroup
            if text[0] == "\\" and pattern is not _DATA:
                continue
            if group == "number":
                text = _number(text, syntax)
            elif group in ("rule", "bullet", "quoted"):
                text = {"rule": "---", "bullet": "-", "quoted": ">"}[group]
            elif text == "'" and syntax is languages.YAML:
                text = '"'
            token = self._add(text, "code", found.end() - len(found[0].lstrip()), found.end())
            token.is_operand = group in ("word", "number")
            token.optional = group == "quoted"

    def comment(self, start: int, end: int) -> None:
        found = _COMMENT_MARKER.match(self.source, start)
        marker = found[0] if found else ""
        goes_on = marker == self._marker and self.tokens[-1].kind == "comment"
        self._add(marker, "comment", start, start + len(marker)).optional = goes_on
        self._marker = marker
        within = f"{marker}\n" if marker.startswith("/*") else f"{marker} "
        margins = {m.end() - 1 for m in _COMMENT_MARGIN.finditer(self.source, start, end)}
        for word in _DATA.finditer(self.source, start + len(marker), end):
            token = self._add(word[0], "comment", *word.span(), within=within)
            token.optional = word.start() in margins

    def fenced(self, block: re.Match[str]) -> None:
        """Formatters of Markdown format its code too."""
        language = block["language"]
        self._add(f"```{language}", "code", block.start(), block.start("code"))
        opening = f"{block['fence']}{language}\n"
        for token in read(self.source, languages.syntax_named(language), *block.span("code")):
            token.within = opening + token.within
            self.tokens.append(token)
        if block["closing"]:
            self._add("```", "code", *block.span("closing"), within=opening)

    def string(self, code_start: int, start: int, end: int) -> None:
        """Reads the code before it too, which may end in the string's prefix."""
        source, syntax = self.source, self.syntax
        found = _PREFIX.search(source, max(code_start, start - 2), start)
        prefix = found[0].lower() if found and syntax is languages.PYTHON else ""
        self.code(code_start, start - len(prefix))
        quote = found[0] if (found := _DELIMITER.match(source, start, end)) else ""
        is_closed = end - start >= 2 * len(quote) and source.endswith(quote, start, end)
        inner = start + len(quote), end - len(quote) * is_closed
        if self._is_quoted_key(*inner, end):
            self._add(source[slice(*inner)], "code", start, end).is_operand = True
            return
        spelt = '"' if syntax.either_quote and quote not in ("`", "/") else quote
        before, joined = self._last_code, self._closing
        opening = self._add("b" * ("b" in prefix) + spelt, "code", start - len(prefix), inner[0])
        opening.is_operand = True
        is_docstring = (
            syntax is languages.PYTHON
            and len(quote) == 3
            and opening.starts_line
            and (before is None or before.text == ":" or before.is_operand or before.text in ")]}")
        )
        if syntax.joins_strings and joined and joined is before and not is_docstring:
            joined.optional = opening.optional = quote != "'" or syntax.either_quote
        elif joined and self._adds_strings(quote):
            joined.optional = self.tokens[-2].optional = opening.optional = True
        within = ("" if is_docstring else "_ = ") + prefix + quote
        for text, first, last in self._contents(*inner, prefix, quote):
            token = self._add(text, "string", first, last, within)
            token.optional = text.isspace() and (is_docstring or syntax is languages.MARKDOWN)
        if is_closed:
            self._closing = self._add(spelt, "code", inner[1], end, within)
            self._closing.is_operand, self._closing.starts_line = True, False

    def _adds_strings(self, quote: str) -> bool:
        """clang-format breaks a long string of Java or C# with a `+`."""
        is_sum = [token.text for token in self.tokens[-3:-1]] == ['"', "+"]
        return is_sum and quote == '"' and self.syntax in (languages.JAVA, languages.C_SHARP)

    def _is_quoted_key(self, start: int, end: int, after: int) -> bool:
        before = self._last_code.text if self._last_code else "{"
        return (
            self.syntax is languages.SCRIPT
            and self.source.startswith((":", "?:"), after)
            and self.source[start:end].replace("$", "_").isidentifier()
            and before not in ("?", "case")
        )

    def _contents(
        self, start: int, end: int, prefix: str, quote: str
    ) -> Iterator[tuple[str, int, int]]:
        """Spelt as in double quotes. What is interpolated gets a mark, and loses its spaces."""
        source, syntax = self.source, self.syntax
        plain = quote[:1] == "'" and syntax in (languages.RUBY, languages.YAML, languages.TOML)
        is_raw = "r" in prefix or (plain and syntax is not languages.RUBY)
        sigil = None
        if "f" in prefix or "t" in prefix:
            sigil = ""
        elif (syntax, quote) in ((languages.SCRIPT, "`"), (languages.RUBY, '"')):
            sigil = "$" if quote == "`" else "#"
        depth, skip, in_format = 0, -1, False
        for found in (_IN_RAW_STRING if is_raw else _IN_STRING).finditer(source, start, end):
            text, (first, last) = found[0], found.span()
            if first == skip or (text == "\\\n" and not is_raw):
                continue
            if depth:
                depth += (text == "{") - (text == "}")
                in_format = bool(depth) and (in_format or (text == ":" and sigil == ""))
                if in_format or not text.isspace():
                    yield text.replace("'", '"'), first, last
                continue
            doubled = source.startswith(text, last, end)
            if doubled and (
                (sigil == "" and text in "{}") or (text == "'" and syntax is languages.YAML)
            ):
                skip = last
            elif text == "{" and sigil is not None and source.endswith(sigil, start, first):
                depth, text = 1, "{…"
            elif text in ("\\'", '\\"') and not (plain and text == '\\"'):
                text = text[1]
            elif text == "\\" and is_raw:
                text = "\\\\"
            elif plain and text[0] == "\\" and text != "\\\\":
                text = f"\\{text}"
            elif text[:2] in ("\\x", "\\u", "\\U"):
                text = text[:2]
            elif source[first - 2 : first] in ("\\x", "\\u", "\\U") and not is_raw:
                digits = {"x": 2, "u": 4, "U": 8}[source[first - 1]]
                text = text[:digits].lower() + text[digits:]
            yield text, first, last

    def _add(self, text: str, kind: Kind, start: int, end: int, within: str = "") -> Token:
        token = Token(text, kind, start, end, within)
        if kind == "code":
            last = self._last_code
            gap = self.source[last.end : start] if last else "\n"
            token.starts_line = "\n" in gap and not gap.rstrip(" \t").endswith("\\\n")
            self._last_code = token
        self.tokens.append(token)
        return token


def _number(text: str, syntax: Syntax) -> str:
    text = text.lower().replace("_", "")
    if not (found := _DECIMAL.fullmatch(text)):
        return text
    whole, point, fraction, sign, exponent, suffix = found.groups("")
    # JavaScript has one type of number. Elsewhere 1.0 is not 1.
    point = point if fraction or syntax is not languages.SCRIPT else ""
    return f"{whole or 0}{point}{fraction}{exponent and 'e'}{sign}{exponent}{suffix}"


def _mark_jsx_spaces(tokens: list[Token]) -> None:
    """Where JSX is wrapped at a space, the space is written `{" "}`."""
    for at, token in enumerate(tokens):
        if token.text == " " and "".join(t.text for t in tokens[at - 2 : at + 3]) == '{" "}':
            for part in tokens[at - 2 : at + 3]:
                part.optional = True


def _mark_emphasis(tokens: list[Token], source: str) -> None:
    opened: list[Token] = []
    for token in tokens:
        if token.kind != "code" or token.within or token.text.strip("*_"):
            continue
        token.text = "*" * len(token.text)
        before, after = source[token.start - 1 : token.start], source[token.end : token.end + 1]
        if opened and "\n\n" in source[opened[-1].end : token.start]:
            opened.clear()
        if opened and before.strip() and not after.isalnum():
            opened.pop().optional = token.optional = True
        elif after.strip() and not before.isalnum():
            opened.append(token)


@dataclass
class _Group:
    """What a pair of brackets holds directly. A fragment may lack either bracket."""

    opener: int | None
    is_call: bool = False
    loosest: int = _ATOM
    commas: int = 0
    has_statements: bool = False
    # Whether it has come to a match arm's value, a loop's names, or a `return`.
    in_arm: bool = False
    in_loop_names: bool = False
    leaves: bool = False


class _Punctuation:
    """Marks the commas, semicolons and brackets that say nothing, and notes indentation."""

    def __init__(self, code: list[Token], syntax: Syntax, source: str) -> None:
        self.code, self.syntax, self.source = code, syntax, source
        # How tightly each token holds what follows it. None for an operand.
        self._binds: list[int | None] = []
        self._groups = [_Group(None)]
        # The last bracket that closed one from before the start.
        self._unopened: int | None = None

    def mark(self) -> None:
        for at, token in enumerate(self.code):
            self._note_indent(at, token)
            self._binds.append(self._binding(at, token))
            group = self._groups[-1]
            if token.text in PAIRS:
                self._groups.append(_Group(at, self._is_call(at)))
            elif token.text in CLOSERS:
                self._close(self._groups.pop(), at)
                self._groups = self._groups or [_Group(None)]
            elif token.text == ",":
                self._comma(at, group)
            elif token.text == ";":
                self._semicolon(at, group)
            elif token.text == "|" and self.syntax is languages.SCRIPT:
                token.optional = self._text(at - 1) in _BEFORE_A_UNION
        while len(self._groups) > 1:
            self._close(self._groups.pop(), None)
        for token, following in pairwise(self.code if self.syntax is languages.SCRIPT else ()):
            # JavaScript returns nothing if the value is on the next line.
            if token.text == "return" and not following.starts_line and following.text not in ";}":
                token.text = "return…"

    def _text(self, at: int) -> str:
        return self.code[at].text if 0 <= at < len(self.code) else ""

    def _note_indent(self, at: int, token: Token) -> None:
        if not self.syntax.indented or len(self._groups) > 1:
            return
        is_yaml = self.syntax is languages.YAML
        after_dash = is_yaml and self._text(at - 1) == "-" and self.code[at - 1].indent is not None
        if token.starts_line or (after_dash and self.code[at - 1].end < token.start):
            line = self.source.rfind("\n", 0, token.start) + 1
            column = len(self.source[line : token.start].expandtabs())
            # A list may stand in its key's column, or to the right of it.
            token.indent = column + 0.5 * (is_yaml and token.text == "-")

    def _binding(self, at: int, token: Token) -> int | None:
        text, group, syntax = token.text, self._groups[-1], self.syntax
        if text in CLOSERS or (self._text(at - 1) == "." and token.is_operand):
            return None
        if text in PAIRS or text == ";":
            return 0
        level = syntax.precedence.get(text)
        if text in ("for", "yield") or (text == "function" and syntax is languages.SCRIPT):
            group.loosest, group.in_loop_names = -1, text == "for"
        elif text == "in" and group.in_loop_names:
            group.in_loop_names = False
            return 0
        elif text == "not" and self._text(at - 1) == "is":
            level = syntax.precedence.get("is")
        elif text in ("-", "+", "*", "&", "^") and at and self._binds[-1] is not None:
            level = UNARY
        group.in_arm |= text == "=>" and syntax is languages.RUST
        group.leaves |= text in ("return", "break", "continue")
        if level is None:
            return 0 if text in syntax.leading_words else None
        if text != "," and not token.optional:
            group.loosest = min(group.loosest, level)
        return level

    def _is_call(self, at: int) -> bool:
        token = self.code[at]
        if not at or token.indent is not None:
            return False
        before = self.code[at - 1]
        if before.text == "async" or (before.text == "import" and self.syntax is languages.PYTHON):
            return False
        # `f<T>(x)`, `f?.(x)` and Rust's `m!(x)`.
        if before.text in (">", ">>", "?.", "!") and before.end == token.start:
            return before.text != "!" or (at > 1 and self._binds[at - 2] is None)
        return self._binds[at - 1] is None

    def _comma(self, at: int, group: _Group) -> None:
        token, following = self.code[at], self._text(at + 1)
        is_rust, is_python = self.syntax is languages.RUST, self.syntax is languages.PYTHON
        opener = "" if group.opener is None else self._text(group.opener)
        if following in CLOSERS or following in (">", ">>") or (is_rust and following == "{"):
            # The comma makes the tuple in `(x,)`, and in Python's `a[x,]`.
            is_tuple = (opener == "(" and not group.is_call and (is_python or is_rust)) or (
                opener == "[" and group.is_call and is_python
            )
            if group.opener and self._text(group.opener - 1) in ("import", "with"):
                is_tuple = False
            makes_tuple = is_tuple and not group.commas and following in CLOSERS
            token.optional = not makes_tuple and self._text(at - 1) not in (",", "[")
        elif is_rust and (group.in_arm or self._text(at - 1) == "}"):
            token.optional = True
        elif not following or (is_rust and not opener):
            token.optional = token.unsure = True
        group.in_arm = False
        if not token.optional:
            group.commas += 1
            group.loosest = min(group.loosest, COMMA)

    def _semicolon(self, at: int, group: _Group) -> None:
        token, following = self.code[at], self._text(at + 1)
        in_header = group.opener is not None and self._text(group.opener) == "("
        if self.syntax.optional_semicolons:
            # Without it, JavaScript reads on into such a line.
            needed = self.syntax is languages.SCRIPT and following in ("(", "[", "`", "+", "-", "/")
            needed &= self._text(at - 1) not in ("", "{", "}")
            token.optional = token.unsure = not (in_header or needed)
        elif self.syntax is languages.RUST and group.leaves and following in ("}", ""):
            token.optional = token.unsure = True
        group.has_statements |= not token.optional
        group.leaves = False

    def _close(self, group: _Group, closer: int | None) -> None:
        ends = [self.code[at] for at in (group.opener, closer) if at is not None]
        if ends[0].text in "()":
            optional = bool(self.syntax.levels) and self._is_redundant(group, closer)
        else:
            optional = ends[0].text in "{}" and self._is_lone_block(group, closer)
        at_edge = group.opener == 0 or closer == len(self.code) - 1
        if group.opener is None and self.syntax is languages.PYTHON:
            # What came before lay inside a bracket, where a line's indent means nothing.
            for token in self.code[self._unopened : closer]:
                token.indent = None
            self._unopened = closer
        for token in ends:
            token.is_paired = len(ends) == 2
            token.optional = optional
            token.unsure = optional and (at_edge or not token.is_paired or group.commas > 0)

    def _is_lone_block(self, group: _Group, closer: int | None) -> bool:
        """Round the one expression of a Rust closure or match arm."""
        if self.syntax is not languages.RUST or group.has_statements:
            return False
        if group.opener is None:
            return True
        is_empty = closer == group.opener + 1
        return self._text(group.opener - 1) in ("=>", "|", "||") and not is_empty

    def _is_redundant(self, group: _Group, closer: int | None) -> bool:
        opener, loosest = group.opener, group.loosest
        if opener is not None and closer == opener + 1:
            named_by = {languages.PYTHON: "class", languages.SCRIPT: "new"}.get(self.syntax)
            return self._text(opener - 2) == named_by and self._text(closer + 1) != "."
        if group.is_call:
            return False
        right = self._holds_from_the_right(closer)
        if opener is None:
            return right <= ASSIGNMENT or loosest >= right
        starts_statement = not opener or self.code[opener].indent is not None
        before = "" if starts_statement else self._text(opener - 1)
        after = "" if closer is None else self._text(closer + 1)
        left = 0 if starts_statement else self._binds[opener - 1] or 0
        if self.syntax is languages.SCRIPT:
            is_construction = self._text(opener + 1) == "new" and loosest == UNARY
            if is_construction and closer and self._text(closer - 1) == ")":
                return True
            if self._text(opener + 1) == "{" and before in ("=>", ";") and after != "=>":
                return False
            if self._text(opener + 1) == "<" and (closer is None or self._text(closer - 1) == ">"):
                return True
            if closer == opener + 2 and after == "=>":
                return True
        if loosest == COMMA:
            is_bare = len(self._groups) == 1 and (not right or after in ("=", "in"))
            return (
                self.syntax is languages.PYTHON
                and before in _BEFORE_A_BARE_TUPLE
                and left <= ASSIGNMENT
                and (is_bare or (before, after) == ("for", "in"))
            )
        if loosest == ASSIGNMENT:
            return left <= ASSIGNMENT and right < ASSIGNMENT
        # Most operators group from the left. Comparisons chain; `**` and prefixes do not.
        precedence = self.syntax.precedence
        from_left = loosest < UNARY and loosest not in (precedence["=="], precedence["<"])
        from_right = before == "**" or (
            self.syntax is languages.PYTHON and self._binds[opener + 1 : opener + 2] == [left]
        )
        clears_left = loosest > left or (loosest == left and from_right)
        return clears_left and (loosest > right or (loosest == right and from_left))

    def _holds_from_the_right(self, closer: int | None) -> int:
        if closer is None or closer + 1 == len(self.code):
            return 0
        token = self.code[closer + 1]
        text, level = token.text, self.syntax.precedence.get(token.text)
        if text in CLOSERS or text in (";", ":", "for", "{"):
            return 0
        if self.syntax is languages.PYTHON:
            if token.starts_line and len(self._groups) <= 1 and text not in ("and", "or", "."):
                return 0 if level is None or text in ("if", "else", "@", "await") else level
            if text == "not":
                return self.syntax.precedence["in"]
        elif self.syntax.optional_semicolons and token.starts_line and token.is_operand:
            return 0 if level is None or level == UNARY else level
        if text in (".", "?.", "(", "[", "->", "?") and level is None:
            return _ATOM - 1
        # An operand follows a cast.
        return _ATOM + 1 if level is None else level
