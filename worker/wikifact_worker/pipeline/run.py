"""Takes a request one committed step further."""

from collections.abc import Callable
from dataclasses import replace

from wikifact.domain.requests import Outcome, RequestKind, Verdict
from wikifact.store import requests
from wikifact_worker import vectors
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.handlers import (
    admin,
    answers,
    cleanup,
    imports,
    ingest,
    model_answers,
    pages,
    undo,
    verify,
)
from wikifact_worker.pipeline.claim_check import claim_check
from wikifact_worker.pipeline.dependents import dependents, resume
from wikifact_worker.pipeline.draft import draft
from wikifact_worker.pipeline.judge import judge
from wikifact_worker.pipeline.overwritten import overwritten
from wikifact_worker.pipeline.scope_match import neighbours, scope_match
from wikifact_worker.pipeline.search_repair import search_repair
from wikifact_worker.pipeline.write import write

_WITHOUT_A_CLAIM: dict[RequestKind, Callable[[RequestContext], Verdict]] = {
    "import": imports.import_facts,
    "ingest": ingest.ingest,
    "verify": verify.verify,
    "reread": verify.reread,
    "keep": admin.keep,
    "rejudge": admin.rejudge,
    "review": admin.review,
    "retract": admin.retract,
    "revert": admin.revert,
    "pages": pages.edit,
    "purge": admin.purge,
    "answers": answers.answers,
    "answer": answers.answer,
    "model_answer": model_answers.model_answer,
}


def advance(case: RequestContext) -> None:
    if resume(case):
        write(case)
    elif case.request.outcome is not None:
        _finish(case, case.request.outcome)
    elif case.request.kind == "cleanup":
        cleanup.step(case)
    else:
        try:
            write(case, _with_nearest(case, decide(case)))
        except Rejected as refusal:
            verdict = Verdict("rejected", str(refusal), refusal.fact_ids)
            write(case, _with_nearest(case, verdict), done=True)


def _with_nearest(case: RequestContext, verdict: Verdict) -> Verdict:
    """Whatever the verdict, the sender is told which facts are worth a look at their source."""
    if case.request.kind != "claim" or verdict.parts:
        return verdict
    if case.nearest is None:
        neighbours(case, case.payload["claim"])
    return replace(verdict, nearest=case.nearest or [])


def decide(case: RequestContext) -> Verdict:
    """Steps 1 to 5, which change only the change set."""
    if case.request.kind == "undo":
        # It gives dependents back as they were, and re-checks only those for which that is unsafe.
        return undo.undo(case)
    if case.request.kind in _WITHOUT_A_CLAIM:
        verdict = _WITHOUT_A_CLAIM[case.request.kind](case)
    elif isinstance(claim := claim_check(case), Verdict):
        verdict = claim
    else:
        scope = scope_match(case, claim)
        ruling = judge(case, claim, scope)
        verdict = draft(case, ruling)
        overwritten(case, ruling.claim, verdict)
    dependents(case)
    return verdict


def _finish(case: RequestContext, outcome: Outcome) -> None:
    """By now the request's parts and dependents are finished."""
    request = case.request
    fact_ids, verdict = request.fact_ids, None
    if request.kind == "answers":
        verdict = answers.sum_up(case, requests.facts_of_parts(case.db, request.id))
    elif request.kind == "undo" and outcome == "split":
        verdict = undo.sum_up(case)
    elif outcome == "split":
        fact_ids = requests.facts_of_parts(case.db, request.id)
        verdict = Verdict(outcome, request.reason or "", fact_ids)
    more_vectors = vectors.embed_batch(case.writer, case.embedder, request.id) == vectors.BATCH
    if more_vectors or search_repair(case, fact_ids if outcome == "split" else fact_ids[:1]):
        write(case)
    else:
        write(case, verdict, done=True)
