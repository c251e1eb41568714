"""What an ingest did, or would do."""

from collections import Counter

from pydantic import BaseModel, computed_field

from wikifact import render
from wikifact.domain.documents import Statement
from wikifact.domain.views import RequestView
from wikifact.markers import inert as inert

_QUIET = ("created", "confirmed")


class Entry(BaseModel):
    name: str
    repo: str | None
    # A dry run has the statements, and a real one the request.
    statements: list[Statement] | None = None
    request: RequestView | None = None


class Report(BaseModel):
    documents: list[Entry] = []
    problems: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcomes(self) -> dict[str, int]:
        parts = (part for entry in self.documents if entry.request for part in entry.request.parts)
        return dict(Counter(part.outcome or part.status for part in parts).most_common())


def as_text(report: Report) -> str:
    lines = []
    for entry in report.documents:
        lines += [inert(f"{entry.name}:{s.line}: {s.claim}") for s in entry.statements or ()]
        if entry.request:
            lines.append(inert(f"{entry.name}: {entry.request.reason}") + f" [{entry.request.id}]")
            if entry.request.masked:
                lines.append("  " + inert(render.masked(entry.request.masked)))
            lines += [
                "  " + inert(f"{part.outcome or part.status}: {part.claim}")
                for part in entry.request.parts
                if part.outcome not in _QUIET
            ]
    if any(entry.request for entry in report.documents):
        counts = ", ".join(f"{count} {outcome}" for outcome, count in report.outcomes.items())
    else:
        counts = _count(sum(len(entry.statements or ()) for entry in report.documents), "claim")
        counts += "; nothing was sent"
    return "\n".join(
        [*lines, f"{_count(len(report.documents), 'document')}: {counts or 'no new claims'}"]
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
