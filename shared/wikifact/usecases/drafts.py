"""Keeping, applying and dismissing drafts. Only applying reaches the facts, as a request."""

import hashlib

from wikifact.context import Context, screen
from wikifact.domain.drafts import (
    Application,
    Applied,
    Draft,
    DraftList,
    DraftListing,
    NewDraft,
    NewDrafts,
)
from wikifact.domain.evidence import Evidence
from wikifact.domain.ids import parse_id
from wikifact.domain.inputs import Submission
from wikifact.domain.pages import Edit
from wikifact.domain.validation import build
from wikifact.errors import Conflict, InvalidInput, NotFound
from wikifact.pages import edits
from wikifact.safety.public import Rules, redacted, refuse_unsafe
from wikifact.safety.secrets import mask, masked
from wikifact.store import drafts, wikis
from wikifact.usecases import facts, pages, requests


def keep(context: Context, wiki: str, batch: NewDrafts) -> DraftList:
    """Store them, and return those that were not there before."""
    name, safe = context.allow(wiki, "write"), masked(batch)
    if not safe.drafts:
        return DraftList(drafts=[])
    with context.database.connect() as db:
        home = wikis.ensure(db, name).id
        rules = wikis.rules(db, home)
        refuse_unsafe({"drafts": [{"page": new.page} for new in safe.drafts]}, rules)
        added, to_reword = [], set()
        for new in safe.drafts:
            fit = _fit_to_publish(new, rules)
            if draft_id := drafts.add(db, home, fit):
                added.append(draft_id)
                if fit.text != new.text:
                    to_reword.add(draft_id)
        kept = drafts.load(db, home, added)
    return DraftList(
        drafts=[_waiting(context, name, d) if d.page and d.id not in to_reword else d for d in kept]
    )


def _fit_to_publish(new: NewDraft, rules: Rules) -> NewDraft:
    """To refuse would stop every later `learn`, which reads the same conversations again."""
    said = {name: redacted(getattr(new, name), rules) for name in ("text", "quote", "learned_from")}
    return build(NewDraft, dict(new) | said) if rules.public else new


def _waiting(context: Context, wiki: str, draft: Draft) -> Draft:
    """A draft for a page waits in a working note. One that is refused there stays open."""
    try:
        return apply(context, wiki, draft.id, Application()).draft
    except InvalidInput as refusal:
        return draft.model_copy(update={"reason": str(refusal)})


def listing(context: Context, wiki: str, asked: DraftListing) -> DraftList:
    with context.database.connect() as db:
        home = context.existing(db, wiki)
        return DraftList(drafts=drafts.listing(db, home.id, asked.all))


def get(context: Context, wiki: str, draft_id: str) -> Draft:
    draft_id = parse_id(draft_id)
    with context.database.connect() as db:
        if found := drafts.load(db, context.existing(db, wiki).id, [draft_id]):
            return found[0]
    raise NotFound(f"no draft {mask(draft_id)} in wiki {wiki}; `wikifact drafts` lists them")


def apply(context: Context, wiki: str, draft_id: str, asked: Application) -> Applied:
    screen(context.database, context.allow(wiki, "write"), asked)
    draft = get(context, wiki, draft_id)
    target, text = draft.resolve(masked(asked))
    if not draft.taken:
        filed = (
            facts.submit(context, wiki, _submission(draft, text)).id if target == "wiki" else None
        )
        page = asked.page or draft.page if target == "page" else None
        if page:
            step = edits.waiting(page, text, draft.learned_from)
            edit = build(Edit, {"summary": f"Keep draft {draft.id} for {page}", "changes": [step]})
            queued = pages.edit(context, wiki, edit).request
            filed = queued.id if queued else None
        with context.database.connect() as db:
            drafts.apply(db, draft.id, target, text, page, filed, context.caller.name)
        draft = get(context, wiki, draft.id)
    request = requests.get_request(context, wiki, draft.request_id) if draft.request_id else None
    return Applied(draft=draft, request=request)


def dismiss(context: Context, wiki: str, draft_id: str) -> Draft:
    draft = get(context, context.allow(wiki, "write"), draft_id)
    with context.database.connect() as db:
        drafts.dismiss(db, draft.id, context.caller.name)
    draft = get(context, wiki, draft.id)
    if draft.taken:
        remedy = "retract its fact" if draft.target == "wiki" else f"edit {draft.place}"
        raise Conflict(f"draft {draft.id} is already applied; to take it back, {remedy}")
    return draft


def _submission(draft: Draft, text: str) -> Submission:
    # The same until this attempt is recorded, so a retry files nothing twice; after a
    # rejection it differs, so the same words can go before a better judge.
    attempt = f"{draft.request_id} {draft.observed_at} {text}"
    said = Evidence(
        kind="user", ref=draft.learned_from, text=draft.quote, observed_at=draft.observed_at
    )
    return Submission(
        claim=text,
        evidence=[said],
        learned_from=draft.learned_from,
        key=f"{draft.id}:{hashlib.sha256(attempt.encode()).hexdigest()}",
    )
