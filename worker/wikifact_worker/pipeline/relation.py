"""Part of step 3: how a claim stands to one fact, by the source, the submitter and the judge."""

from dataclasses import dataclass, replace
from typing import Literal

from wikifact.domain import precedence, rewrites
from wikifact.domain.claim import Claim
from wikifact.domain.facts import Fact
from wikifact.domain.precedence import Agreement, Basis
from wikifact.text import wording
from wikifact_worker.context import RequestContext
from wikifact_worker.judges.questions import RelationAnswer
from wikifact_worker.pipeline import support

# alike: they may agree, but to merge them might lose something. unknown: nobody could tell.
Kind = Agreement | Literal["conflict", "alike", "unrelated", "unknown"]


@dataclass(frozen=True)
class Relation:
    fact: Fact
    kind: Kind
    basis: Basis = "sure judge"


def relate_all(context: RequestContext, claim: Claim, matches: list[Fact]) -> list[Relation]:
    found = [_relation(context, claim, fact) for fact in matches]
    if claim.corrects or any(one.kind not in ("unrelated", "unknown") for one in found):
        return found
    # Quoting a fact's own line, changed, lowers the judge's bar for that one fact.
    for position, fact in enumerate(matches):
        if fact.status != "retired" and rewrites.may_replace(claim, fact):
            # One command, run twice, prints other figures each time.
            if support.relate(context, fact.text, claim.text).events:
                continue
            hinted = support.relate(context, fact.text, claim.text, hinted=True)
            if hinted.sure and hinted.relation == "contradict":
                found[position] = Relation(fact, "conflict")
            break
    return found


def _relation(context: RequestContext, claim: Claim, fact: Fact) -> Relation:
    # An edit of a document is no word against what code showed: the two may well agree.
    named = fact is claim.corrects and not (claim.ingested and precedence.is_from_code(fact))
    if fact.status != "retired" and rewrites.replaces(claim, fact):
        return Relation(fact, "conflict", "submitter" if named else "source")
    answer = support.relate(context, fact.text, claim.text, named)
    if named and claim.ingested and "source" in fact.doubts:
        # The fact's only source was edited into this claim, so the fact follows the edit.
        keeps_values = wording.numbers(fact.text) <= wording.numbers(claim.text)
        reworded = keeps_values and answer.sure and answer.relation in ("repeat", "refine")
        return Relation(fact, "refine" if reworded else "conflict", "submitter")
    if (answer.events and answer.sure and not named) or _coexist(claim, fact, answer):
        return Relation(fact, "unrelated")
    if named and fact.status != "retired":
        return _named(claim, fact, answer)
    if answer.relation == "contradict":
        return Relation(fact, "conflict", "sure judge" if answer.sure else "unsure judge")
    if rewrites.sets_otherwise(claim, fact):
        return Relation(fact, "conflict", "unsure judge")
    if not answer.sure:
        alike = precedence.differ_by_a_word(claim.text, fact.text)
        return Relation(fact, "alike" if alike else "unknown")
    if answer.relation == "unrelated":
        return Relation(fact, "unrelated")
    return _agreement(claim, fact, answer.relation)


def _named(claim: Claim, fact: Fact, answer: RelationAnswer) -> Relation:
    """`corrects` is the submitter's answer, so the judge can only turn it into a question."""
    if answer.sure and answer.relation == "unrelated":
        return Relation(fact, "alike")
    if answer.sure and answer.relation in ("repeat", "covered"):
        if precedence.is_spelt_out(claim.text, fact.text):
            return Relation(fact, answer.relation)
    elif answer.sure and answer.relation == "refine":
        may_reword = claim.stands or not fact.stands
        if may_reword and precedence.is_spelt_out(fact.text, claim.text):
            return Relation(fact, "refine")
    return Relation(fact, "conflict", "submitter")


def _agreement(claim: Claim, fact: Fact, judged: Agreement) -> Relation:
    match precedence.on_agreement(claim, fact, judged):
        case "both":
            return Relation(fact, "unrelated")
        case "ask":
            return Relation(fact, "alike")
        case agreement:
            return Relation(fact, agreement)


def only_asking(context: RequestContext, claim: Claim, found: list[Relation]) -> list[Relation]:
    """A command's output from a branch, or from uncommitted work, changes no shared fact."""
    defaults = context.default_branches
    if not precedence.is_unmerged(claim, defaults):
        return found

    def asking(one: Relation) -> Relation:
        if precedence.on_its_branch(claim, one.fact, defaults):
            return one
        if one.kind == "repeat" and "unverified" not in one.fact.doubts:
            return replace(one, kind="covered")
        return replace(one, kind="alike") if one.kind == "refine" else one

    return [asking(one) for one in found]


def _coexist(claim: Claim, fact: Fact, answer: RelationAnswer) -> bool:
    if answer.relation == "repeat":
        return False
    if fact is not claim.corrects and precedence.other_setting(claim, fact):
        return True
    if claim.ingested and precedence.in_other_repo(claim.evidence, fact):
        return True
    # An inference resembles its premises, and one with no evidence is shown by nothing but them.
    is_premise = fact is not claim.corrects and any(fact is premise for premise in claim.premises)
    if is_premise and not claim.evidence:
        return True
    # A submitter chooses a claim's premises and siblings, so they get no quote past rule 1.
    contradicts = answer.sure and answer.relation == "contradict"
    if contradicts and fact.stands and not (claim.stands or claim.ingested):
        return False
    if is_premise:
        return True
    # The parts of one text, and the documents of one ingest, never undo each other.
    together = claim.ingested.together if claim.ingested and fact is not claim.corrects else ()
    related = fact.id in claim.siblings or any(
        ref.kind == "document" and ref.source in together for ref in fact.references
    )
    return related and answer.relation == "contradict"
