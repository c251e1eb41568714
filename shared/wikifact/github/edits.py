"""An edit of a bound wiki. Its pages go into a pull request, and the rest is committed at home."""

from wikifact.context import UseCases
from wikifact.domain.fields import one_line
from wikifact.domain.pages import Edit, EditResult
from wikifact.domain.slugs import blob_sha, is_note, key
from wikifact.errors import Conflict, InvalidInput, WikiFactError
from wikifact.github import pull_requests, sync
from wikifact.github.session import RepoSession, check_audience, open_session
from wikifact.github.sync import pull
from wikifact.pages import validation
from wikifact.safety.public import redacted
from wikifact.safety.secrets import masked
from wikifact.store.page_plans import Plan, file_edit, plan

_NAMED = 20
_TITLE_CHARS = 200


def propose(app: UseCases, wiki_id: int, edit: Edit) -> EditResult:
    with open_session(app, wiki_id) as visit:
        check_audience(visit.branch, visit.rules)
        # First, so that a sha is stale by the default branch, and not by the last look at it.
        pull(visit)
        with app.database.connect() as db:
            planned = plan(db, wiki_id, edit)
        safe = masked(edit)
        result = planned.result(masked=safe is not edit)
        # A page that never reached the repository is deleted at home.
        slugs = [
            slug
            for slug, page in planned.after.items()
            if not is_note(slug) and (page or slug in visit.branch.pages)
        ]
        if not slugs:
            return file_edit(app, visit.bound.wiki, safe, result)
        at_home = planned.after.keys() - set(slugs)
        rest = safe.model_copy(update={"changes": [c for c in safe.changes if c.slug in at_home]})
        _check(visit, planned, slugs)
        sync.start_if_empty(visit)
        title, said = _wording(visit, safe, result, slugs)
        files = _files(visit, planned, slugs)
        opened = pull_requests.open_pull(visit.api, visit.branch, files, slugs[0], title, said)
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
            return file_edit(app, visit.bound.wiki, rest, result)
        except WikiFactError as error:
            raise pull_requests.withdrawn(visit.api, opened, error) from None


def _waits(edit: Edit) -> str:
    if edit.settles and edit.settles.keep == "both":
        return "the conflict stays pending; settle it again once this is merged"
    return f"the {'conflict' if edit.settles else 'note'} stays until this is merged"


def _check(visit: RepoSession, planned: Plan, slugs: list[str]) -> None:
    keys = set(map(key, visit.branch.pages.keys() - set(slugs)))
    for slug in slugs:
        if why := sync.obstacle(visit, slug, keys):
            raise Conflict(redacted(f"{slug}: {why}", visit.rules))
        page, old = planned.after[slug], planned.before.get(slug)
        # An edit may keep what a page held before the wiki was public, but must not publish it.
        if page and old and not visit.bound.has_published(slug, blob_sha(old)):
            for problem, _ in validation.unsafe(slug, page.source, visit.rules):
                raise InvalidInput(
                    redacted(f"Nothing was proposed, because:\n{problem}", visit.rules)
                )


def _files(visit: RepoSession, planned: Plan, slugs: list[str]) -> dict[str, str | None]:
    after = {visit.branch.path_of(slug): planned.after[slug] for slug in slugs}
    shown = {fact.text for page in after.values() if page for fact in page.card.facts}
    facts = sync.differing(visit.branch, sync.fact_files(visit, shown))
    return {**{path: page.source if page else None for path, page in after.items()}, **facts}


def _wording(
    visit: RepoSession, edit: Edit, result: EditResult, slugs: list[str]
) -> tuple[str, str]:
    proposed = set(slugs)
    changes = [f"{c.action} {c.slug}" for c in result.changes if c.slug in proposed]
    if len(changes) > _NAMED:
        changes[_NAMED:] = [f"and {len(changes) - _NAMED} more"]
    others = f" and {len(slugs) - 1} more" if len(slugs) > 1 else ""
    title = one_line(edit.title or f"docs: edit {slugs[0]}{others}")
    lines = [edit.summary, "", *changes, "", f"Proposed by {visit.app.caller.name}."]
    return redacted(title, visit.rules)[:_TITLE_CHARS], redacted("\n".join(lines), visit.rules)
