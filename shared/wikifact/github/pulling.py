"""Takes in what changed on the default branch, as edits that the worker commits."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from wikifact.domain.access import Caller
from wikifact.errors import NotFound, TooBusy
from wikifact.github.branch import File, read_page
from wikifact.github.models import Synced
from wikifact.github.visit import Visit
from wikifact.pages import validation
from wikifact.pages.inputs import Edit, Step
from wikifact.pages.names import blob_sha, key, pending_slug
from wikifact.pages.page import parse_page
from wikifact.pages.pending import has_landed
from wikifact.pages.views import EditResult
from wikifact.safety.public import redacted
from wikifact.safety.secrets import mask
from wikifact.store import bindings, pages

GITHUB = Caller("github", "write")
# Each file costs a request, and what is committed survives a rate limit.
_FILES_AT_ONCE = 100
_WAIT_SECONDS = 30


@dataclass(frozen=True)
class _Arrival:
    slug: str
    file: File | None
    # None: the page goes.
    source: str | None


def pull(visit: Visit, thorough: bool = False) -> Synced:
    """Only when `thorough` are the files that were skipped at this commit read again."""
    bound, branch = visit.bound, visit.branch
    done = Synced(repository=bound.repository, branch=branch.name, commit=branch.commit)
    if branch.commit is None:
        # The repository was made anew, which is no reason to delete a page.
        bound.agreed.clear()
    elif branch.commit == bound.commit and not thorough:
        return done
    if bound.request_id:
        _wait(visit, bound.request_id)
    with visit.app.database.connect() as db:
        shas = {page.slug: page.sha for page in bindings.pages(db, bound.wiki_id)}
    skipped = dict(branch.unfit)
    gone = [slug for slug in shas if slug not in branch.pages and bound.shas(slug)]
    arrivals = [_Arrival(slug, None, None) for slug in gone]
    keys = Counter(map(key, shas.keys() - set(gone)))
    for slug, file in branch.pages.items():
        if file.sha == shas.get(slug):
            bound.agree(slug, file.sha, file.sha)
        elif not bound.has_seen(slug, file.sha):
            try:
                if slug not in shas and keys[key(slug)]:
                    raise ValueError("another page's slug differs only in letter case or spaces")
                arrivals.append(_Arrival(slug, file, _source(visit, slug, file)))
            except ValueError as error:
                skipped[file.path] = str(error)
            else:
                keys[key(slug)] += 1
        if len(arrivals) >= _FILES_AT_ONCE:
            _commit(visit, arrivals, shas, done)
            arrivals = []
    _commit(visit, arrivals, shas, done)
    bound.forget_all_but(branch.pages)
    bound.commit = branch.commit
    visit.save()
    done.skipped = {redacted(mask(path), visit.rules): why for path, why in skipped.items()}
    return done


def _source(visit: Visit, slug: str, file: File) -> str | None:
    """One file that the wiki would refuse must not hold up the rest."""
    if mask(slug) != slug:
        raise ValueError("its name holds a secret")
    source = read_page(visit.api, file)
    for problem, _ in validation.unsafe(slug, source, visit.rules):
        line = f" of line {problem.line}" if problem.line else ""
        raise ValueError(f"it holds {problem.message}{line}")
    return mask(source) if source.strip() else None


def _commit(visit: Visit, arrivals: list[_Arrival], shas: dict[str, str], done: Synced) -> None:
    bound, steps = visit.bound, []
    for new in arrivals:
        old = shas.get(new.slug)
        # Otherwise the page has a text that the repository has never had.
        published = bound.has_published(new.slug, old)
        if new.source is None:
            if published:
                steps.append(Step(slug=new.slug, sha=old, delete=True))
                done.deleted.append(new.slug)
        elif blob_sha(new.source) != old:
            steps.append(Step(slug=new.slug, sha=old, content=new.source))
            (done.updated if published else done.replaced if old else done.created).append(new.slug)
    steps += _landed_notes(visit, steps)
    for start in range(0, len(steps), _FILES_AT_ONCE):
        _file(visit, steps[start : start + _FILES_AT_ONCE])
    for new in arrivals:
        page = None if new.source is None else blob_sha(new.source)
        bound.agree(new.slug, new.file.sha if new.file else None, page)
    visit.save()


def _landed_notes(visit: Visit, steps: list[Step]) -> list[Step]:
    """An accepted note goes only now, when its page arrives with all that it held."""
    arriving = {pending_slug(step.slug): step for step in steps if step.content}
    with visit.app.database.connect() as db:
        notes = pages.sources(db, visit.bound.wiki_id, list(arriving))
    return [
        Step(slug=slug, sha=blob_sha(note), delete=True)
        for slug, note in notes.items()
        if has_landed(parse_page(slug, note), arriving[slug].slug, arriving[slug].content or "")
    ]


def _file(visit: Visit, steps: list[Step]) -> None:
    summary = f"Merged on GitHub, as of {(visit.branch.commit or '')[:7]}"
    edit = Edit(summary=summary, changes=steps, lenient=True)
    payload = {"edit": edit.model_dump(mode="json", exclude_defaults=True)}
    app, bound = visit.app.acting_as(GITHUB), visit.bound
    bound.request_id = request_id = app.file(bound.wiki, "write", "pages", payload).id
    visit.save()
    _wait(visit, request_id)
    EditResult(status="queued", changes=[]).after(app.request(bound.wiki, request_id))


def _wait(visit: Visit, request_id: str) -> None:
    """Nothing more is filed until the worker has reached the last edit."""
    with suppress(NotFound):
        if not visit.app.acting_as(GITHUB).wait(visit.bound.wiki, request_id, _WAIT_SECONDS):
            raise TooBusy("merged changes are waiting for the worker; retry in 10 s", 10)
    visit.bound.request_id = None
