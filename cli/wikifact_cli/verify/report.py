"""What `verify` prints."""

from collections import Counter

from pydantic import BaseModel

from wikifact.text.markers import inert
from wikifact_cli.verify.checks import Found, Verification

_LISTED = 50
_KINDS: tuple[Found, ...] = ("changed", "vanished", "unanchored", "moved")


class Entry(BaseModel):
    fact_id: str
    ref: str
    found: Found
    now_at: str | None
    reason: str | None


class Report(BaseModel):
    folder: str
    repo: str
    branch: str | None
    commit: str | None
    # Those that moved are among the present.
    present: int
    moved: int
    changed: int
    vanished: int
    unanchored: int
    skipped: int
    # Every quote that is not simply where it was.
    quotes: list[Entry]
    # The requests that carried the findings: none with --check.
    requests: list[str]

    @classmethod
    def of(cls, verification: Verification, requests: list[str]) -> "Report":
        counts = Counter(check.found for check in verification.checks)
        return cls(
            folder=str(verification.folder).encode(errors="replace").decode(),
            repo=verification.repo,
            branch=verification.branch,
            commit=verification.commit,
            present=counts["present"] + counts["moved"],
            moved=counts["moved"],
            changed=counts["changed"],
            vanished=counts["vanished"],
            unanchored=counts["unanchored"],
            skipped=counts["skipped"],
            quotes=[
                Entry(
                    fact_id=check.quote.fact_id,
                    ref=check.quote.ref,
                    found=check.found,
                    now_at=check.now_at,
                    reason=check.reason,
                )
                for check in verification.checks
                if check.found and check.found != "present"
            ],
            requests=requests,
        )


def as_text(report: Report) -> str:
    lines: list[str] = []
    for kind in _KINDS:
        entries = [entry for entry in report.quotes if entry.found == kind]
        for entry in entries[:_LISTED]:
            moved = f" -> {entry.now_at}" if kind == "moved" else ""
            lines.append(f"{kind:<10} {entry.fact_id} {inert(entry.ref + moved)}")
        if len(entries) > _LISTED:
            lines.append(f"{kind:<10} {len(entries) - _LISTED} more; --json lists them all")
    reasons = Counter(entry.reason for entry in report.quotes if entry.found == "skipped")
    lines += (f"{'skipped':<10} {count}: {reason}" for reason, count in reasons.most_common())
    place = f"{report.branch} at {report.commit[:10]}" if report.commit else report.folder
    lines.append(
        f"Quotes in {place}: {report.present} present ({report.moved} moved),"
        f" {report.changed} changed, {report.vanished} vanished,"
        f" {report.unanchored} unanchored, {report.skipped} skipped."
    )
    if report.requests and report.changed + report.vanished + report.unanchored:
        lines.append(
            "Facts that lost the quote which showed them are in question: run `wikifact review`."
            " For a document that you ingested, ingest it again."
        )
    return "\n".join(lines)
