"""Puts each fact's present text and status in the place of its {{fact:ID}}."""

import re
from collections.abc import Callable, Mapping

from wikifact.domain.fields import one_line
from wikifact.domain.pages import ShownFact
from wikifact.pages.parsing import FACT, LINK, Page, link_parts, relative_to
from wikifact.text import markers

Facts = Mapping[str, ShownFact]
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!{}#]")
_MERGES_FOLLOWED = 50
# Facts' text in one page: of facts that are shown for the first time, and of those shown again.
_FIRST_CHARS, _REPEATED_CHARS = 200_000, 20_000


class Allowance:
    """Bounds a rendered page, which may name a long fact thousands of times."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._first, self._again = _FIRST_CHARS, _REPEATED_CHARS

    def covers(self, fact: ShownFact) -> bool:
        """Whether this mention may show the fact's text, which is then counted."""
        if fact.id in self._seen:
            self._again -= len(fact.text or "")
            return self._again >= 0
        self._seen.add(fact.id)
        self._first -= len(fact.text or "")
        return self._first >= 0


def listed(facts: Facts) -> list[ShownFact]:
    covers = Allowance().covers
    return [f if covers(f) else f.model_copy(update={"text": None}) for f in facts.values()]


def shown(
    page: Page,
    facts: Facts,
    first: int = 1,
    last: int | None = None,
    *,
    link: Callable[[str, str | None, str], str] | None = None,
    markdown: bool = True,
) -> str:
    """The page's lines from `first` to `last`, without its front matter.

    `link(target, heading, label)` gives what to put in the place of a [[link]]. With `markdown`,
    a fact's text is escaped, so that it stays text.
    """
    lines = zip(page.lines, page.live.split("\n"), strict=True)
    result, allowance = [], Allowance()
    for line, live in list(lines)[max(first - 1, page.matter_lines) : last]:
        swaps = [
            (m.span(), _fact_text(m[1].lower(), facts, markdown, allowance))
            for m in FACT.finditer(live)
        ]
        for found in LINK.finditer(live) if link else ():
            target, heading, label = link_parts(found[1])
            if link:
                text = link(relative_to(page.slug, target), heading, label or target or found[1])
                swaps.append((found.span(), text))
        pieces, done = [], 0
        for (start, end), text in sorted(swaps):
            if start >= done:
                pieces += [_prose(line, done, start), text]
                done = end
        result.append("".join([*pieces, _prose(line, done, len(line))]))
    return "\n".join(result).strip("\n")


def _prose(line: str, start: int, end: int) -> str:
    """The stand-in for what goes before keeps the piece from counting as a line's start."""
    before = "x" if start else ""
    return markers.prose(before + line[start:end]).removeprefix(before)


def standing_for(fact_id: str, facts: Facts) -> ShownFact | None:
    """A merged fact stands for the one that it was merged into."""
    fact = facts.get(fact_id)
    for _ in range(_MERGES_FOLLOWED):
        if not (fact and fact.merged and fact.replaced_by in facts):
            break
        fact = facts[fact.replaced_by or ""]
    return fact


def _fact_text(fact_id: str, facts: Facts, markdown: bool, allowance: Allowance) -> str:
    fact = standing_for(fact_id, facts)
    if fact is None:
        return f"(unknown fact [{fact_id}])"
    if fact.text is None or fact.status == "retired":
        heir = f", replaced by [{fact.replaced_by}]" if fact.replaced_by else ""
        return f"(retired fact [{fact.id}]{heir})"
    if not allowance.covers(fact):
        return f"({fact.status} fact [{fact.id}])"
    text = one_line(fact.text)
    text = markers.prose_line(_MARKUP.sub(r"\\\g<0>", text) if markdown else text)
    return f"{text} ({fact.status} [{fact.id}])"
