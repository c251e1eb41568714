"""Reads, lints and edits pages. An edit comes back queued."""

from collections.abc import Iterator
from difflib import get_close_matches
from importlib import resources
from string import Template

from wikifact.context import Context
from wikifact.domain.commands import CheckPages, EditPages
from wikifact.domain.fields import one_line
from wikifact.domain.ids import parse_id
from wikifact.domain.pages import (
    Backlink,
    Backlinks,
    Batch,
    ConflictList,
    ConflictListing,
    Edit,
    EditResult,
    Guide,
    History,
    LinkView,
    Lint,
    Metadata,
    Named,
    NewConflict,
    PageList,
    PageListing,
    PageSources,
    PageView,
    Problem,
    Proposal,
    Reading,
    Reverting,
    SectionEdit,
    Settling,
    SourceListing,
    Step,
)
from wikifact.domain.slugs import is_note, partial_sha, pending_slug
from wikifact.domain.validation import build
from wikifact.domain.views import RequestView
from wikifact.errors import Conflict, InvalidInput, NotFound
from wikifact.pages import validation
from wikifact.pages.edits import accepting
from wikifact.pages.metadata import Directory, PageMetadata
from wikifact.pages.parsing import parse_page
from wikifact.pages.render import listed, shown
from wikifact.pages.sections import find_heading, section_text
from wikifact.safety.public import Rules, findings
from wikifact.safety.secrets import mask, masked
from wikifact.store import bindings, page_checks, page_conflicts, page_index, pages, wikis
from wikifact.store.database import Connection
from wikifact.store.page_plans import plan
from wikifact.store.wikis import Wiki
from wikifact.usecases import github

_NAMED = 10

_QUOTED_CHARS = 200

_PUBLIC = (
    "- This wiki is public: no secrets, contact details, account ids, home folders, private hosts"
    " or addresses, or denied phrases, in a page or in an edit's title and summary."
)
_BOUND = (
    "- This wiki is bound to a GitHub repository: an edit opens a pull request, and its pages"
    " change only once that is merged. Put changes that depend on each other in one edit."
)


def listing(context: Context, wiki: str, asked: PageListing) -> PageList:
    with context.database.connect() as db:
        return pages.listing(db, context.id_to_read(db, wiki), asked)


def sources(context: Context, wiki: str, asked: SourceListing) -> PageSources:
    with context.database.connect() as db:
        return pages.some_sources(db, context.existing(db, wiki).id, asked.after)


def read(context: Context, wiki: str, asked: Reading) -> PageView:
    with context.database.connect() as db:
        return _view(db, context.existing(db, wiki), asked)


def backlinks(context: Context, wiki: str, asked: Named) -> Backlinks:
    with context.database.connect() as db:
        home = context.existing(db, wiki)
        meta = find(db, home, asked.page)
        return Backlinks(slug=meta.slug, backlinks=_backlinks(db, home.id, meta))


def history(context: Context, wiki: str, asked: Named) -> History:
    with context.database.connect() as db:
        home = context.existing(db, wiki)
        slug = _slug_with_history(db, home, asked.page)
        return History(slug=slug, versions=pages.history(db, home.id, slug))


def guide(context: Context, wiki: str) -> Guide:
    with context.database.connect() as db:
        number, collections = page_index.in_use(db, home := context.id_to_read(db, wiki))
        options = wikis.options(db, home)
    template = resources.files("wikifact.pages").joinpath("guide.txt").read_text("utf-8")
    public, rules = options.public, [_PUBLIC] * options.public + [_BOUND] * options.bound
    text = Template(template).substitute(
        number=number, collections=", ".join(collections) or "none", safety="\n".join(rules)
    )
    return Guide(text=text.strip(), next_number=number, collections=collections, public=public)


def lint(context: Context, wiki: str) -> Lint:
    with context.database.connect() as db:
        wiki_id = context.existing(db, wiki).id
        metas, rules = page_index.metadata(db, wiki_id), wikis.rules(db, wiki_id)
        facts = pages.shown_facts(db, wiki_id, {fact.text for meta in metas for fact in meta.facts})
        found = [*validation.structure(metas, facts), *validation.orphans(metas)]
        for conflict in page_conflicts.listing(db, wiki_id, settled_too=False):
            claims = f"{_quoted(conflict.existing)} or {_quoted(conflict.incoming)}"
            message = f"{conflict.id} is open: {claims}"
            found.append(Problem(kind="conflict", page=conflict.page, message=message))
        for row in page_checks.contradictions(db, wiki_id):
            message = f"the prose disagrees with [{row['fact_id']}] {_quoted(row['text'])}"
            found.append(
                Problem(kind="contradiction", page=row["slug"], line=row["line"], message=message)
            )
        if rules.public:
            found += _unsafe(db, wiki_id, rules)
        return Lint(
            pages=sum(not meta.note for meta in metas),
            problems=validation.presentable(found, rules),
            unchecked=len(page_checks.due(db, wiki_id, page_checks.state_of_facts(db, wiki_id))),
        )


def check_prose(context: Context, wiki: str) -> RequestView:
    """Have the judge compare prose with facts, behind all other work. `lint` has the result."""
    with context.database.connect() as db:
        running = page_checks.running(db, context.existing(db, wiki, "write").id)
    if running:
        return context.wait(wiki, running, 0)
    return context.enqueue(wiki, CheckPages())


def propose(context: Context, wiki: str, proposal: Proposal) -> EditResult:
    return edit(context, wiki, build(Edit, proposal.model_dump()))


def edit(context: Context, wiki: str, batch: Batch) -> EditResult:
    """The one way to change pages."""
    asked = batch if isinstance(batch, Edit) else Edit(**dict(batch))
    name = context.allow(wiki, "read" if asked.dry_run else "write")
    published = not asked.dry_run and not all(is_note(step.slug) for step in asked.changes)
    with context.database.connect() as db:
        home = context.id_to_read(db, name)
        planned = None if published and bindings.is_bound(db, home) else plan(db, home, asked)
    if planned is None:
        return github.propose(context, home, asked)
    result = planned.result(masked=masked(asked) is not asked, diffs=asked.dry_run)
    return result if asked.dry_run else result.queued(context.enqueue(name, EditPages(edit=asked)))


def revert(context: Context, wiki: str, asked: Reverting) -> EditResult:
    """A new version with an old one's text. Version 0 is the time before the page."""
    with context.database.connect() as db:
        home = context.existing(db, wiki, "write")
        slug = _slug_with_history(db, home, asked.page)
        latest = pages.history(db, home.id, slug)[0]
        number = latest.version - 1 if asked.version is None else asked.version
        old = pages.version(db, home.id, slug, number) if number else {"source": None}
    if old is None:
        raise NotFound(f"{slug} has versions 1 to {latest.version}, and no version {number}")
    if old["source"] is None and latest.sha is None:
        raise Conflict(f"{slug} is already deleted")
    step = Step(slug=slug, sha=latest.sha, content=old["source"], delete=not old["source"])
    # Lenient, or what has changed around the page could make an edit irreversible.
    return edit(
        context, wiki, Edit(summary=f"Revert to version {number}", changes=[step], lenient=True)
    )


def accept(context: Context, wiki: str, asked: Named) -> EditResult:
    """Move the drafts that wait for a page into it."""
    waits = asked.page.startswith(pending_slug(""))
    view = read(context, wiki, Reading(page=asked.page if waits else pending_slug(asked.page)))
    target = view.target or view.slug.removeprefix(pending_slug(""))
    return edit(context, wiki, accepting(parse_page(view.slug, view.source), target))


def conflicts(context: Context, wiki: str, asked: ConflictListing) -> ConflictList:
    with context.database.connect() as db:
        return ConflictList(
            conflicts=page_conflicts.listing(db, context.id_to_read(db, wiki), asked.all)
        )


def settle(context: Context, wiki: str, conflict_id: str, asked: Settling) -> EditResult:
    with context.database.connect() as db:
        home = context.existing(db, wiki, "admin")
        known = {c.id: c for c in page_conflicts.listing(db, home.id, settled_too=True)}
    if (found := known.get(parse_id(conflict_id))) is None:
        raise NotFound(f"no conflict {mask(conflict_id)[:64]} in wiki {home.name}")
    step = Step(slug=found.page, if_missing=f"# {found.page.rpartition('/')[2]}\n")
    if asked.keep == "incoming":
        step.supersede = NewConflict(**found.model_dump(include=set(NewConflict.model_fields)))
    else:
        step.sections = [SectionEdit(heading=found.section, text=found.incoming, once=True)]
    batch = {
        "summary": f"Settle conflict {found.id}: keep {asked.keep}",
        "changes": [] if asked.keep == "existing" else [step],
        "settles": {"id": found.id, "keep": asked.keep},
        "lenient": True,
    }
    return edit(context, wiki, build(Edit, batch))


def find(db: Connection, wiki: Wiki, name: str) -> PageMetadata:
    found = Directory(page_index.named(db, wiki.id, [name])).candidates(name)
    if len(found) > 1:
        slugs = ", ".join(meta.slug for meta in found[:_NAMED])
        raise InvalidInput(f"{mask(name)} names several pages; use one of the slugs {slugs}")
    if found:
        return found[0]
    if pages.history(db, wiki.id, name):
        raise NotFound(f"the page {name} was deleted; `wikifact pages revert` brings it back")
    close = get_close_matches(name, pages.slugs(db, wiki.id), n=3)
    advice = f"did you mean {' or '.join(close)}?" if close else "search or list the pages"
    raise NotFound(f"no page {mask(name)} in wiki {wiki.name}; {advice}")


def _slug_with_history(db: Connection, wiki: Wiki, name: str) -> str:
    """A deleted page is known only by its slug."""
    return name if pages.history(db, wiki.id, name) else find(db, wiki, name).slug


def _view(db: Connection, wiki: Wiki, asked: Reading) -> PageView:
    if asked.version:
        slug = _slug_with_history(db, wiki, asked.page)
    else:
        slug = find(db, wiki, asked.page).slug
    row = pages.version(db, wiki.id, slug, asked.version)
    if row is None or row["source"] is None:
        raise NotFound(f"{slug} has no text at that version; see its history")
    page = parse_page(slug, row["source"])
    meta, source, first, last = page.meta, page.source, 1, len(page.lines)
    heading = find_heading(meta, asked.section) if asked.section else None
    if heading:
        source, first, last = section_text(page, heading), heading.body, heading.end
    elif asked.section:
        known = "; ".join(h.text for h in meta.headings[: 5 * _NAMED]) or "none"
        raise NotFound(f"{slug} has no heading {mask(asked.section)}. Its headings: {known}")
    facts = pages.shown_facts(db, wiki.id, [f for f, line in meta.facts if first <= line <= last])
    linked = page_index.named(db, wiki.id, [link.target for link in meta.links])
    directory = Directory(other for other in linked if meta.note or not other.note)
    links = {
        link.target: found.slug if found else None
        for link in meta.links
        if (found := directory.find(link.target)) or not link.loose
    }
    return PageView(
        **{name: getattr(meta, name) for name in Metadata.model_fields if name != "sha"},
        sha=partial_sha(meta.sha) if heading else meta.sha,
        **{name: row[name] for name in ("version", "actor", "created_at", "updated_at")},
        headings=meta.headings,
        links=[LinkView(target=target, slug=to) for target, to in links.items()],
        backlinks=_backlinks(db, wiki.id, meta),
        facts=listed(facts),
        section=heading.text if heading else None,
        source=source,
        text=shown(page, facts, first, last),
    )


def _backlinks(db: Connection, wiki_id: int, meta: PageMetadata) -> list[Backlink]:
    directory = Directory(page_index.named(db, wiki_id, meta.names))
    found = []
    for other in page_index.linking(db, wiki_id, meta.names):
        for link in other.links if other.slug != meta.slug else ():
            if (target := directory.find(link.target)) and target.slug == meta.slug:
                found.append(Backlink(slug=other.slug, title=other.title, line=link.line))
                break
    return found


def _unsafe(db: Connection, wiki_id: int, rules: Rules) -> Iterator[Problem]:
    """What was there before the wiki became public, or before a phrase was denied."""
    for page in pages.every_source(db, wiki_id):
        yield from (problem for problem, _ in validation.unsafe(page.slug, page.source, rules))
    for fact_id, text in page_checks.fact_texts(db, wiki_id):
        for found in findings(text, rules):
            yield Problem(
                kind="unsafe", page=fact_id, message=f"{found} in this fact or its evidence"
            )


def _quoted(text: str) -> str:
    line = one_line(text)
    return f'"{line}"' if len(line) <= _QUOTED_CHARS else f'"{line[:_QUOTED_CHARS]}…"'
