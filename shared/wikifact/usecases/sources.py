"""Takes in what callers read in their files: documents, the fate of quotes, and `.wikifact/`."""

from wikifact.context import Context
from wikifact.domain import commands
from wikifact.domain.documents import Document, check_format
from wikifact.domain.inputs import Cursor, Listing
from wikifact.domain.sync import Committed, Look, Sync, Synced, SyncFact, SyncState, Written
from wikifact.domain.verification import Findings, QuoteList, QuoteListing
from wikifact.domain.views import RequestView
from wikifact.errors import InvalidInput
from wikifact.safety.public import Rules, findings, refuse_unsafe
from wikifact.safety.secrets import mask
from wikifact.search import hybrid
from wikifact.store import facts, imports, sources, wikis

_NEAREST = 8


def ingest(context: Context, wiki: str, document: Document) -> RequestView:
    check_format(document.name)
    return context.enqueue(wiki, commands.IngestDocument.of(document))


def list_quotes(context: Context, wiki: str, asked: QuoteListing) -> QuoteList:
    with context.database.connect() as db:
        if not (asked.path or asked.fact or asked.near):
            return sources.quotes(db, context.existing(db, wiki).id, asked)
        if (found := wikis.find(db, context.allow(wiki, "read"))) is None:
            return QuoteList(quotes=[])
        ids = list(asked.fact)
        if text := asked.near and mask(asked.near):
            nearest = hybrid.neighbours(
                db, found, text, context.embedder.query(text), "live", _NEAREST
            )
            ids += [near.fact.id for near in nearest]
        return sources.quotes_of(db, found.id, asked.path, ids, asked.spent)


def verify(context: Context, wiki: str, report: Findings) -> RequestView:
    return context.enqueue(wiki, commands.VerifyQuotes.of(report), background=not report.urgent)


def sync_state(context: Context, wiki: str, asked: Cursor) -> SyncState:
    with context.database.connect() as db:
        wiki_id = context.id_to_read(db, wiki)
        page = facts.page(db, wiki_id, Listing(**dict(asked), status="all"))
        ids = [fact.id for fact in page.facts]
        whole = {fact.id: fact for fact in facts.load(db, wiki_id, ids)}
        shown = [SyncFact.of(whole[fact_id]) for fact_id in ids if fact_id in whole]
        return SyncState(facts=shown, files=imports.synced_as(db, ids), next=page.next)


def sync(context: Context, wiki: str, report: Sync) -> Synced:
    """A file that a public wiki may not hold is left out, and does not keep the others out."""
    with context.database.connect() as db:
        rules = wikis.rules_by_name(db, context.allow(wiki, commands.SyncFiles.role))
    refused = {}
    files: list[Committed | Written] = [*report.committed, *report.written]
    for file in files if rules.public else ():
        try:
            refuse_unsafe(file.model_dump(include={"name", "entry"}), rules)
        except InvalidInput as error:
            refused[file.name] = str(error)
    committed = [_publishable(file, rules) for file in report.committed if file.name not in refused]
    written = [file for file in report.written if file.name not in refused]
    if not (committed or written):
        return Synced(request=None, refused=refused)
    kept = report.model_copy(update={"committed": committed, "written": written})
    return Synced(request=context.enqueue(wiki, commands.SyncFiles.of(kept)), refused=refused)


def _publishable(file: Committed, rules: Rules) -> Committed:
    """What was read around a quote, or what a removed file said, is no reason to refuse it."""
    looks = [
        Look(found=look.found)
        if look and findings(f"{look.ref}\n{look.lines}\n{look.symbol}\n{look.context}", rules)
        else look
        for look in file.looks
    ]
    claim = None if findings(file.removed_claim or "", rules) else file.removed_claim
    return file.model_copy(update={"looks": looks, "removed_claim": claim})
