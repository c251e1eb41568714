"""Step 7: make the search that missed the fact find it."""

from wikifact.domain import precedence
from wikifact.domain.commands import SubmitClaim
from wikifact.domain.inputs import Search
from wikifact.search import hybrid
from wikifact_worker import fact_edits
from wikifact_worker.context import RequestContext
from wikifact_worker.judges.questions import Answers

STEP = "search_repair"
_TOP = 5


def search_repair(context: RequestContext, command: SubmitClaim, fact_ids: list[str]) -> bool:
    """Return whether an alias was added; the step then runs again, to check it."""
    if not (query := command.query) or precedence.awaited(
        command.evidence, context.default_branches
    ):
        return False
    written = [fact for fact in context.changes.load(fact_ids) if fact.status == "active"]
    if not written:
        return False
    asked = Search(q=query, limit=_TOP, log=False)
    result = hybrid.search(context.db, context.embedder, context.changes.wiki, asked)
    hits = {hit.id for hit in result.hits}
    found = any(fact.id in hits for fact in written)
    context.note(STEP, found=found)
    if found or any(query in fact.aliases for fact in written):
        return False
    for fact in written:
        answer = context.ask(STEP, Answers(query, fact.text))
        if answer.yes and answer.sure and fact_edits.add_alias(fact, query):
            context.note(STEP, alias_added_to=fact.id)
            return True
    return False
