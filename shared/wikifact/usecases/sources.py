"""Ingests documents, lists the quotes that facts rest on, and takes word of their fate."""

from wikifact.context import Context
from wikifact.domain import commands
from wikifact.domain.documents import Document, check_format
from wikifact.domain.verification import Findings, QuoteList, QuoteListing
from wikifact.domain.views import RequestView
from wikifact.safety.secrets import mask
from wikifact.search import hybrid
from wikifact.store import sources, wikis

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
        return sources.quotes_of(db, found.id, asked.path, ids)


def verify(context: Context, wiki: str, report: Findings) -> RequestView:
    return context.enqueue(wiki, commands.VerifyQuotes.of(report), background=not report.urgent)
