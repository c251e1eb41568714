"""Compares tokens of code without their layout: what a formatter may add, remove or indent.

A plain folder lacks a quote's earlier version. There a quote of Python that is indented as a whole
is present, and a line that a formatter has joined to the rest of its expression may count as
changed.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from wikifact_cli.checkout import syntax as languages
from wikifact_cli.checkout.lexer import CLOSERS, PAIRS, Token
from wikifact_cli.checkout.syntax import Syntax

# How many brackets in a row are counted.
_RUN = 9


def match_at(quote: Sequence[Token], code: Sequence[Token], at: int) -> dict[int, int] | None:
    """The place in the code of each of the quote's tokens that it has, if it stands there."""
    places: dict[int, int] = {}
    skipped = ""
    for number, token in enumerate(quote):
        if token.optional and token.is_paired and not token.unsure:
            continue
        while at < len(code):
            other = code[at]
            same = token.text == other.text and token.kind == other.kind
            if same and not (other.optional and _needs_a_later(quote, number, code, at)):
                if not (token.optional and _is_for_the_next(quote, number, code, at)):
                    places[number] = at
                    at, skipped = at + 1, ""
                break
            if not (other.optional and (places or number)):
                break
            at, skipped = at + 1, skipped + other.text
        if number not in places and not _may_lack(quote, number, code, at, skipped):
            return None
    return places or None


def _needs_a_later(quote: Sequence[Token], number: int, code: Sequence[Token], at: int) -> bool:
    """Whether the quote's token must pass over its like in the code, which is optional."""
    token = quote[number]
    if token.is_paired:
        # Brackets that matter may not borrow their ends from two pairs that do not.
        return not token.optional
    if token.text not in CLOSERS:
        return False
    ours = takewhile(lambda each: each.text == token.text, quote[number : number + _RUN])
    theirs = (each for each in code[at : at + _RUN] if not each.optional)
    needed = takewhile(lambda each: each.text == token.text, theirs)
    return len(list(needed)) >= len(list(ours))


def _is_for_the_next(quote: Sequence[Token], number: int, code: Sequence[Token], at: int) -> bool:
    """Of `((`, where the code has one, the bracket that is not optional gets it."""
    text = quote[number].text
    if text not in "()}" or code[at].optional:
        return False
    needed = 0
    for token in quote[number + 1 : number + _RUN]:
        if token.text != text:
            break
        needed += not token.optional
    return any(token.text != text for token in code[at : at + needed + 1])


def _may_lack(
    quote: Sequence[Token], number: int, code: Sequence[Token], at: int, skipped: str
) -> bool:
    """An optional token that ends something may be missing only where the code ends it too."""
    token = quote[number]
    if not (token.optional and token.unsure) or token.text in PAIRS:
        return token.optional
    other = next((code[n] for n in range(at, len(code)) if code[n].kind == "code"), None)
    if other is None:
        return token.text != ","
    if other.text in CLOSERS or other.text == "```":
        return True
    if token.text == ",":
        return "}" in skipped or other.text in (">", "{")
    if token.text == "}":
        return "," in skipped or other.text in (",", ";")
    if token.is_paired and number + 1 < len(quote):
        return True
    goes_on = number + 1 < len(quote) and quote[number + 1].text == other.text
    is_new_line = other.starts_line and (other.is_operand or other.text in "@#([{*")
    if token.text == ";":
        return is_new_line or "," in skipped
    return is_new_line or goes_on or bool(skipped) or other.text in (";", ":")


def same_nesting(
    quote: Sequence[Token], code: Sequence[Token], places: dict[int, int], syntax: Syntax
) -> bool:
    """Whether each line lies under the same line. The width of an indent does not count."""
    lines = [
        (number, ours, theirs)
        for number, at in places.items()
        if (ours := quote[number].indent) is not None and (theirs := code[at].indent) is not None
    ]
    if len(lines) < 2:
        return True
    quoted, found = [line[1] for line in lines], [line[2] for line in lines]
    if quoted[0] == found[0] > 0 and any(a != b for _, a, b in lines if max(a, b) < found[0]):
        return False
    if _nesting(quoted) == _nesting(found):
        return True
    opens_block = [quote[number - 1].text == ":" for number, *_ in lines[1:]]
    if syntax is languages.PYTHON and any(opens_block) and len(set(quoted)) == 1:
        # No Python is written so: it lost its indents when it was copied.
        return True
    # A quote often starts at its first word, without the indent before it.
    is_cut = not lines[0][0] and quoted[0] < 1 and (syntax is languages.PYTHON or quoted[1] >= 1)
    return is_cut and quoted[1:] == found[1:] and (found[1] > found[0] or not opens_block[0])


def without_outer_quotes(quote: list[Token], first: Token) -> list[Token]:
    """A string on a line of its own may have been joined to those above and below it."""
    marks = [token for token in quote if token.kind == "code" and token.text in ('"', 'b"')]
    if len(marks) < 2:
        return quote
    start = marks[0] is quote[0] and not quote[0].within and first.kind == "string"
    return quote[start : len(quote) - (marks[-1] is quote[-1] and marks[-2].starts_line)]


def _nesting(indents: list[float]) -> list[tuple[int | None, bool]]:
    """For each line, the nearest above that is indented no further, and whether equally far."""
    nesting: list[tuple[int | None, bool]] = []
    above: list[int] = []
    for line, indent in enumerate(indents):
        while above and indents[above[-1]] > indent:
            above.pop()
        nesting.append((above[-1], indents[above[-1]] == indent) if above else (None, False))
        above.append(line)
    return nesting


def depths(tokens: Sequence[Token]) -> dict[Token, int]:
    """For each token that starts a line, how many of these lines it is indented under."""
    indents: list[float] = []
    found = {}
    for token in tokens:
        if token.indent is not None:
            indents = [indent for indent in indents if indent < token.indent]
            found[token] = len(indents)
            indents.append(token.indent)
    return found


def essence(tokens: Sequence[Token]) -> Iterator[str]:
    """What is left of some code without its layout."""
    starts = [token for token in tokens if token.indent is not None]
    lines = dict(zip(starts, _nesting([token.indent or 0 for token in starts]), strict=True))
    for token in tokens:
        if token in lines:
            yield f"\n{lines[token]}"
        # With nothing after it, a comma makes a tuple.
        if not token.optional or (token.text == "," and token.unsure):
            yield token.kind[:3] + token.text
