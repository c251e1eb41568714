"""Puts each fact's present text and status in the place of its {{fact:ID}}."""

import re
from collections.abc import Callable, Mapping

from wikifact.domain.text import one_line
from wikifact.pages.page import FACT, LINK, Page, link_parts, relative_to
from wikifact.pages.views import ShownFact

Facts = Mapping[str, ShownFact]
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!{}#]")
_MERGES_FOLLOWED = 50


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
    result = []
    for line, live in list(lines)[max(first - 1, page.matter_lines) : last]:
        swaps = [(m.span(), fact_text(m[1].lower(), facts, markdown)) for m in FACT.finditer(live)]
        for found in LINK.finditer(live) if link else ():
            target, heading, label = link_parts(found[1])
            if link:
                text = link(relative_to(page.slug, target), heading, label or target or found[1])
                swaps.append((found.span(), text))
        pieces, done = [], 0
        for (start, end), text in sorted(swaps):
            if start >= done:
                pieces += [line[done:start], text]
                done = end
        result.append("".join([*pieces, line[done:]]))
    return "\n".join(result).strip("\n")


def standing_for(fact_id: str, facts: Facts) -> ShownFact | None:
    """A merged fact stands for the one that it was merged into."""
    fact = facts.get(fact_id)
    for _ in range(_MERGES_FOLLOWED):
        if not (fact and fact.merged and fact.replaced_by in facts):
            break
        fact = facts[fact.replaced_by or ""]
    return fact


def fact_text(fact_id: str, facts: Facts, markdown: bool = False) -> str:
    fact = standing_for(fact_id, facts)
    if fact is None:
        return f"(unknown fact [{fact_id}])"
    if fact.text is None or fact.status == "retired":
        heir = f", replaced by [{fact.replaced_by}]" if fact.replaced_by else ""
        return f"(retired fact [{fact.id}]{heir})"
    text = _MARKUP.sub(r"\\\g<0>", one_line(fact.text)) if markdown else one_line(fact.text)
    return f"{text} ({fact.status} [{fact.id}])"
