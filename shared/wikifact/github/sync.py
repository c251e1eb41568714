"""Takes in what changed on the default branch, and offers the repository what only the wiki has.

A page that differs on both sides at binding takes the file's text. A file that is unsafe, too large
or badly named is skipped, and an unsafe page is withheld. One pull request at a time makes the
offer, and a closed one is repeated only on request. An empty repository first gets `rules.json` as
a direct commit, which is the only one that WikiFact makes.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from redis import RedisError

from wikifact.context import Context
from wikifact.domain.access import Caller
from wikifact.domain.commands import EditPages
from wikifact.domain.github import Synced, Syncing
from wikifact.domain.pages import Edit, EditResult, PullRequest, Step
from wikifact.domain.slugs import blob_sha, key, pending_slug
from wikifact.errors import Conflict, NotFound, TooBusy, Unavailable
from wikifact.github import check, pull_requests
from wikifact.github.api import Api
from wikifact.github.branch import Branch, File, read_branch, read_page
from wikifact.pages import validation
from wikifact.pages.edits import has_landed
from wikifact.pages.parsing import parse_page
from wikifact.safety.public import Rules, redacted
from wikifact.safety.secrets import mask
from wikifact.store import bindings, pages, wikis
from wikifact.store.bindings import Bound

# Renewed before each call. It outlasts the slowest call, and a wait for the worker.
_LOCK_SECONDS = 120
_LOCK_WAIT_SECONDS = 20
_RETRY_SECONDS = 5

GITHUB = Caller("github", "write")
# Each file costs a request, and what is committed survives a rate limit.
_FILES_AT_ONCE = 100
_WORKER_WAIT_SECONDS = 30


@dataclass
class RepoSession:
    """One piece of work with a bound wiki's repository. Each wiki has one at a time."""

    context: Context
    api: Api
    bound: Bound
    rules: Rules
    branch: Branch

    def save(self) -> None:
        with self.context.database.connect() as db:
            bindings.save(db, self.bound)


@contextmanager
def open_session(context: Context, wiki_id: int) -> Iterator[RepoSession]:
    lock = context.redis.lock(f"wikifact:github:{wiki_id}", timeout=_LOCK_SECONDS)

    def renew() -> None:
        # A branch that is half made must be finished, or deleted, even with Redis gone.
        with suppress(RedisError):
            lock.reacquire()

    try:
        if not lock.acquire(blocking_timeout=_LOCK_WAIT_SECONDS):
            busy = f"the wiki is busy with its repository; retry in {_RETRY_SECONDS} s"
            raise TooBusy(busy, _RETRY_SECONDS)
    except RedisError as error:
        raise Unavailable("Redis is not answering; see `wikifact status`") from error
    try:
        with context.database.connect() as db:
            bound, rules = bindings.find(db, wiki_id), wikis.rules(db, wiki_id)
        if bound is None:
            raise Conflict("the wiki is bound to no repository; see `wikifact pages bind`")
        with Api(bound.repository, renew) as api:
            yield RepoSession(context, api, bound, rules, read_branch(api, bound.folder))
    finally:
        with suppress(RedisError):
            lock.release()


def check_audience(branch: Branch, rules: Rules) -> None:
    if branch.public and not rules.public:
        raise Conflict(
            "the repository is public and the wiki is not, so nothing would be screened;"
            " run `wikifact options --public`, or use a private repository"
        )


@dataclass(frozen=True)
class _Arrival:
    slug: str
    file: File | None
    # None: the page goes.
    source: str | None


def pull(session: RepoSession, thorough: bool = False) -> Synced:
    """Only when `thorough` are the files that were skipped at this commit read again."""
    bound, branch = session.bound, session.branch
    done = Synced(repository=bound.repository, branch=branch.name, commit=branch.commit)
    if branch.commit is None:
        # The repository was made anew, which is no reason to delete a page.
        bound.agreed.clear()
    elif branch.commit == bound.commit and not thorough:
        return done
    if bound.request_id:
        _wait(session, bound.request_id)
    with session.context.database.connect() as db:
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
                arrivals.append(_Arrival(slug, file, _source(session, slug, file)))
            except ValueError as error:
                skipped[file.path] = str(error)
            else:
                keys[key(slug)] += 1
        if len(arrivals) >= _FILES_AT_ONCE:
            _commit(session, arrivals, shas, done)
            arrivals = []
    _commit(session, arrivals, shas, done)
    bound.forget_all_but(branch.pages)
    bound.commit = branch.commit
    session.save()
    done.skipped = {redacted(mask(path), session.rules): why for path, why in skipped.items()}
    return done


def _source(session: RepoSession, slug: str, file: File) -> str | None:
    """One file that the wiki would refuse must not hold up the rest."""
    if mask(slug) != slug:
        raise ValueError("its name holds a secret")
    source = read_page(session.api, file)
    for problem, _ in validation.unsafe(slug, source, session.rules):
        line = f" of line {problem.line}" if problem.line else ""
        raise ValueError(f"it holds {problem.message}{line}")
    return mask(source) if source.strip() else None


def _commit(
    session: RepoSession, arrivals: list[_Arrival], shas: dict[str, str], done: Synced
) -> None:
    bound, steps = session.bound, []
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
    steps += _landed_notes(session, steps)
    for start in range(0, len(steps), _FILES_AT_ONCE):
        _file(session, steps[start : start + _FILES_AT_ONCE])
    for new in arrivals:
        page = None if new.source is None else blob_sha(new.source)
        bound.agree(new.slug, new.file.sha if new.file else None, page)
    session.save()


def _landed_notes(session: RepoSession, steps: list[Step]) -> list[Step]:
    """An accepted note goes only now, when its page arrives with all that it held."""
    arriving = {pending_slug(step.slug): step for step in steps if step.content}
    with session.context.database.connect() as db:
        notes = pages.sources(db, session.bound.wiki_id, list(arriving))
    return [
        Step(slug=slug, sha=blob_sha(note), delete=True)
        for slug, note in notes.items()
        if has_landed(parse_page(slug, note), arriving[slug].slug, arriving[slug].content or "")
    ]


def _file(session: RepoSession, steps: list[Step]) -> None:
    summary = f"Merged on GitHub, as of {(session.branch.commit or '')[:7]}"
    edit = Edit(summary=summary, changes=steps, lenient=True)
    context, bound = session.context.acting_as(GITHUB), session.bound
    with context.database.connect() as db:
        # An edit would bring back a wiki that has been deleted meanwhile.
        context.existing(db, bound.wiki, "write")
    bound.request_id = request_id = context.enqueue(bound.wiki, EditPages(edit=edit)).id
    session.save()
    _wait(session, request_id)
    EditResult(status="queued", changes=[]).after(context.wait(bound.wiki, request_id, 0))


def _wait(session: RepoSession, request_id: str) -> None:
    """Nothing more is filed until the worker has reached the last edit."""
    context = session.context.acting_as(GITHUB)
    with suppress(NotFound):
        if not context.wait(session.bound.wiki, request_id, _WORKER_WAIT_SECONDS).finished:
            raise TooBusy("merged changes are waiting for the worker; retry in 10 s", 10)
    session.bound.request_id = None


def offer(session: RepoSession, asked: Syncing, done: Synced) -> None:
    """One such pull request is open at a time, and one that was closed is not repeated."""
    bound, api = session.bound, session.api
    check_audience(session.branch, session.rules)
    start_if_empty(session)
    files = _lacking(session, asked.facts, done)
    digest = blob_sha(json.dumps(files, sort_keys=True)) if files else None
    if files and bound.offer_number:
        last = api.get(f"/pulls/{bound.offer_number}")
        if last["state"] == "open":
            done.pull_request = PullRequest(
                number=last["number"], url=last["html_url"], branch=last["head"]["ref"]
            )
            return
        if digest == bound.offer_digest and not asked.again:
            done.declined = not last["merged"]
            return
    if files:
        done.pull_request = pull_requests.open_pull(
            api, session.branch, files, *_wording(files, done)
        )
        bound.offer_number = done.pull_request.number
    if digest != bound.offer_digest or files:
        bound.offer_digest = digest
        session.save()


def start_if_empty(session: RepoSession) -> None:
    if session.branch.commit is None:
        folder = session.bound.folder
        pull_requests.first_commit(
            session.api, f"{folder}/{check.RULES}", check.rules_file(session.rules)
        )
        session.branch = read_branch(session.api, folder)
        session.bound.offer_number = None


def fact_files(session: RepoSession, ids: Collection[str]) -> dict[str, str]:
    with session.context.database.connect() as db:
        facts = pages.shown_facts(db, session.bound.wiki_id, ids)
    return check.fact_files(facts.values(), session.rules)


def differing(branch: Branch, files: dict[str, str]) -> dict[str, str]:
    return {
        path: text
        for path, text in files.items()
        if path not in branch.files or branch.files[path].sha != blob_sha(text)
    }


def obstacle(session: RepoSession, slug: str, keys: Collection[str]) -> str | None:
    """Why a page may not be written to the branch. `keys` are those of the branch's pages."""
    file = session.branch.pages.get(slug)
    if file is None and key(slug) in keys:
        return "a file's name in the repository differs from its slug only in letter case or spaces"
    if file and not session.bound.has_seen(slug, file.sha):
        return "its file could not be taken in; `wikifact pages sync` says why"
    return None


def _lacking(session: RepoSession, more: list[str], done: Synced) -> dict[str, str | None]:
    bound, branch, rules = session.bound, session.branch, session.rules
    with session.context.database.connect() as db:
        every = bindings.pages(db, bound.wiki_id)
        ahead = [page.slug for page in every if not bound.has_published(page.slug, page.sha)]
        sources = pages.sources(db, bound.wiki_id, ahead)
    files: dict[str, str | None] = {}
    keys, withheld = set(map(key, branch.pages)), set()
    for slug, source in sorted(sources.items()):
        unsafe = (f"it holds {p.message}" for p, _ in validation.unsafe(slug, source, rules))
        if why := obstacle(session, slug, keys) or next(unsafe, None):
            done.withheld[redacted(slug, rules)] = why
            withheld.add(slug)
        else:
            files[branch.path_of(slug)] = source
            done.unpublished.append(slug)
    listed = {path: fact for path in branch.files if (fact := check.fact_at(path))}
    shown = {fact for page in every if page.slug not in withheld for fact in page.facts}
    wanted = fact_files(session, {*shown, *listed.values(), *more})
    files |= differing(branch, {**wanted, check.RULES: check.rules_file(rules)})
    return files | dict.fromkeys(listed.keys() - wanted.keys())


def _wording(files: Collection[str], done: Synced) -> tuple[str, str, str]:
    counts = {
        "Pages whose text only the wiki has": len(done.unpublished),
        "Entries in the index of facts": sum(bool(check.fact_at(path)) for path in files),
    }
    lines = [f"{what}: {count}." for what, count in counts.items() if count]
    if check.RULES in files:
        lines.append("The rules for checks change, so this waits for a person to merge it.")
    if done.unpublished:
        return "wiki", "docs: add the wiki's pages", "\n".join(lines)
    return "index", "chore: update the wiki's index", "\n".join(lines)
