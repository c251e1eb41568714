"""Checks a set of pages. Nothing here does I/O, so a folder is checked as a wiki is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from wikifact.domain.pages import Problem
from wikifact.domain.slugs import key
from wikifact.pages.metadata import Directory, PageMetadata
from wikifact.pages.parsing import Page
from wikifact.pages.render import Facts
from wikifact.pages.sections import heading_key
from wikifact.safety.public import Rules, findings, redacted

# A reader starts at these, so nothing need link to them.
_ENTRANCES = frozenset({"index", "home", "readme", "schema", "manifest"})


def validate(pages: Collection[Page], facts: Facts, rules: Rules) -> list[Problem]:
    """Everything that is wrong with a whole wiki, as far as can be told without a judge."""
    metas = [page.meta for page in pages]
    found = [*structure(metas, facts), *orphans(metas)]
    found += [problem for page in pages for problem, _ in unsafe(page.slug, page.source, rules)]
    return presentable(found, rules)


def presentable(problems: Iterable[Problem], rules: Rules) -> list[Problem]:
    """In order, and repeating nothing that the rules forbid."""
    return [
        p.model_copy(
            update={"page": redacted(p.page, rules), "message": redacted(p.message, rules)}
        )
        for p in sorted(problems, key=lambda p: (p.page, p.line or 0))
    ]


def added(before: Iterable[Problem], after: Iterable[Problem]) -> list[Problem]:
    """The problems that were not there before, wherever on its page each has moved."""
    old = Counter((p.kind, p.page, p.message) for p in before)
    new = []
    for problem in after:
        old[identity := (problem.kind, problem.page, problem.message)] -= 1
        if old[identity] < 0:
            new.append(problem)
    return new


def structure(metas: Collection[PageMetadata], facts: Facts) -> Iterator[Problem]:
    published = [meta for meta in metas if not meta.note]
    directory = Directory(published)
    anchors = {c.slug: {_anchor(h.text) for h in c.headings} for c in published}
    for meta in metas:
        for fault, line in meta.faults:
            yield Problem(kind="front_matter", page=meta.slug, line=line, message=fault)
    for meta in published:
        yield from _links(meta, directory, anchors)
        yield from _facts(meta, facts)
    yield from _duplicates(metas)


def orphans(metas: Collection[PageMetadata]) -> Iterator[Problem]:
    published = [meta for meta in metas if not meta.note]
    directory = Directory(published)
    linked = {
        target.slug
        for meta in published
        for link in meta.links
        if (target := directory.find(link.target)) and target is not meta
    }
    for meta in published if len(published) > 1 else ():
        if meta.slug not in linked and key(meta.slug) not in _ENTRANCES:
            yield Problem(kind="orphan", page=meta.slug, message="no page links to it")


def unsafe(slug: str, source: str, rules: Rules) -> Iterator[tuple[Problem, str]]:
    """Each with the text that it matched, which is for comparing and never for showing."""
    for found in findings(slug, rules):
        yield Problem(kind="unsafe", page=slug, message=f"{found} in the slug"), found.match
    for found in findings(source, rules):
        message = f"{found} at column {found.column}"
        yield Problem(kind="unsafe", page=slug, line=found.line, message=message), found.match


def _anchor(heading: str) -> str:
    return "".join(filter(str.isalnum, heading_key(heading)))


def _links(
    meta: PageMetadata, directory: Directory, anchors: dict[str, set[str]]
) -> Iterator[Problem]:
    for link in meta.links:
        if link.loose:
            continue
        found = directory.candidates(link.target)
        place = {"page": meta.slug, "line": link.line}
        if not found:
            message = f"[[{link.target}]] names no page"
            yield Problem.model_validate({"kind": "broken_link", "message": message, **place})
        elif len(found) > 1:
            message = f"[[{link.target}]] may be {found[0].slug} or {found[1].slug}; use the slug"
            yield Problem.model_validate({"kind": "ambiguous_link", "message": message, **place})
        # ^ starts the id of a block.
        elif (name := link.heading or "^")[0] != "^" and _anchor(name) not in anchors[
            found[0].slug
        ]:
            message = f"{found[0].slug} has no heading {name}"
            yield Problem.model_validate({"kind": "broken_anchor", "message": message, **place})


def _facts(meta: PageMetadata, facts: Facts) -> Iterator[Problem]:
    for fact_id, line in meta.facts:
        if (fact := facts.get(fact_id)) is None:
            message = f"{fact_id} is no fact of this wiki"
            yield Problem(kind="unknown_fact", page=meta.slug, line=line, message=message)
        elif fact.status == "retired":
            advice = f"show {fact.replaced_by}" if fact.replaced_by else "remove it"
            message = f"{fact_id} is retired; {advice}"
            yield Problem(kind="retired_fact", page=meta.slug, line=line, message=message)


def _duplicates(metas: Collection[PageMetadata]) -> Iterator[Problem]:
    numbers, slugs = defaultdict(list), defaultdict(list)
    for meta in metas:
        slugs[key(meta.slug)].append(meta.slug)
        if meta.number is not None and not meta.note:
            numbers[meta.number].append(meta.slug)
    # The other page is not named: when one of three leaves, the two that stay have no new fault.
    for number, holders in numbers.items():
        for slug in holders if len(holders) > 1 else ():
            message = f"another page also has the number {number}"
            yield Problem(kind="duplicate_number", page=slug, message=message)
    for holders in slugs.values():
        for slug in holders if len(holders) > 1 else ():
            message = "another page's slug differs only in letter case or spaces"
            yield Problem(kind="duplicate_slug", page=slug, message=message)
