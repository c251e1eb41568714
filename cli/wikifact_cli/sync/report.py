"""What a sync did, and what it held back."""

from collections.abc import Iterable

from pydantic import BaseModel

from wikifact.domain.evidence import SYNC_FOLDER
from wikifact.text import markers

# Why a fact is not written, as the report counts it.
PRIVATE = "shown by a user's words, command output or a URL"
NO_EVIDENCE = "without evidence"
ELSEWHERE = "quoting another repository"
NOT_STANDING = "quoting nothing that the default branch has"
ON_UNSHARED = "following from a fact that is not shared"
DOUBTED = "in doubt"
WAITING = "waiting for a branch"
TOO_LARGE = "over a limit"
_SHOWN = 20


class Report(BaseModel):
    branch: str
    commit: str
    added: int = 0
    corrected: int = 0
    retracted: int = 0
    # Facts that were taken in, and are not active, with the reason.
    doubted: dict[str, str] = {}
    # Wordings of the wiki's own that an edit on the default branch replaced.
    overruled: dict[str, str] = {}
    requests: list[str] = []
    written: list[str] = []
    deleted: list[str] = []
    # By path, why a file was not brought up to date.
    left: dict[str, str] = {}
    not_written: dict[str, int] = {}
    problems: list[str] = []


def as_text(report: Report) -> str:
    taken = {"added": report.added, "corrected": report.corrected, "retracted": report.retracted}
    put = {"written": len(report.written), "deleted": len(report.deleted)}
    lines = [f"From {markers.inert(report.branch)} at {report.commit[:12]}: {_counts(taken)}."]
    lines += _some(f"{fact} is in doubt: {why}" for fact, why in report.doubted.items())
    lines += _some(
        f"{fact} was edited on both sides, and no longer says: {text}"
        for fact, text in report.overruled.items()
    )
    if report.requests:
        undo = ", then ".join(f"`wikifact undo {one}`" for one in reversed(report.requests))
        lines.append(f"  To take it back: {undo}.")
    commit = " Review and commit them." if any(put.values()) else ""
    lines.append(f"Files in {SYNC_FOLDER}/: {_counts(put)}.{commit}")
    lines += _some(f"{path} was left: {why}" for path, why in report.left.items())
    if report.not_written:
        lines.append("Facts not written:")
        lines += (f"  {count:,} {reason}" for reason, count in report.not_written.items())
    if report.not_written.keys() & {PRIVATE, NO_EVIDENCE, ELSEWHERE, ON_UNSHARED}:
        lines.append("To share one with all its evidence: `wikifact sync --share FACT`.")
    return "\n".join(lines)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) or "nothing new"


def _some(lines: Iterable[str]) -> list[str]:
    every = [f"  {markers.inert(line)}" for line in lines]
    more = [f"  and {len(every) - _SHOWN:,} more, which --json lists"] if every[_SHOWN:] else []
    return every[:_SHOWN] + more
