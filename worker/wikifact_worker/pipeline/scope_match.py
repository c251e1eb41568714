"""Step 2: find the facts that are about the same thing as the claim."""

from collections.abc import Sequence
from dataclasses import dataclass

from wikifact.domain import precedence, rewrites
from wikifact.domain.claim import Claim
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact
from wikifact.domain.fields import same_words
from wikifact.domain.scopes import same_scope
from wikifact.embedding import Embedding
from wikifact.search import hybrid
from wikifact.store import background, facts
from wikifact.store.candidates import Candidate as Neighbour
from wikifact_worker.context import RequestContext
from wikifact_worker.judges.questions import Candidate, MatchScope

STEP = "scope_match"
CANDIDATES = 8


@dataclass(frozen=True)
class Scope:
    matches: list[Fact]
    # Candidates that were judged to be about something else.
    others: list[Fact]
    # Some vectors were missing, so a paraphrase may have been missed.
    blind: bool = False


def scope_match(context: RequestContext, claim: Claim) -> Scope:
    if claim.retracts:
        return Scope([claim.retracts], [])
    near, vector = neighbours(context, claim.text, claim.scope)
    named = hybrid.same_subject(context.db, context.changes.wiki, claim.text, vector)
    named = [one for one in named if same_scope(one.fact.scope, claim.scope)]
    if claim.ingested:
        near, named = (without_apart(context, claim.text, claim.evidence, n) for n in (near, named))
    shown = shortlist(near, named)
    found = sift(context, claim.text, shown)
    edited = _edited(context, claim, [candidate.fact.id for candidate in shown])
    ids = [fact.id for fact in [claim.corrects, *edited, *found.matches] if fact]
    # Whatever replaced a match, or is in question with it, is about the same thing too.
    for fact in context.changes.load(ids):
        ids += [*sorted(fact.rivals), *filter(None, [fact.replaced_by])]
    loaded = context.changes.load(dict.fromkeys(ids))
    matches = [fact for fact in loaded if not fact.merged and same_scope(fact.scope, claim.scope)]
    return Scope(
        matches=matches,
        others=[fact for fact in found.others if fact.id not in ids],
        blind=vector is None or background.lacks_vectors(context.db, context.wiki_id),
    )


def neighbours(
    context: RequestContext, text: str, globs: list[str]
) -> tuple[list[Neighbour], Embedding | None]:
    """The nearest facts with these globs, which the reply names, and the text's vector."""
    [vector] = context.embedder.documents([text])
    among = facts.with_scope(context.db, context.wiki_id, globs)
    near = hybrid.neighbours(
        context.db, context.changes.wiki, text, vector, "latest", 3 * CANDIDATES, among
    )
    context.nearest = [one.fact.id for one in near if one.fact.status != "retired"][:CANDIDATES]
    return near, vector


def shortlist(nearest: list[Neighbour], same_subject: list[Neighbour]) -> list[Neighbour]:
    """What the judge is shown. No number of look-alikes crowds out the claim's own subject."""
    return list({near.fact.id: near for near in [*nearest[:CANDIDATES], *same_subject]}.values())


def _edited(context: RequestContext, claim: Claim, nearest: list[str]) -> list[Fact]:
    """Facts in whose place the claim's quote stands. They need share no word with the claim."""
    ids = list(nearest)
    for piece in claim.evidence:
        if piece.kind == "file":
            keys = rewrites.settings(piece.text)
            ids += facts.edited_by(context.db, context.wiki_id, piece, keys)
    loaded = context.changes.load(dict.fromkeys(ids))
    live = [f for f in loaded if f.status != "retired" and same_scope(f.scope, claim.scope)]
    replaced = [fact for fact in live if rewrites.replaces(claim, fact)]
    rivals = [fact for fact in live if rewrites.sets_otherwise(claim, fact)]
    return replaced or rivals + [fact for fact in live if rewrites.may_replace(claim, fact)][:1]


def without_apart(
    context: RequestContext, text: str, evidence: Sequence[Evidence], nearest: list[Neighbour]
) -> list[Neighbour]:
    loaded = context.changes.load([near.fact.id for near in nearest])
    return [
        near
        for near, fact in zip(nearest, loaded, strict=True)
        if same_words(fact.text, text) or not precedence.apart(evidence, fact)
    ]


def sift(context: RequestContext, text: str, nearest: list[Neighbour]) -> Scope:
    if not nearest:
        return Scope([], [])
    loaded = context.changes.load([near.fact.id for near in nearest])
    shown = tuple(Candidate(near.fact.text, near.similarity) for near in nearest)
    answer = context.ask(STEP, MatchScope(text, shown))
    matched = {*answer.matches, *(n for n, f in enumerate(loaded) if same_words(f.text, text))}
    if not answer.sure and precedence.differ_by_a_word(loaded[0].text, text):
        matched.add(0)
    others = [fact for position, fact in enumerate(loaded) if position not in matched]
    return Scope(
        matches=[fact for position, fact in enumerate(loaded) if position in matched],
        others=others if answer.sure else [],
    )
