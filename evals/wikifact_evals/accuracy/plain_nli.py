"""The baseline: the local judge's model on the raw texts, taking its likeliest class."""

from typing import Literal, cast

from wikifact.settings import Settings
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.local.model.nli import Nli

Class = Literal["entailment", "neutral", "contradiction"]
_CLASSES: tuple[Class, ...] = ("entailment", "neutral", "contradiction")
_NAME = "nli"


class PlainNli:
    def __init__(self, settings: Settings) -> None:
        self._nli = Nli(settings.cache)

    def ask(self, question: q.Question[q.A]) -> q.A:
        answer: q.Answer
        match question:
            case q.Support():
                answer = self._support(question)
            case q.Relate():
                answer = self._relate(question)
            case q.StillFollows():
                premises = [*question.unchanged, *(c.now for c in question.changes if c.now)]
                follows = self._read(" ".join(premises), question.fact) == "entailment"
                answer = q.YesNo(yes=follows, judge=_NAME)
            case _:
                answer = question.unanswered(_NAME, "plain NLI has no answer to this question")
        return cast(q.A, answer)

    def _support(self, question: q.Support) -> q.SupportAnswer:
        quotes = "\n".join(piece.text for piece in question.evidence)
        match self._read(quotes, question.claim):
            case "entailment":
                return q.SupportAnswer(verdict="supported", score=1, judge=_NAME)
            case "contradiction":
                return q.SupportAnswer(verdict="refuted", score=0, judge=_NAME)
            case "neutral":
                return q.SupportAnswer(verdict="insufficient", score=0, judge=_NAME)

    def _relate(self, question: q.Relate) -> q.RelationAnswer:
        forward = self._read(question.existing, question.incoming)
        backward = self._read(question.incoming, question.existing)
        if "contradiction" in (forward, backward):
            return q.RelationAnswer(relation="contradict", judge=_NAME)
        if forward == "entailment":
            return q.RelationAnswer(relation="repeat", judge=_NAME)
        refines = backward == "entailment"
        return q.RelationAnswer(relation="refine" if refines else "unrelated", judge=_NAME)

    def _read(self, premise: str, hypothesis: str) -> Class:
        [shares] = self._nli.probabilities([(premise, hypothesis)])
        return _CLASSES[shares.index(max(shares))]
