"""Binds a wiki to a repository, brings the two together, and proposes a bound wiki's edits."""

from wikifact.context import Context
from wikifact.domain.commands import EditPages
from wikifact.domain.fields import one_line
from wikifact.domain.github import Binding, IndexFiles, Synced, Syncing
from wikifact.domain.options import OptionsChange
from wikifact.domain.pages import Edit, EditResult
from wikifact.domain.slugs import blob_sha, is_note, key
from wikifact.errors import Conflict, InvalidInput, WikiFactError
from wikifact.github import check, pull_requests
from wikifact.github.api import Api
from wikifact.github.branch import read_branch
from wikifact.github.sync import (
    RepoSession,
    check_audience,
    differing,
    fact_files,
    obstacle,
    offer,
    open_session,
    pull,
    start_if_empty,
)
from wikifact.pages import validation
from wikifact.safety.public import redacted
from wikifact.safety.secrets import masked
from wikifact.store import bindings, pages, wikis
from wikifact.store.page_plans import Plan, plan

_NAMED = 20
_TITLE_CHARS = 200


def bind(context: Context, wiki: str, asked: Binding) -> Synced:
    """It lends the operator's token to the wiki, so a wiki's own admin is not enough."""
    name = context.allow(wiki, "admin")
    context.caller.check(None, "admin")
    if not asked.repository:
        raise InvalidInput("repository must be a GitHub repository as owner/name")
    with context.database.connect() as db:
        rules = wikis.rules_by_name(db, name)
        for other in bindings.every(db):
            if other.wiki != name and other.overlaps(asked.repository, asked.folder):
                raise Conflict(f"the wiki {other.wiki} is bound to {other.folder} there already")
    with Api(asked.repository) as api:
        check_audience(read_branch(api, asked.folder), rules)
        about = api.get("")
    if about.get("archived") or not about.get("permissions", {}).get("push", True):
        raise Conflict(f"{asked.repository} is archived, or the token may not write to it")
    with context.database.connect() as db, db.transaction():
        wiki_id = wikis.ensure(db, name).id
        wikis.change_options(db, wiki_id, OptionsChange(**asked.model_dump()))
        bindings.bind(db, wiki_id)
    try:
        return sync(context, name, Syncing(again=True))
    except WikiFactError as error:
        raise Conflict(f"the wiki is bound, and the worker will go on from here: {error}") from None


def sync(context: Context, wiki: str, asked: Syncing, thorough: bool = True) -> Synced:
    with context.database.connect() as db:
        home = context.existing(db, wiki, "write")
        context.check_facts(db, home.name, asked.facts)
    with open_session(context, home.id) as session:
        done = pull(session, thorough)
        offer(session, asked, done)
    return done


def index_files(context: Context, wiki: str) -> IndexFiles:
    """For an admin, since whoever has the deny-list's hashes can test a guess."""
    with context.database.connect() as db:
        wiki_id = context.existing(db, wiki, "admin").id
        rules = wikis.rules(db, wiki_id)
        shown = {fact for page in bindings.pages(db, wiki_id) for fact in page.facts}
        facts = pages.shown_facts(db, wiki_id, shown)
    files = check.fact_files(facts.values(), rules)
    return IndexFiles(files={check.RULES: check.rules_file(rules), **files})


def propose(context: Context, wiki_id: int, edit: Edit) -> EditResult:
    """The edit's pages go into a pull request, and the rest is committed at home."""
    with open_session(context, wiki_id) as session:
        check_audience(session.branch, session.rules)
        # First, so that a sha is stale by the default branch, and not by the last look at it.
        pull(session)
        with context.database.connect() as db:
            planned = plan(db, wiki_id, edit)
        safe = masked(edit)
        result = planned.result(masked=safe is not edit)
        # A page that never reached the repository is deleted at home.
        slugs = [
            slug
            for slug, page in planned.after.items()
            if not is_note(slug) and (page or slug in session.branch.pages)
        ]
        if not slugs:
            return result.queued(context.enqueue(session.bound.wiki, EditPages(edit=edit)))
        at_home = planned.after.keys() - set(slugs)
        rest = safe.model_copy(update={"changes": [c for c in safe.changes if c.slug in at_home]})
        _check(session, planned, slugs)
        start_if_empty(session)
        title, said = _wording(session, safe, result, slugs)
        files = _files(session, planned, slugs)
        opened = pull_requests.open_pull(session.api, session.branch, files, slugs[0], title, said)
        result.status, result.pull_request = "proposed", opened
        if edit.accepts or edit.settles:
            # The pull request may be closed, and then the note or conflict must still be there.
            opened.notice = "; ".join(filter(None, [opened.notice, _waits(edit)]))
            return result
        if not (rest.changes or rest.conflicts):
            return result
        # It was validated together with the pages, which have yet to arrive.
        rest.lenient = True
        try:
            return result.queued(context.enqueue(session.bound.wiki, EditPages(edit=rest)))
        except WikiFactError as error:
            raise pull_requests.withdrawn(session.api, opened, error) from None


def _waits(edit: Edit) -> str:
    if edit.settles and edit.settles.keep == "both":
        return "the conflict stays pending; settle it again once this is merged"
    return f"the {'conflict' if edit.settles else 'note'} stays until this is merged"


def _check(session: RepoSession, planned: Plan, slugs: list[str]) -> None:
    keys = set(map(key, session.branch.pages.keys() - set(slugs)))
    for slug in slugs:
        if why := obstacle(session, slug, keys):
            raise Conflict(redacted(f"{slug}: {why}", session.rules))
        page, old = planned.after[slug], planned.before.get(slug)
        # An edit may keep what a page held before the wiki was public, but must not publish it.
        if page and old and not session.bound.has_published(slug, blob_sha(old)):
            for problem, _ in validation.unsafe(slug, page.source, session.rules):
                raise InvalidInput(
                    redacted(f"Nothing was proposed, because:\n{problem}", session.rules)
                )


def _files(session: RepoSession, planned: Plan, slugs: list[str]) -> dict[str, str | None]:
    after = {session.branch.path_of(slug): planned.after[slug] for slug in slugs}
    shown = {fact.text for page in after.values() if page for fact in page.meta.facts}
    facts = differing(session.branch, fact_files(session, shown))
    return {**{path: page.source if page else None for path, page in after.items()}, **facts}


def _wording(
    session: RepoSession, edit: Edit, result: EditResult, slugs: list[str]
) -> tuple[str, str]:
    proposed = set(slugs)
    changes = [f"{c.action} {c.slug}" for c in result.changes if c.slug in proposed]
    if len(changes) > _NAMED:
        changes[_NAMED:] = [f"and {len(changes) - _NAMED} more"]
    others = f" and {len(slugs) - 1} more" if len(slugs) > 1 else ""
    title = one_line(edit.title or f"docs: edit {slugs[0]}{others}")
    lines = [edit.summary, "", *changes, "", f"Proposed by {session.context.caller.name}."]
    return redacted(title, session.rules)[:_TITLE_CHARS], redacted("\n".join(lines), session.rules)
