"""Reads and rewrites one section of a page. A heading is matched whole, never by a prefix."""

import re
from bisect import bisect_right
from datetime import datetime
from itertools import islice

from wikifact.domain.fields import one_line
from wikifact.domain.pages import Heading, NewConflict, SectionEdit
from wikifact.errors import InvalidInput
from wikifact.pages.metadata import PageMetadata
from wikifact.pages.parsing import Page, parse_page

SUPERSEDED = "> Superseded"
# New text goes in front of these, where they end the page.
_CLOSING = ("sources", "learned from")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
# What may stand before a claim that has a line to itself: a bullet, and the claim's date.
_LEAD = re.compile(r"[-*+\s]*+(?:\d+[.)] +)?(?:(\d{4}-\d\d-\d\d)[-*\u2013\u2014:\s]+)?")


def heading_key(text: str) -> str:
    return one_line(re.sub(r"^\s*#{1,6}\s|[*`]", "", text)).casefold().rstrip(":")


def find_heading(meta: PageMetadata, name: str) -> Heading | None:
    """Of several with that name the highest, but the page's title only if there is no other."""
    wanted = heading_key(name)
    named = [heading for heading in meta.headings if heading_key(heading.text) == wanted]
    return min(named, key=lambda heading: (heading.level == 1, heading.level), default=None)


def section_text(page: Page, heading: Heading) -> str:
    return "\n".join(page.lines[heading.body - 1 : heading.end]).strip("\n")


def with_section(page: Page, edit: SectionEdit) -> str:
    """The page's source afterwards. A missing section is added."""
    lines, text = page.lines, edit.text.strip("\n").rstrip()
    heading = find_heading(page.meta, edit.heading) if edit.heading else None
    if heading:
        start, end = heading.body - 1, _own_end(page, heading, edit.mode == "replace")
    elif edit.heading:
        name = one_line(re.sub(r"^\s*#{1,6}\s", "", edit.heading))
        last = heading_key(name) == _CLOSING[0]
        start = end = len(lines) if last else _body_end(page)
        text = f"## {name}\n\n{text}".rstrip()
    else:
        first = page.meta.headings[:1]
        start = first[0].body - 1 if first and first[0].level == 1 else page.front_matter_lines
        end = max(start, _body_end(page))
    held = "" if edit.mode == "replace" else "\n".join(lines[start:end]).strip("\n").rstrip()
    if edit.once and f"\n{text}\n" in f"\n{held}\n":
        return page.source
    one_list = _ITEM.match(text) and _ITEM.match(held.rpartition("\n")[2])
    middle = ("\n" if one_list else "\n\n").join(filter(None, [held, text]))
    before, after = "\n".join(lines[:start]).rstrip(), "\n".join(lines[end:]).strip("\n")
    return "\n\n".join(filter(None, [before, middle, after])) + "\n"


def _own_end(page: Page, heading: Heading, with_subsections: bool) -> int:
    """The title's section is the whole page, so it counts only as far as the next heading."""
    if with_subsections and heading.level > 1:
        return heading.end
    following = (other.line - 1 for other in page.meta.headings if other.line > heading.line)
    return next(following, heading.end)


def _body_end(page: Page) -> int:
    end = len(page.lines)
    for heading in reversed(page.meta.headings):
        if heading.level > 1 and heading.end == end and heading_key(heading.text) in _CLOSING:
            end = heading.line - 1
    return end


def states(page: Page, section: str | None, claim: str) -> bool:
    """Whether the section has the claim's words, outside its superseded notes."""
    return bool(_pattern(claim).search(_claims(page, section)[1]))


def shows_superseded(page: Page, section: str | None, existing: str, incoming: str) -> bool:
    """Whether the section has the incoming claim, and a note strikes out the existing one."""
    struck = f"~~{one_line(existing)}~~"
    noted = any(line.startswith(SUPERSEDED) and struck in line for line in page.lines)
    return noted and states(page, section, incoming)


def superseded(page: Page, conflict: NewConflict) -> str:
    """The source with the incoming claim in the existing one's place, and a note that says so."""
    offset, text = _claims(page, conflict.section)
    old, new = (_pattern(claim).finditer(text) for claim in (conflict.existing, conflict.incoming))
    stated = [found.span() for found in new]
    # "It is 30 s" is also found inside "It is 30 s in tests".
    spans = list(islice((m.span() for m in old if not _inside(m.span(), stated)), 2))
    stated = [span for span in stated if not _inside(span, spans)]
    if len(spans) > 1:
        raise InvalidInput(
            f"the existing claim occurs more than once in {page.slug}; edit the page first"
        )
    source = page.source
    if spans:
        before, after = source[: offset + spans[0][0]], source[offset + spans[0][1] :]
        opening, (ending, _, below) = before.rpartition("\n")[2], after.partition("\n")
        lead = _LEAD.fullmatch(opening)
        above = before.removesuffix(opening)
        if stated and lead and not ending.strip(" ."):
            source = above + below
        else:
            if lead and lead[1] and conflict.incoming_date:
                opening = opening.replace(lead[1], f"{conflict.incoming_date:%Y-%m-%d}")
            source = above + opening + conflict.incoming + after
    added = [] if spans or stated else [conflict.incoming]
    note = "\n\n".join([*added, _note(conflict)])
    edit = SectionEdit(heading=conflict.section, text=note, once=True)
    return with_section(parse_page(page.slug, source), edit)


def _claims(page: Page, section: str | None) -> tuple[int, str]:
    """Where the section starts, and its text. Earlier notes quote old claims, so are blanked."""
    heading = find_heading(page.meta, section) if section else None
    start, end = (heading.body - 1, heading.end) if heading else (page.front_matter_lines, None)
    lines = ("\0" * len(n) if n.startswith(SUPERSEDED) else n for n in page.lines[start:end])
    return sum(len(line) + 1 for line in page.lines[:start]), "\n".join(lines)


def _inside(span: tuple[int, int], ordered: list[tuple[int, int]]) -> bool:
    at = bisect_right(ordered, span[0], key=lambda other: other[0])
    return at > 0 and span[1] <= ordered[at - 1][1]


def _pattern(claim: str) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, claim.split()))
    # Nor is "version 2" found in "version 2.5", or "5 s" in "1.5 s".
    return re.compile(rf"(?<![0-9A-Za-z_])(?<!\d[.,](?=\d)){words}(?![0-9A-Za-z_]|(?<=\d)[.,]\d)")


def _note(conflict: NewConflict) -> str:
    def on(moment: datetime | None, form: str) -> str:
        return form.format(f"{moment:%Y-%m-%d}") if moment else ""

    by = f" by {one_line(conflict.source)}" if conflict.source else ""
    return (
        f"{SUPERSEDED}{on(conflict.incoming_date, ' on {}')}{by}:"
        f" ~~{one_line(conflict.existing)}~~{on(conflict.existing_date, ' ({})')}"
    )
