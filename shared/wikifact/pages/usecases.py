"""What a caller can do with pages. `client.PageClient` has the same methods, over REST."""

from importlib import resources
from string import Template

from wikifact.domain import limits
from wikifact.domain.ids import parse_id
from wikifact.domain.validation import build
from wikifact.domain.views import RequestView
from wikifact.errors import Conflict, InvalidInput, NotFound
from wikifact.github import proposing
from wikifact.pages import lint, pending, reading, search
from wikifact.pages.inputs import (
    Batch,
    ConflictListing,
    Edit,
    Named,
    NewConflict,
    PageListing,
    PageSearch,
    Proposal,
    Reading,
    Reverting,
    SectionEdit,
    Settling,
    SourceListing,
    Step,
)
from wikifact.pages.names import is_note, pending_slug
from wikifact.pages.options import Options, OptionsChange
from wikifact.pages.page import parse_page
from wikifact.pages.planning import file_edit, plan
from wikifact.pages.views import (
    Backlinks,
    ConflictList,
    EditResult,
    Guide,
    History,
    Lint,
    PageHits,
    PageList,
    PageSources,
    PageView,
)
from wikifact.safety.masking import masked
from wikifact.safety.secrets import mask
from wikifact.store import (
    bindings,
    page_checks,
    page_conflicts,
    page_index,
    pages,
    wiki_options,
    wikis,
)
from wikifact.usecases import UseCases

_PUBLIC = (
    "- This wiki is public: no secrets, contact details, account ids, home folders, private hosts"
    " or addresses, or denied phrases, in a page or in an edit's title and summary."
)
_BOUND = (
    "- This wiki is bound to a GitHub repository: an edit opens a pull request, and its pages"
    " change only once that is merged. Put changes that depend on each other in one edit."
)


class Pages:
    """An edit comes back queued. `committed` waits for it, as the gateway does without a thread."""

    def __init__(self, app: UseCases) -> None:
        self.core = app

    def search(self, wiki: str, asked: PageSearch) -> PageHits:
        with self.core.database.connect() as db:
            home = wikis.find(db, self.core.allow(wiki, "read"))
            if home is None:
                return PageHits(hits=[])
            return search.search_pages(db, self.core.embedder, home, masked(asked))

    def listing(self, wiki: str, asked: PageListing) -> PageList:
        with self.core.database.connect() as db:
            return pages.listing(db, self.core.id_to_read(db, wiki), asked)

    def sources(self, wiki: str, asked: SourceListing) -> PageSources:
        with self.core.database.connect() as db:
            return pages.some_sources(db, self.core.existing(db, wiki, "read").id, asked.after)

    def read(self, wiki: str, asked: Reading) -> PageView:
        with self.core.database.connect() as db:
            return reading.read(db, self.core.existing(db, wiki, "read"), asked)

    def backlinks(self, wiki: str, asked: Named) -> Backlinks:
        with self.core.database.connect() as db:
            home = self.core.existing(db, wiki, "read")
            card = reading.find(db, home, asked.page)
            return Backlinks(slug=card.slug, backlinks=reading.backlinks(db, home.id, card))

    def history(self, wiki: str, asked: Named) -> History:
        with self.core.database.connect() as db:
            home = self.core.existing(db, wiki, "read")
            slug = reading.slug_with_history(db, home, asked.page)
            return History(slug=slug, versions=pages.history(db, home.id, slug))

    def guide(self, wiki: str) -> Guide:
        with self.core.database.connect() as db:
            number, collections = page_index.in_use(db, home := self.core.id_to_read(db, wiki))
            options = wiki_options.get(db, home)
        template = resources.files("wikifact.pages").joinpath("guide.txt").read_text("utf-8")
        public, rules = options.public, [_PUBLIC] * options.public + [_BOUND] * options.bound
        text = Template(template).substitute(
            number=number, collections=", ".join(collections) or "none", safety="\n".join(rules)
        )
        return Guide(text=text.strip(), next_number=number, collections=collections, public=public)

    def lint(self, wiki: str) -> Lint:
        with self.core.database.connect() as db:
            return lint.lint(db, self.core.existing(db, wiki, "read").id)

    def check_prose(self, wiki: str) -> RequestView:
        """Have the judge compare prose with facts, behind all other work. `lint` has the result."""
        with self.core.database.connect() as db:
            running = page_checks.running(db, self.core.existing(db, wiki, "write").id)
        if running:
            return self.core.request(wiki, running)
        return self.core.file(wiki, "write", "pages", {"check": "all"})

    def propose(self, wiki: str, proposal: Proposal) -> EditResult:
        return self.edit(wiki, build(Edit, proposal.model_dump()))

    def edit(self, wiki: str, batch: Batch) -> EditResult:
        """The one way to change pages."""
        edit = batch if isinstance(batch, Edit) else Edit(**dict(batch))
        name = self.core.allow(wiki, "read" if edit.dry_run else "write")
        published = not edit.dry_run and not all(is_note(step.slug) for step in edit.changes)
        with self.core.database.connect() as db:
            home = self.core.id_to_read(db, name)
            planned = None if published and bindings.is_bound(db, home) else plan(db, home, edit)
        if planned is None:
            return proposing.propose(self.core, home, edit)
        safe = masked(edit)
        result = planned.result(masked=safe is not edit, diffs=edit.dry_run)
        return result if edit.dry_run else file_edit(self.core, name, safe, result)

    def committed(
        self, wiki: str, result: EditResult, seconds: float = limits.WAIT_SECONDS
    ) -> EditResult:
        if result.request is None:
            return result
        self.core.wait(wiki, result.request.id, seconds)
        return result.after(self.core.request(wiki, result.request.id))

    def revert(self, wiki: str, asked: Reverting) -> EditResult:
        """A new version with an old one's text. Version 0 is the time before the page."""
        with self.core.database.connect() as db:
            home = self.core.existing(db, wiki, "write")
            slug = reading.slug_with_history(db, home, asked.page)
            latest = pages.history(db, home.id, slug)[0]
            number = latest.version - 1 if asked.version is None else asked.version
            old = pages.version(db, home.id, slug, number) if number else {"source": None}
        if old is None:
            raise NotFound(f"{slug} has versions 1 to {latest.version}, and no version {number}")
        if old["source"] is None and latest.sha is None:
            raise Conflict(f"{slug} is already deleted")
        step = Step(slug=slug, sha=latest.sha, content=old["source"], delete=not old["source"])
        # Lenient, or what has changed around the page could make an edit irreversible.
        return self.edit(
            wiki, Edit(summary=f"Revert to version {number}", changes=[step], lenient=True)
        )

    def accept(self, wiki: str, asked: Named) -> EditResult:
        """Move the drafts that wait for a page into it."""
        waits = asked.page.startswith(pending_slug(""))
        view = self.read(wiki, Reading(page=asked.page if waits else pending_slug(asked.page)))
        target = view.target or view.slug.removeprefix(pending_slug(""))
        return self.edit(wiki, pending.accepting(parse_page(view.slug, view.source), target))

    def conflicts(self, wiki: str, asked: ConflictListing) -> ConflictList:
        with self.core.database.connect() as db:
            return ConflictList(
                conflicts=page_conflicts.listing(db, self.core.id_to_read(db, wiki), asked.all)
            )

    def settle(self, wiki: str, conflict_id: str, asked: Settling) -> EditResult:
        with self.core.database.connect() as db:
            home = self.core.existing(db, wiki, "admin")
            known = {c.id: c for c in page_conflicts.listing(db, home.id, settled_too=True)}
        if (found := known.get(parse_id(conflict_id))) is None:
            raise NotFound(f"no conflict {mask(conflict_id)[:64]} in wiki {home.name}")
        step = Step(slug=found.page, if_missing=f"# {found.page.rpartition('/')[2]}\n")
        if asked.keep == "incoming":
            step.supersede = NewConflict(**found.model_dump(include=set(NewConflict.model_fields)))
        else:
            step.sections = [SectionEdit(heading=found.section, text=found.incoming, once=True)]
        edit = {
            "summary": f"Settle conflict {found.id}: keep {asked.keep}",
            "changes": [] if asked.keep == "existing" else [step],
            "settles": {"id": found.id, "keep": asked.keep},
            "lenient": True,
        }
        return self.edit(wiki, build(Edit, edit))

    def options(self, wiki: str) -> Options:
        with self.core.database.connect() as db:
            return wiki_options.get(db, self.core.id_to_read(db, wiki))

    def set_options(self, wiki: str, change: OptionsChange) -> Options:
        name = self.core.allow(wiki, "admin")
        if change.repository is not None or change.folder is not None:
            self.core.caller.check(None, "admin")
        if set(change.deny) & set(change.allow):
            raise InvalidInput("a phrase cannot be both denied and allowed")
        with self.core.database.connect() as db:
            return wiki_options.change(db, wikis.ensure(db, name).id, change)
