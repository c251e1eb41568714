"""Offers the repository what only the wiki has: pages, the index of facts, and the rules."""

import json
from collections.abc import Collection

from wikifact.github import index, pulls
from wikifact.github.branch import Branch, read_branch
from wikifact.github.models import Synced, Syncing
from wikifact.github.visit import Visit, check_audience
from wikifact.pages import validation
from wikifact.pages.names import blob_sha, key
from wikifact.pages.views import PullRequest
from wikifact.safety.public import redacted
from wikifact.store import bindings, pages


def offer(visit: Visit, asked: Syncing, done: Synced) -> None:
    """One such pull request is open at a time, and one that was closed is not repeated."""
    bound, api = visit.bound, visit.api
    check_audience(visit.branch, visit.rules)
    start_if_empty(visit)
    files = _lacking(visit, asked.facts, done)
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
        done.pull_request = pulls.open_pull(api, visit.branch, files, *_wording(files, done))
        bound.offer_number = done.pull_request.number
    if digest != bound.offer_digest or files:
        bound.offer_digest = digest
        visit.save()


def start_if_empty(visit: Visit) -> None:
    if visit.branch.commit is None:
        folder = visit.bound.folder
        pulls.first_commit(visit.api, f"{folder}/{index.RULES}", index.rules_file(visit.rules))
        visit.branch = read_branch(visit.api, folder)
        visit.bound.offer_number = None


def fact_files(visit: Visit, ids: Collection[str]) -> dict[str, str]:
    with visit.app.database.connect() as db:
        facts = pages.shown_facts(db, visit.bound.wiki_id, ids)
    return index.fact_files(facts.values(), visit.rules)


def differing(branch: Branch, files: dict[str, str]) -> dict[str, str]:
    return {
        path: text
        for path, text in files.items()
        if path not in branch.files or branch.files[path].sha != blob_sha(text)
    }


def obstacle(visit: Visit, slug: str, keys: Collection[str]) -> str | None:
    """Why a page may not be written to the branch. `keys` are those of the branch's pages."""
    file = visit.branch.pages.get(slug)
    if file is None and key(slug) in keys:
        return "a file's name in the repository differs from its slug only in letter case or spaces"
    if file and not visit.bound.has_seen(slug, file.sha):
        return "its file could not be taken in; `wikifact pages sync` says why"
    return None


def _lacking(visit: Visit, more: list[str], done: Synced) -> dict[str, str | None]:
    bound, branch, rules = visit.bound, visit.branch, visit.rules
    with visit.app.database.connect() as db:
        every = bindings.pages(db, bound.wiki_id)
        ahead = [page.slug for page in every if not bound.has_published(page.slug, page.sha)]
        sources = pages.sources(db, bound.wiki_id, ahead)
    files: dict[str, str | None] = {}
    keys, withheld = set(map(key, branch.pages)), set()
    for slug, source in sorted(sources.items()):
        unsafe = (f"it holds {p.message}" for p, _ in validation.unsafe(slug, source, rules))
        if why := obstacle(visit, slug, keys) or next(unsafe, None):
            done.withheld[redacted(slug, rules)] = why
            withheld.add(slug)
        else:
            files[branch.path_of(slug)] = source
            done.unpublished.append(slug)
    listed = {path: fact for path in branch.files if (fact := index.fact_at(path))}
    shown = {fact for page in every if page.slug not in withheld for fact in page.facts}
    wanted = fact_files(visit, {*shown, *listed.values(), *more})
    files |= differing(branch, {**wanted, index.RULES: index.rules_file(rules)})
    return files | dict.fromkeys(listed.keys() - wanted.keys())


def _wording(files: Collection[str], done: Synced) -> tuple[str, str, str]:
    counts = {
        "Pages whose text only the wiki has": len(done.unpublished),
        "Entries in the index of facts": sum(bool(index.fact_at(path)) for path in files),
    }
    lines = [f"{what}: {count}." for what, count in counts.items() if count]
    if index.RULES in files:
        lines.append("The rules for checks change, so this waits for a person to merge it.")
    if done.unpublished:
        return "wiki", "docs: add the wiki's pages", "\n".join(lines)
    return "index", "chore: update the wiki's index", "\n".join(lines)
