"""An answered question as an evaluation case, in the form that `wikifact eval --data` reads."""

from pydantic import JsonValue

from wikifact.domain.evidence import Evidence
from wikifact.domain.questions import Choice, Question

_LABELS: dict[Choice, str] = {
    "yes": "supported",
    "no": "refuted",
    "unclear": "insufficient",
    "replaces": "contradict",
    "both": "unrelated",
    "same": "repeat",
    "refines": "refine",
    "holds": "holds",
    "false": "false",
    "reword": "false",
}


def as_case(question: Question) -> dict[str, JsonValue]:
    case: dict[str, JsonValue] = {"id": question.id, "source": "answers", "kind": question.kind}
    if question.kind == "relation":
        case |= {"existing": question.fact, "existing_evidence": _plain(question.fact_evidence)}
        case |= {"incoming": question.claim, "incoming_evidence": _plain(question.evidence)}
    else:
        case |= {"claim": question.claim, "evidence": _plain(question.evidence)}
    case |= {"diff": question.diff} if question.diff else {}
    label = _LABELS[question.choice] if question.choice else None
    return case | {"label": label, "answered_by": question.answered_by}


def _plain(evidence: list[Evidence]) -> JsonValue:
    shown = {"kind", "ref", "text", "symbol", "context"}
    return [piece.model_dump(include=shown, exclude_none=True) for piece in evidence]
