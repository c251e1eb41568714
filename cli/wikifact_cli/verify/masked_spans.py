"""What a quote's masks stand for in a file. It is compared here, and never stored or sent."""

from itertools import pairwise

from wikifact.domain.masks import MASK
from wikifact_cli.verify.matching import Match, Pattern
from wikifact_cli.verify.text import TOKEN, Text, tokens

# For each mask in the quote's order, its text on each line that it may stand on.
Spans = list[list[str]]


def masked_spans(pattern: Pattern, text: Text, match: Match) -> Spans:
    if MASK not in pattern.quote:
        return []
    sides = (pair for line in pattern.lines for pair in pairwise(line.split(MASK)))
    return [
        _between(tokens(before).strip(), tokens(after).strip(), text, match)
        for before, after in sides
    ]


def differ(then: Spans, now: Spans) -> bool:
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
