"""Which handler each command has, and how that takes a request one committed step further."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from wikifact.domain import commands
from wikifact.domain.commands import Command
from wikifact.domain.requests import Outcome, Verdict
from wikifact.store import requests
from wikifact_worker import vectors
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.handlers import (
    admin,
    answers,
    claims,
    cleanup,
    imports,
    ingest,
    pages,
    sync,
    undo,
    verify,
    waiting,
)
from wikifact_worker.pipeline.dependents import dependents, resume
from wikifact_worker.pipeline.search_repair import search_repair
from wikifact_worker.pipeline.write import write


@dataclass(frozen=True)
class Handler:
    # Fills the change set. One that commits its own steps returns no verdict.
    decide: Callable[[RequestContext, Any], Verdict | None]
    # The final verdict, once the request's parts are finished.
    sum_up: Callable[[RequestContext, Any], Verdict | None] | None = None
    # More work on the facts that were written. It runs again for as long as it returns true.
    follow_up: Callable[[RequestContext, Any, list[str]], bool] | None = None
    checks_dependents_itself: bool = False


def _dropped(_context: RequestContext, _: commands.Dropped) -> Verdict:
    raise commands.Unreadable("what this request brought is no longer kept; send it again")


_CLAIM = Handler(claims.submit, follow_up=search_repair, checks_dependents_itself=True)

HANDLERS: dict[type[Command], Handler] = {
    commands.SubmitClaim: _CLAIM,
    commands.DerivedClaim: _CLAIM,
    commands.IngestDocument: Handler(ingest.ingest),
    commands.ImportFacts: Handler(imports.import_facts),
    commands.ImportInParts: Handler(imports.after_parts),
    commands.VerifyQuotes: Handler(verify.verify),
    commands.SyncFiles: Handler(sync.sync),
    commands.RereadFact: Handler(verify.reread),
    commands.AnswerQuestions: Handler(answers.answers, answers.sum_up),
    commands.AnswerQuestion: Handler(answers.answer),
    commands.ModelAnswer: Handler(answers.model_answer),
    commands.EditPages: Handler(pages.edit),
    commands.CheckPages: Handler(pages.list_statements),
    commands.CheckStatements: Handler(pages.check_statements),
    commands.UndoRequest: Handler(undo.undo, undo.sum_up, checks_dependents_itself=True),
    commands.Cleanup: Handler(cleanup.cleanup, checks_dependents_itself=True),
    commands.Expire: Handler(waiting.expire),
    commands.KeepFact: Handler(admin.keep),
    commands.Rejudge: Handler(admin.rejudge),
    commands.ReviewFact: Handler(admin.review),
    commands.RetractFact: Handler(admin.retract),
    commands.RevertFact: Handler(admin.revert),
    commands.Purge: Handler(admin.purge),
    commands.Dropped: Handler(_dropped),
}


def advance(context: RequestContext) -> None:
    """Raises Unreadable."""
    if resume(context):
        write(context)
        return
    command = requests.command(context.db, context.request)
    handler = HANDLERS[type(command)]
    if context.request.outcome is not None:
        _finish(context, handler, command, context.request.outcome)
        return
    try:
        verdict = handler.decide(context, command)
        if not handler.checks_dependents_itself:
            dependents(context)
    except Rejected as refusal:
        write(context, refusal.verdict, done=True)
    else:
        if verdict:
            write(context, _naming_the_reworded(context, verdict))


def _naming_the_reworded(context: RequestContext, verdict: Verdict) -> Verdict:
    """To settle one fact may give another a new version, and its sender must be told of that."""
    unnamed = [
        old.id
        for old in context.changes.before.values()
        if context.changes[old.id].version > old.version and old.id not in verdict.fact_ids
    ]
    return replace(verdict, fact_ids=[*verdict.fact_ids, *unnamed])


def _finish(context: RequestContext, handler: Handler, command: Command, outcome: Outcome) -> None:
    """By now the request's parts and dependents are finished."""
    request, written = context.request, context.request.fact_ids[:1]
    verdict = handler.sum_up(context, command) if handler.sum_up else None
    if outcome == "split" and verdict is None:
        written = requests.facts_of_parts(context.db, request.id)
        verdict = Verdict(outcome, request.reason or "", written)
    embedded = vectors.embed_batch(context.writer, context.embedder, request.id)
    if embedded == vectors.BATCH or (
        handler.follow_up and handler.follow_up(context, command, written)
    ):
        write(context)
    else:
        write(context, verdict, done=True)
