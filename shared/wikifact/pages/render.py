"""Compact text about pages, for agents and terminals. `page [[slug]]` marks it as the wiki's."""

import re
from collections.abc import Callable, Iterable, Mapping

from wikifact.domain import pages
from wikifact.domain.fields import one_line
from wikifact.domain.ids import ID_PATTERN
from wikifact.domain.options import Options
from wikifact.domain.pages import Metadata, Problem, ShownFact
from wikifact.domain.slugs import is_partial
from wikifact.pages.parsing import FACT, LINK, Page, link_parts, relative_to
from wikifact.text import markers
from wikifact.text.markers import inert, item, page_item

_LISTED = 50
_PROBLEMS = 200
_EMBEDDED = re.compile(rf"(?<!\\)\[({ID_PATTERN})\](?=[),])")
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Facts = Mapping[str, ShownFact]
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!{}#]")
_MERGES_FOLLOWED = 50
# Facts' text in one page: of facts that are shown for the first time, and of those shown again.
_FIRST_CHARS, _REPEATED_CHARS = 200_000, 20_000


def hits(found: pages.PageHits) -> str:
    items = [
        _item(
            page_item(hit.slug, hit.title + (f": {hit.summary}" if hit.summary else "")),
            f"{hit.heading}: {snippet(hit)}" if hit.heading else snippet(hit),
        )
        for hit in found.hits
    ]
    return "\n".join(items) or "No pages found."


def snippet(hit: pages.PageHit) -> str:
    """The facts in it keep their ids, without the brackets that would make items of them."""
    return inert(_EMBEDDED.sub(r"\1", hit.snippet))


def listing(found: pages.PageList) -> str:
    more = [f"For more, give the cursor {found.next}"] if found.next else []
    return "\n".join([*map(_line, found.pages), *more]) or "No pages."


def page(view: pages.PageView) -> str:
    """The source comes last and as it is, so that a `find` can be copied from it.

    Only a source with a line that could pass for an item stands behind a margin.
    """
    about = {
        "aliases": view.aliases,
        "headings": [f"{'#' * heading.level} {heading.text}" for heading in view.headings],
        "links": [link.slug or f"{link.target} (broken)" for link in view.links],
        "backlinks": [link.slug for link in view.backlinks],
    }
    head = _item(
        _line(view),
        f"sha {view.sha} (version {view.version}, {view.actor}, {view.updated_at:%Y-%m-%d})",
        "read in part: this sha serves for edits, not to overwrite" * is_partial(view.sha),
        *(f"{name}: {_some(values)}" for name, values in about.items() if values),
    )
    head = "\n  ".join([head, *map(_fact, view.facts)])
    what = inert(f"Source of the section {view.section}") if view.section else "Source"
    if markers.prose(view.source) == view.source:
        return f"{head}\n{what}:\n{view.source}"
    lines = (f"  | {markers.prose_line(line)}" for line in view.source.splitlines())
    aside = "the margin, and backslashes that escape a marker, are no part of it"
    return "\n".join([head, f"{what} ({aside}):", *lines])


def for_terminal(text: str) -> str:
    return _STEERING.sub("\ufffd", text)


def backlinks(found: pages.Backlinks) -> str:
    lines = [page_item(b.slug, f"{b.title} (line {b.line})") for b in found.backlinks]
    return "\n".join(lines) or f"No page links to {found.slug}."


def history(found: pages.History) -> str:
    return "\n".join(
        inert(
            f"{v.version} {v.sha[:7] if v.sha else 'deleted'} {v.created_at:%Y-%m-%d %H:%M}"
            f" {v.actor}: {v.title + ' | ' if v.title else ''}{v.summary}"
        )
        for v in found.versions
    )


def result(done: pages.EditResult) -> str:
    mark = f"[{done.request.id}] " if done.request else ""
    head = {
        "valid": "Valid. This was a dry run, so nothing changed.",
        "committed": f"{mark}committed",
        "queued": f"{mark}queued: it is stored and will be checked again; do not send it twice",
        "proposed": "proposed: the pages change once this is merged; do not send it twice",
    }[done.status]
    lines = [head, *(["  a secret was replaced by [secret]"] if done.masked else [])]
    if done.pull_request:
        lines.insert(1, f"  {pull_request(done.pull_request)}")
    for change in done.changes:
        lines.append(f"  {change.action} {change.slug}" + (f" {change.sha}" if change.sha else ""))
        lines += [
            f"    {line}" for line in markers.prose(for_terminal(change.diff or "")).splitlines()
        ]
    lines += [f"  pending conflict {conflict}" for conflict in done.conflicts]
    return "\n".join([*lines, *(f"  warning: {line}" for line in _problems(done.warnings))])


def pull_request(pull: pages.PullRequest) -> str:
    notice = f" ({pull.notice})" if pull.notice else ""
    return inert(f"pull request {pull.url} from {pull.branch}{notice}")


def lint(found: pages.Lint) -> str:
    total = f"Pages: {found.pages}. Problems: {len(found.problems)}."
    if found.problems:
        total += f" Errors among them: {sum(problem.error for problem in found.problems)}."
    if found.unchecked:
        total += f" Pages whose prose is not yet compared with the facts: {found.unchecked}."
    return "\n".join([*_problems(found.problems), total])


def conflicts(found: pages.ConflictList) -> str:
    items = [
        _item(
            item(
                c.id,
                f"{c.page}{'#' + c.section if c.section else ''}"
                f" ({f'{c.settled_by} kept {c.kept}' if c.kept else 'pending'})",
            ),
            f"existing{f' ({c.existing_date:%Y-%m-%d})' if c.existing_date else ''}: {c.existing}",
            f"incoming{f' ({c.incoming_date:%Y-%m-%d})' if c.incoming_date else ''}: {c.incoming}",
            f"source: {c.source}" if c.source else "",
        )
        for c in found.conflicts
    ]
    return "\n".join(items) or "No conflicts."


def options(found: Options) -> str:
    return "\n".join(
        f"{name}: {str(value).lower() if not isinstance(value, str) else value}"
        for name, value in found
    )


def _line(page: Metadata) -> str:
    place = ", ".join(str(part) for part in (page.collection, page.number) if part is not None)
    summary = f": {page.summary}" if page.summary else ""
    return page_item(page.slug, f"{page.title}{summary}" + (f" ({place})" if place else ""))


def _fact(fact: pages.ShownFact) -> str:
    heir = f", replaced by {fact.replaced_by}" if fact.replaced_by else ""
    return item(fact.id, f"{fact.text or ''} ({fact.status}{heir})")


def _problems(problems: list[Problem]) -> list[str]:
    more = [f"and {len(problems) - _PROBLEMS} more"] if len(problems) > _PROBLEMS else []
    return [
        *(inert(f"{problem}{' (an error)' * problem.error}") for problem in problems[:_PROBLEMS]),
        *more,
    ]


def _item(head: str, *lines: str) -> str:
    return "\n  ".join([head, *map(inert, filter(None, lines))])


def _some(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(values))
    more = f"; and {len(distinct) - _LISTED} more" if len(distinct) > _LISTED else ""
    return "; ".join(distinct[:_LISTED]) + more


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
    for line, live in list(lines)[max(first - 1, page.front_matter_lines) : last]:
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
