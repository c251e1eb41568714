"""Finds a quote in a text, however it was copied."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from wikifact.domain.masks import MASK
from wikifact_cli.checkout import layout, lexer
from wikifact_cli.checkout.syntax import MARKDOWN, PYTHON, Syntax
from wikifact_cli.checkout.text import TOKEN, Text, normal, skeleton, tokens, without_marker, words

ELLIPSIS_LINES = 200

_FENCED = re.compile(r"```[\w+-]*\n(.*)\n```|`([^`]+)`", re.DOTALL)
_NUMBER = re.compile(
    r"""[ ]*+(?:[^\s:]{1,300}:(?=\d+[:-])|[^\s:]{1,300}?\.\w+-(?=\d+-))?
    L?(?P<number>\d{1,7})(?P<mark>\t|[ ]*[→|│]|:(?:\d+:)?|-|[ ]{2}|[ ]|$)""",
    re.VERBOSE,
)
_DOTS = r"(?:\.{3,}+|…|⋮)"
_OMITTED_LINE = re.compile(
    rf"\s*+(?:(?:#|//|--|/\*|<!--)\s*+{_DOTS}.*|[\[(]?{_DOTS}(?:[\w ]*+{_DOTS})?[\])]?,?|--)\s*"
)
_GAP = re.compile(rf"(\[{_DOTS}\]|(?<!\S)\({_DOTS}\)|{_DOTS}|{re.escape(MASK)})")

# comment: switched off, by a comment whose marker the quote lacks, a string or an `#if 0`.
# fragment: part of a longer expression, or spaced in a way that means something else.
# opening: only the start of its line, or some of a string's text.
# Each may be how it was quoted, or a change since.
Flaw = Literal["comment", "fragment", "opening"]
SOUNDEST_FIRST: tuple[Flaw | None, ...] = (None, "opening", "fragment", "comment")

# A quote may start with lines of brackets, which are in no skeleton.
_BRACKET_LINES = 8
_NEIGHBOURS = 4
# The star that starts each line of a block comment.
_MARGIN = re.compile(r"\s*\*[\s/]")
_MID_WORD = re.compile(r"(?<=\w)\w")
_OTHER_QUOTE = str.maketrans("'\"", "\"'")
_STATEMENT = re.compile(
    r"""\s*+(?:[\w.\[\]"']++(?::.*)?[ ]*=|[\w.]++\(
    |(?:def|class|import|return|if|for)[ ]\w.*(?<![.!?])$)""",
    re.MULTILINE | re.VERBOSE,
)
_GAP_CHARS = 40_000
_EDGE_CHARS = 12
# Each is tried at the seam, which NUL marks, between the quote and what the file has beside it.
_OTHER_START = re.compile(r"\w-\0\w|(?:\d[.,:]|(?<!\S)-)\0\d")
_OTHER_END = re.compile(r"\w\0-\w|\d\0(?:[.:]\d|,\d{3}\b)")
_LONGER_START = re.compile(r"(?:\w[./]|[!$@]|\bnot )\0\w")
_LONGER_END = re.compile(
    r"""\w\0[./:@]\w|\d\0\s*(?:\*\*?|<<|[/+])\s*[\w(]|\d\0\s+-\s+\d|\0\s*(?:&&|\|\||\?\?)\s
    |\b(?:[Tt]rue|[Ff]alse)\0\s+(?:and|or|if)\s""",
    re.VERBOSE,
)
_GOES_ON = re.compile(r"""(?<=[\w"')\]])(?![\s,)\]}]*+(?:#|//|/\*|;|--\s|<!--))(?:[(\[]|\W*+\w)""")
_PROSE_FILES = (".md", ".mdx", ".markdown", ".rst")
_OWN_NUMBER = re.compile(r"\d\s*[-:|]?\s*\0")
_CODE = re.compile(r"[={}]|\w\(|;\s*$|^\s*[A-Z]{3,} |\s--?\w", re.MULTILINE)

# For each mask in the quote's order, its text on each line that it may stand on.
# It is compared here, and never stored or sent.
Spans = list[list[str]]


@dataclass(frozen=True, slots=True)
class Piece:
    # Its tokens, with a space at each end that must be the end of a token in the file too.
    needle: str
    written: str
    # How many lines after the previous piece it may start.
    reach: int = 0
    # Whether a mask stands before it, and after it on its line. A mask stands for something.
    after_mask: bool = False
    before_mask: bool = False


@dataclass(frozen=True, slots=True)
class Variant:
    """A way to read a quote: as written, without line numbers, or with its gaps open."""

    pieces: tuple[Piece, ...]
    # Whether line numbers were taken off.
    numbered: bool = False
    gapped: bool = False
    # Whether it is sought in comments without their markers, and whether it had markers itself.
    rewrapped: bool = False
    marked: bool = False


def _variants(quote: str) -> Iterator[Variant]:
    """The most literal first: dots and numbers may be the file's own."""
    text = normal(quote)
    yield from _literal_and_gapped(text, numbered=False)
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1] or fenced[2] or ""
        yield from _literal_and_gapped(text, numbered=False)
    if bare := without_numbers(text):
        text = bare
        yield from _literal_and_gapped(text, numbered=True)
    lines = [line for line in text.split("\n") if line.strip()]
    unmarked = [without_marker(line) for line in lines]
    words = "\n".join(line if u is None else u for line, u in zip(lines, unmarked, strict=True))
    if pieces := _pieces(words):
        yield Variant(pieces, rewrapped=True, marked=None not in unmarked)


def is_blank(quote: str) -> bool:
    return not _GAP.sub("", normal(quote)).strip()


def _literal_and_gapped(text: str, numbered: bool) -> Iterator[Variant]:
    if is_blank(text):
        return
    yield Variant((Piece(" " + tokens(text), text),), numbered)
    opened = "\n".join("…" if _OMITTED_LINE.fullmatch(line) else line for line in text.split("\n"))
    if _GAP.search(opened) and (pieces := _pieces(opened)):
        yield Variant(pieces, numbered, gapped=True)


def _pieces(text: str) -> tuple[Piece, ...]:
    parts = ["", *_GAP.split(text), ""]
    pieces: list[Piece] = []
    reach, masked = 0, False
    for before, part, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        masked |= before == MASK
        reach += ELLIPSIS_LINES if before not in ("", MASK) else 0
        if not part.strip():
            reach += part.count("\n")
            continue
        reach += part[: -len(part.lstrip())].count("\n")
        trailing = part[len(part.rstrip()) :].count("\n")
        # A gap may cut a word in two, but never a number.
        needle = ("" if before and part[0].isalpha() else " ") + tokens(part)
        needle = needle[:-1] if after and part[-1].isalpha() else needle
        pieces.append(Piece(needle, part, reach, masked, after == MASK and not trailing))
        reach, masked = trailing, False
    return tuple(pieces)


def without_numbers(text: str) -> str | None:
    lines = text.split("\n")
    found = {n: _NUMBER.match(line) for n, line in enumerate(lines) if line.strip()}
    prefixes = {n: prefix for n, prefix in found.items() if prefix}
    # The first line often loses its number when it is copied.
    if not prefixes or any(
        n and n not in prefixes and not _OMITTED_LINE.fullmatch(lines[n]) for n in found
    ):
        return None
    steps = [int(b["number"]) - int(a["number"]) for a, b in pairwise(prefixes.values())]
    bare = "\n".join(
        line[prefixes[n].end() :] if n in prefixes else line for n, line in enumerate(lines)
    )
    marks = {prefix["mark"] for prefix in prefixes.values()}
    # "30 seconds", "2-factor" and "8080:80" begin with numbers of their own.
    if marks <= {" ", "-", ""} and 1 not in steps:
        return None
    if not marks & {"\t", "→"} and 1 not in steps and not re.search(r"[^\W\d]", bare):
        return None
    return bare if all(step > 0 for step in steps) else None


@dataclass(frozen=True, slots=True)
class Match:
    # The line on which each piece starts, and the line on which the last one ends.
    starts: tuple[int, ...]
    last: int
    flaw: Flaw | None
    # Where it starts and ends in the text's `raw`.
    span: tuple[int, int]
    # Whether its indentation, or the white space in one of its strings, is not the quote's.
    is_respaced: bool = False

    @property
    def first(self) -> int:
        return self.starts[0]

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


class Pattern:
    def __init__(self, quote: str) -> None:
        self.quote = normal(quote)

    def find(self, text: Text, starting: range | None = None) -> list[Match]:
        """The matches of the most literal variant that has sound ones; else the flawed ones."""
        flawed: list[Match] = []
        for variant in self._as_needed():
            if variant.rewrapped and not _may_hold(text, variant.pieces[0], starting):
                continue
            found = list(_matches(text.unmarked if variant.rewrapped else text, variant, starting))
            if variant.rewrapped:
                found = _in_comments(found, text)
            if any(match.flaw == "opening" for match in found) and self.is_prose:
                found = [replace(m, flaw=None) if m.flaw == "opening" else m for m in found]
            if sound := [match for match in found if not match.flaw]:
                return sound
            flawed = flawed or found
        return flawed

    def _as_needed(self) -> Iterator[Variant]:
        """Most quotes are found as they are written, and their other variants are never made."""
        yield from self._first_variant
        yield from self._variants[1:]

    @cached_property
    def _first_variant(self) -> list[Variant]:
        return list(islice(_variants(self.quote), 1))

    @cached_property
    def _variants(self) -> list[Variant]:
        return list(_variants(self.quote))

    @cached_property
    def lines(self) -> list[str]:
        """The quote without its line numbers."""
        return (without_numbers(self.quote) or self.quote).split("\n")

    @cached_property
    def words(self) -> set[str]:
        return words(" ".join(self.lines))

    @cached_property
    def whole_words(self) -> set[str]:
        """Words that a file must have to hold the quote, however it is read."""
        needles = ([piece.needle for piece in variant.pieces] for variant in self._variants)
        # A needle that has no space at an end may have half a word there.
        inner = [{w for n in some for w in words(" ".join(n.split(" ")[1:-1]))} for some in needles]
        held = set.intersection(*inner) if inner else set()
        # A formatter may respell a number, or the prefix of a string.
        return {word for word in held if not word[0].isdigit() and word.strip("bfru")}

    @cached_property
    def is_prose(self) -> bool:
        text = "\n".join(self.lines)
        parts = [part.strip(".,:;!?()'\"") for part in text.split()]
        plain = sum(map(str.isalpha, parts))
        return plain >= 4 and plain >= 0.7 * len(parts) and not _CODE.search(text)


def _in_comments(unmarked: list[Match], text: Text) -> list[Match]:
    """Of the matches in `text.unmarked`. `#define` and `#[derive]` only look like comments."""
    return [
        replace(match, span=(text.place(match.first), text.place(match.last + 1)))
        for match in unmarked
        if not _holds_code(text) or text.in_comment(match.first, len(text.lines[match.first]) - 1)
    ]


def is_as_sound(match: Match, text: Text, own: Match, then: Text) -> bool:
    """Whether a match says what the quote said at `own`, in the version that it was taken from."""
    is_no_worse = SOUNDEST_FIRST.index(match.flaw) <= SOUNDEST_FIRST.index(own.flaw)
    if text.syntax in (None, MARKDOWN) or text.syntax is not then.syntax:
        return is_no_worse
    # A string that a formatter has joined to the one before it starts inside that one.
    was_code = not any(then.string_around(own.span[0] + n) for n in range(3))
    if was_code and _holds_code(text) and text.string_around(match.span[0]):
        return False
    lines = text.lines[match.first : match.last + 1], then.lines[own.first : own.last + 1]
    if is_no_worse and lines[0] == lines[1]:
        return True
    now, was = text.code_in(*match.span), then.code_in(*own.span)
    if text.syntax is PYTHON and not _is_as_deep(_depths(*now[:2]), _depths(*was[:2])):
        return False
    # Only a new width of indent explains why a quote that fitted no longer does.
    margins = {len(some[0]) - len(some[0].lstrip()) for some in lines}
    if match.is_respaced and not own.is_respaced and len(margins) == 1:
        return False
    if match.is_respaced and list(layout.essence(now[1])) != list(layout.essence(was[1])):
        return False
    # A formatter may have put on the quote's line what stood on the line before or after it.
    return is_no_worse or (match.flaw != "comment" and _neighbours(now) == _neighbours(was))


def _holds_code(text: Text) -> bool:
    return bool(text.syntax and text.syntax.levels)


def _depths(before: list[lexer.Token], own: list[lexer.Token]) -> list[tuple[int, int]]:
    """How deep each statement of a match lies in its function, and below the first one."""
    blocks: list[str] = []
    found: list[tuple[int, int]] = []
    for token, level in layout.depths(before + own).items():
        outward = blocks[:level][::-1]
        blocks[level:] = [token.text]
        if not own or token.start <= own[0].start:
            found.clear()
        inner = next((n for n, word in enumerate(outward) if word in ("def", "class")), level)
        found.append((inner, level))
    return [(inner, level - found[0][1]) for inner, level in found]


def _is_as_deep(now: list[tuple[int, int]], was: list[tuple[int, int]]) -> bool:
    """A formatter makes two lines of `if a: b`."""
    return now == was if len(now) == len(was) else now[:1] == was[:1]


def _neighbours(code: tuple[list[lexer.Token], ...]) -> tuple[list[str], list[str]]:
    before, after = ([t.text for t in side if not t.optional] for side in code[::2])
    return before[-_NEIGHBOURS:], after[:_NEIGHBOURS]


def _may_hold(text: Text, piece: Piece, starting: range | None) -> bool:
    """A quick test that spares splitting the text into tokens."""
    if starting and len(starting) < len(text.lines):
        head = piece.needle.split(maxsplit=1)[0]
        return any(head in line for line in text.lines[starting.start : starting.stop])
    return all(token in text.raw for token in piece.needle.split()[:8])


class _Place(NamedTuple):
    # In the text's `raw`.
    start: int
    end: int
    flaw: Flaw | None = None
    is_respaced: bool = False


def _matches(text: Text, variant: Variant, starting: range | None) -> Iterator[Match]:
    head, *rest = variant.pieces
    for start, end, flaw, is_respaced in _places(text, head, variant, starting):
        starts = [text.position(start)[0]]
        for piece in rest:
            line = text.position(end - 1)[0]
            later = _places(text, piece, variant, range(line, line + piece.reach + 1), end)
            if (place := next(iter(later), None)) is None:
                break
            starts.append(text.position(place.start)[0])
            end, flaw = place.end, flaw or place.flaw
            is_respaced |= place.is_respaced
        else:
            flaw = "comment" if variant.rewrapped and not variant.marked else flaw
            yield Match(tuple(starts), text.position(end - 1)[0], flaw, (start, end), is_respaced)


def _places(
    text: Text, piece: Piece, variant: Variant, starting: range | None, after: int | None = None
) -> list[_Place]:
    """Wherever the piece starts on one of these lines, and after the piece before it."""
    lines = starting or range(len(text.lines))
    if lines.start >= len(text.lines):
        return []
    found: dict[int, _Place] = {}
    for start, end in _same_tokens(text, piece, lines, after):
        # White space is in doubt until the piece is read as code, which half a word cannot be.
        is_cut = any(_MID_WORD.match(text.raw, at) for at in (start, end))
        is_settled = is_cut or not text.syntax or text.raw[start:end] == piece.written.strip()
        found[start] = _Place(start, end, is_respaced=not is_settled)
    if text.syntax and not (starting and any(not place.is_respaced for place in found.values())):
        for place in _same_code(text, piece, lines, list(found.values())):
            if after is None or _is_after(text, piece, after, place.start):
                found[place.start] = place
    places = []
    for start, end, flaw, is_respaced in sorted(found.values(), key=lambda place: place.start):
        if _is_whole(text, piece, variant, start, end):
            flaw = "fragment" if is_respaced else flaw
            worst = max(flaw, _flaw(text, piece, variant, start, end), key=SOUNDEST_FIRST.index)
            places.append(_Place(start, end, worst, is_respaced))
    return places


def _is_after(text: Text, piece: Piece, after: int, start: int) -> bool:
    """A mask must cover at least one character."""
    return start >= after and (not piece.after_mask or bool(text.raw[after:start].strip()))


def _same_tokens(
    text: Text, piece: Piece, lines: range, after: int | None
) -> Iterator[tuple[int, int]]:
    """Where the text has the piece's own tokens, with any white space between them."""
    if not _may_hold(text, piece, lines):
        return
    needle = piece.needle
    lead, size = needle.startswith(" "), len(needle.strip())
    earliest = text.offset_of(lines.start) if after is None else text.offset_at(after)
    stop = text.offset_of(lines.stop)
    limit = (stop if after is None else min(stop, earliest + _GAP_CHARS)) - lead + len(needle) - 1
    at = earliest - lead - 1
    while (at := text.flat.find(needle, at + 1, limit)) >= 0:
        start = text.place_at(at + lead)
        if after is None or _is_after(text, piece, after, start):
            yield start, text.place_at(at + lead + size - 1) + 1


def _same_code(text: Text, piece: Piece, lines: range, literal: list[_Place]) -> Iterator[_Place]:
    """Where the text has the piece in any layout, but for where it has it letter for letter."""
    assert text.syntax is not None
    # The places in `raw` from which to try, up to which, and where a match would end.
    spans = [(each.start, each.start + 1, each.end) for each in literal if each.is_respaced]
    verbatim = [each.start for each in literal if not each.is_respaced]
    if bones := b"".join(skeleton(piece.written)):
        may_start_above = not any(skeleton(piece.written.lstrip()[0]))
        reach = range(lines.start, lines.stop + _BRACKET_LINES * may_start_above)
        for like in text.lines_like(bones, reach):
            first = _above(text, like.start) if may_start_above else like.start
            ends = max(first, lines.start), min(like.start + 1, lines.stop), like.stop
            start, stop, end = map(text.place, ends)
            if start < stop and bisect_left(verbatim, start) == bisect_left(verbatim, stop):
                spans.append((start, stop, end))
    elif piece.after_mask:
        spans.append((text.place(lines.start), text.place(lines.stop), text.place(lines.stop)))
    # Brackets that a formatter may have added give one match several starts.
    seen: set[int] = set()
    for start, stop, end in spans:
        code = text.code_around(range(text.position(start)[0], text.position(end)[0] + 1))
        for at in range(*(bisect_left(code, p, key=lambda t: t.start) for p in (start, stop))):
            place = _starting_at(piece.written, text.syntax, code, at)
            if place and place.end not in seen:
                seen.add(place.end)
                yield place


def _above(text: Text, line: int) -> int:
    """The nearest line above that has more than brackets."""
    lines = range(line - 1, max(line - _BRACKET_LINES, 0), -1)
    return next((n for n in lines if any(skeleton(text.lines[n]))), max(lines.stop, 0))


def _starting_at(written: str, syntax: Syntax, code: list[lexer.Token], at: int) -> _Place | None:
    for quote, flaw in _readings(written, syntax, code[at]):
        places = layout.match_at(quote, code, at)
        if places and any(not quote[number].optional for number in places):
            first, last = code[min(places.values())], code[max(places.values())]
            if first.kind == "comment" and first.within and not quote[0].within:
                markers = (code[n] for n in range(at, -1, -1) if not code[n].within)
                first = next(markers, first)
            is_respaced = not layout.same_nesting(quote, code, places, syntax)
            return _Place(first.start, last.end, flaw, is_respaced)
    return None


def _readings(
    written: str, syntax: Syntax, first: lexer.Token
) -> Iterator[tuple[list[lexer.Token], Flaw | None]]:
    """The quote is read as the code is there: it may start inside a string or a comment."""
    if first.kind == "comment" and first.within:
        yield _read(written, syntax, ""), None
    yield _read(written, syntax, first.within), None
    if first.within and (syntax.either_quote or syntax is MARKDOWN):
        yield _read(written, syntax, first.within.translate(_OTHER_QUOTE)), None
    if syntax.joins_strings:
        whole = _read(written, syntax, "")
        if len(inner := layout.without_outer_quotes(whole, first)) < len(whole):
            yield inner, "fragment"


@lru_cache(maxsize=64)
def _read(written: str, syntax: Syntax, opening: str) -> list[lexer.Token]:
    source = opening + (written.strip() if opening[-1:].strip() else written.rstrip())
    quote = [token for token in lexer.read(source, syntax) if token.start >= len(opening)]
    # Once a comment is wrapped anew, the quote's first words may stand in the middle of a line.
    if len(quote) > 1 and quote[0].kind == "comment" and not quote[0].within:
        quote[0].optional = True
    return quote


def _seams(text: Text, piece: Piece, start: int, end: int) -> tuple[str, str]:
    """What the file has round each end of the piece, if that end must be a token's."""
    (first, column), (last, end_column) = text.position(start), text.position(end - 1)
    is_open = not piece.needle.startswith(" ") or piece.after_mask
    goes_on = not piece.needle.endswith(" ") or piece.before_mask
    return (
        "" if is_open else _seam(text.lines[first], column),
        "" if goes_on else _seam(text.lines[last], end_column + 1),
    )


def _is_whole(text: Text, piece: Piece, variant: Variant, start: int, end: int) -> bool:
    left, right = _seams(text, piece, start, end)
    if _OTHER_START.search(left) or _OTHER_END.search(right):
        return False
    if variant.numbered and piece is variant.pieces[0] and _OWN_NUMBER.search(left):
        return False
    last, column = text.position(end - 1)
    return not piece.before_mask or bool(text.lines[last][column + 1 :].strip())


def _flaw(text: Text, piece: Piece, variant: Variant, start: int, end: int) -> Flaw | None:
    (first, column), (last, end_column) = text.position(start), text.position(end - 1)
    if text.in_comment(first, column) and not _MARGIN.match(piece.written):
        return "comment"
    starts_line = not text.lines[first][:column].strip()
    string = text.string_around(start) if _holds_code(text) and piece is variant.pieces[0] else None
    if string and starts_line and _is_switched_off(text, *string):
        return "comment"
    left, right = _seams(text, piece, start, end)
    if _LONGER_START.search(left) or _LONGER_END.search(right):
        return "fragment"
    if string and end < string[1] and (starts_line or _CODE.search(piece.written)):
        return "opening"
    is_prose = text.path.endswith(_PROSE_FILES) or text.in_comment(last, end_column)
    goes_on = starts_line and _GOES_ON.match(text.lines[last], end_column + 1)
    return "opening" if goes_on and not (variant.gapped or is_prose) else None


def _is_switched_off(text: Text, start: int, end: int) -> bool:
    """Whether a string is a statement of its own, and starts as code does, not as a docstring."""
    line, column = text.position(start)
    if text.lines[line][:column].strip() or text.raw[
        end : text.place(text.position(end - 1)[0] + 1)
    ].strip(" \t\n;"):
        return False
    is_argument = line and text.lines[line - 1].rstrip().endswith(("(", ",", "[", "=", "\\"))
    return not is_argument and bool(_STATEMENT.match(text.raw[start:end].lstrip("\"'`")))


def _seam(line: str, column: int) -> str:
    return f"{line[max(column - _EDGE_CHARS, 0) : column]}\0{line[column : column + _EDGE_CHARS]}"


def masked_spans(pattern: Pattern, text: Text, match: Match) -> Spans:
    if MASK not in pattern.quote:
        return []
    sides = (pair for line in pattern.lines for pair in pairwise(line.split(MASK)))
    return [
        _between(tokens(before).strip(), tokens(after).strip(), text, match)
        for before, after in sides
    ]


def spans_differ(then: Spans, now: Spans) -> bool:
    """A mask that cannot be placed, as on a line that was wrapped anew, shows nothing."""
    return any(old and new and old != new for old, new in zip(then, now, strict=True))


def _between(before: str, after: str, text: Text, match: Match) -> list[str]:
    spans = []
    for line in match.lines:
        # A comment that follows the secret is no part of it.
        for row in (_without_comment(text, line), text.rows[line]):
            start = row.find(before)
            end = row.find(after, start + len(before)) if after else len(row)
            if start >= 0 and end >= 0:
                spans.append(row[start + len(before) : end].strip())
                break
    return spans


def _without_comment(text: Text, line: int) -> str:
    found = TOKEN.finditer(text.lines[line])
    return " ".join(token[0] for token in found if not text.in_comment(line, token.start() + 1))
