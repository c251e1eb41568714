"""A judge that knows only the run's own sentences and is never wrong about them.

It is unsure of some, so that questions open. Whatever the checker then finds is a fault of the
system and not of a model.
"""

from typing import Any, cast

from wikifact_evals.faults.claims import HARD_WORDING, PREMISE_OF, UNCLEAR, Statement, statements
from wikifact_worker.judges import questions as q

_NAME = "scripted"


class ScriptedJudge:
    def ask(self, question: q.Question[q.A]) -> q.A:
        return cast(q.A, _answer(question) or question.unanswered(_NAME, ""))


def _answer(question: q.Question[Any]) -> q.Answer | None:
    match question:
        case q.CheckClaim(claim) if len(statements(claim)) > 1:
            parts = tuple(f"{sentence.strip()}." for sentence in claim.split(".") if sentence)
            return q.ClaimAnswer(kind="compound", parts=parts, judge=_NAME)
        case q.CheckClaim():
            return q.ClaimAnswer(kind="fact", judge=_NAME)
        case q.MatchScope(claim, candidates):
            same = [
                n for n, near in enumerate(candidates) if _subjects(near.text) == _subjects(claim)
            ]
            return q.ScopeAnswer(matches=tuple(same), judge=_NAME)
        case q.Support() if _supported(question):
            return q.SupportAnswer(verdict="supported", score=0.9, judge=_NAME)
        case q.Support() if any(piece.text.endswith(UNCLEAR) for piece in question.evidence):
            return question.unanswered(_NAME, "")
        case q.Support():
            return q.SupportAnswer(verdict="insufficient", score=0.1, judge=_NAME)
        case q.Relate(existing, incoming):
            if _subjects(existing) != _subjects(incoming):
                return q.RelationAnswer(relation="unrelated", judge=_NAME)
            if statements(existing) == statements(incoming):
                return q.RelationAnswer(relation="repeat", judge=_NAME)
            return q.RelationAnswer(relation="contradict", sure=not _is_hard(incoming), judge=_NAME)
        case q.Withdraws():
            return q.YesNo(yes=True, judge=_NAME)
        case q.StillFollows(fact, unchanged, changes):
            premises = [*unchanged, *(change.now for change in changes if change.now)]
            return q.YesNo(yes=_follows(statements(fact)[0], premises), judge=_NAME)
    return None


def _subjects(text: str) -> list[tuple[str, str]]:
    return [stated.subject for stated in statements(text)]


def _is_hard(text: str) -> bool:
    return any(s.setting == "timeout" and s.worded(HARD_WORDING) == text for s in statements(text))


def _supported(question: q.Support) -> bool:
    quotes = {piece.text for piece in question.evidence}
    return question.claim in quotes or any(
        stated.line in quotes or _follows(stated, list(question.premises))
        for stated in statements(question.claim)
    )


def _follows(stated: Statement, premises: list[str]) -> bool:
    needed = stated._replace(setting=PREMISE_OF.get(stated.setting, ""))
    return needed in statements(" ".join(premises))
