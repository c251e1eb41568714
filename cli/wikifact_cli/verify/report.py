"""What `verify` prints: facts by what became of them, as text and as GitHub's annotations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from wikifact.domain.verification import Quote
from wikifact.text.markers import inert
from wikifact_cli.verify.checks import Found, QuoteCheck, Verification

_LISTED = 50
_EXAMPLES = 3
_LOST: tuple[Found, ...] = ("changed", "vanished", "unanchored")


class Entry(BaseModel):
    fact_id: str
    ref: str
    found: Found
    now_at: str | None
    reason: str | None


class Affected(BaseModel):
    fact_id: str
    text: str
    why: str
    # Where to look: from the repository's root, and counted from 1.
    path: str
    line: int | None
    # The quote came from an ingest.
    is_document: bool = False

    @classmethod
    def by(cls, check: QuoteCheck, why: str) -> "Affected":
        quote, line = check.quote, None if check.line is None else check.line + 1
        path = check.now_in or check.path
        return cls(
            fact_id=quote.fact_id,
            text=quote.claim,
            why=why,
            path=path,
            line=line,
            is_document=quote.kind == "document",
        )


class Report(BaseModel):
    folder: str
    repo: str
    branch: str | None
    commit: str | None
    against: str | None = None
    # Those that moved are among the present.
    present: int
    moved: int
    changed: int
    vanished: int
    unanchored: int
    skipped: int
    # If no request was sent, what sending one would do, before the judge has read anything.
    doubted: list[Affected] = []
    restored: list[Affected] = []
    asked: list[Affected] = []
    # Waiting facts whose quotes have reached the default branch.
    landed: list[Affected] = []
    # Of the doubted facts, those whose code is deleted.
    deleted: list[str] = []
    retired: list[Affected] = []
    # Every quote that is not simply where it was.
    quotes: list[Entry]
    # The requests that carried the findings, and those that retired facts.
    requests: list[str]
    retirements: list[str] = []

    @classmethod
    def of(
        cls, verification: Verification, requests: list[str], after: Iterable[Quote] | None = None
    ) -> "Report":
        """`after` has the quotes of the `affected` facts, once the findings are applied."""
        counts = Counter(check.found for check in verification.checks)
        report = cls(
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
        held: dict[str, list[Quote]] = defaultdict(list)
        for quote in after or ():
            held[quote.fact_id].append(quote)
        for fact_id, checks in affected(verification).items():
            report._add(checks, None if after is None else held[fact_id])
        report.landed = list(_landed(verification))
        return report

    def _add(self, checks: list[QuoteCheck], held: list[Quote] | None) -> None:
        lost = [check for check in checks if check.found in _LOST]
        was_doubted = checks[0].quote.doubted
        if lost and (held is None or any(quote.doubted for quote in held)):
            self.doubted.append(Affected.by(lost[0], "; ".join(map(_fate, lost))))
            if all(check.deleted and check.found == "vanished" for check in checks):
                self.deleted.append(checks[0].quote.fact_id)
            return
        if held is not None and any(quote.doubted for quote in held):
            return
        known = {check.quote.position for check in checks}
        renewed = [quote for quote in held or () if quote.position > max(known) and not quote.past]
        back = [check for check in checks if check.stands and check.quote.vanished]
        if lost and renewed:
            was, now = lost[0].quote.claim, renewed[-1]
            why = f"it now rests on {now.ref}" + (f", and read: {was}" if was != now.claim else "")
            self.restored.append(Affected.by(lost[0], why).model_copy(update={"text": now.claim}))
        elif was_doubted and (found := back or [check for check in checks if check.stands]):
            at = found[0].now_at or found[0].quote.ref
            self.restored.append(Affected.by(found[0], f"its quote is back at {at}"))
        if asked := next((check for check in checks if check.question), None):
            at = asked.now_at or asked.quote.ref
            self.asked.append(Affected.by(asked, f"{at}: {asked.question}"))

    @property
    def checked_nothing(self) -> bool:
        return not self.present + self.changed + self.vanished + self.unanchored


def affected(verification: Verification) -> dict[str, list[QuoteCheck]]:
    """The facts of which there may be something to say, each with the checks of its quotes."""
    live = [check for check in verification.checks if not check.quote.past]
    facts: dict[str, list[QuoteCheck]] = {
        check.quote.fact_id: []
        for check in live
        if check.found in _LOST or check.question or (check.stands and check.quote.doubted)
    }
    for check in live:
        if check.quote.fact_id in facts:
            facts[check.quote.fact_id].append(check)
    return facts


def _landed(verification: Verification) -> Iterator[Affected]:
    waiting: dict[str, list[QuoteCheck]] = defaultdict(list)
    for check in verification.checks:
        if check.quote.waiting:
            waiting[check.quote.fact_id].append(check)
    for first, *others in waiting.values():
        if all(check.stands for check in (first, *others)):
            yield Affected.by(first, f"its quote has arrived at {first.now_at or first.quote.ref}")


def _fate(check: QuoteCheck) -> str:
    ref = check.quote.ref
    if check.found == "unanchored":
        return f"its quote was never in {ref}"
    if check.found == "changed":
        return f"{ref} has changed" + ("" if _is_in_place(check) else f" (now {check.now_at})")
    return f"{ref} is deleted" if check.deleted else f"its quote is gone from {ref}"


def _is_in_place(check: QuoteCheck) -> bool:
    """The new lines may come with the one above them, which is no move."""
    if check.line is None or not check.ref.lines or check.now_in != check.path:
        return False
    return 0 <= check.ref.lines.start - check.line <= min(1, (check.lines or "").count("\n"))


def as_text(report: Report) -> str:
    done = bool(report.requests)
    groups = {
        "Doubted" if done else "Would be doubted": report.doubted,
        "Retired": report.retired,
        "Restored" if done else "Would be restored": report.restored,
        "Landed" if done else "Would land": report.landed,
        "Asked" if done else "Would be asked": report.asked,
    }
    lines: list[str] = []
    for title, facts in groups.items():
        lines += [f"{title} ({len(facts)}):"] if facts else []
        for fact in facts[:_LISTED]:
            lines += [f"  {fact.fact_id} {inert(fact.text)}", f"    - {inert(fact.why)}"]
        if len(facts) > _LISTED:
            lines.append(f"  and {len(facts) - _LISTED} more; --json lists them all")
    lines += _skipped(report)
    place = f"{report.branch} at {report.commit[:10]}" if report.commit else report.folder
    place += f", against {report.against}" if report.against else ""
    lines.append(
        f"Quotes in {inert(place)}: {report.present} present ({report.moved} moved),"
        f" {report.changed} changed, {report.vanished} vanished,"
        f" {report.unanchored} unanchored, {report.skipped} skipped."
    )
    # GitHub's runner takes this for a command wherever it stands in a line.
    return "\n".join([*lines, *_what_next(report)]).replace("##[", "## [")


def _skipped(report: Report) -> Iterator[str]:
    refs: dict[str, list[str]] = defaultdict(list)
    for entry in report.quotes:
        if entry.found == "skipped":
            refs[entry.reason or ""].append(entry.ref)
    if refs:
        yield f"Skipped ({report.skipped}):"
    for reason, some in sorted(refs.items(), key=lambda group: -len(group[1]))[:_LISTED]:
        shown = ", ".join(some[:_EXAMPLES]) + (", ..." if len(some) > _EXAMPLES else "")
        yield f"  {len(some)}, as {inert(reason)}: {inert(shown)}"


def _what_next(report: Report) -> Iterator[str]:
    if report.checked_nothing:
        why = "every quote was skipped" if report.skipped else "the wiki quotes no file"
        yield f"Nothing could be checked: {why}."
    if report.retirements:
        undo = ", ".join(f"`wikifact undo {request}`" for request in report.retirements)
        yield f"To bring the retired facts back, run {undo}."
    if report.requests and report.deleted:
        yield (
            f"Facts whose code is deleted: {len(report.deleted)}."
            " `wikifact verify --retire-deleted` retires them."
        )
    if report.requests and (report.doubted or report.asked):
        yield from _ways_out(report)


def _ways_out(report: Report) -> Iterator[str]:
    deleted = set(report.deleted)
    changed = [fact for fact in report.doubted if fact.fact_id not in deleted]
    if not all(fact.is_document for fact in changed):
        yield "Where a value has changed, send the new one with `wikifact submit`."
    if any(fact.is_document for fact in changed):
        yield "Send a changed document again with `wikifact ingest`."
    yield "Answer the open questions with `wikifact review`."


def as_annotations(report: Report) -> list[str]:
    """Workflow commands, which put each fact beside its line in a pull request."""
    groups = (
        ("warning", "would be doubted", report.doubted),
        ("notice", "would be asked about", report.asked),
        ("notice", "would be restored", report.restored),
    )
    commands = []
    for level, fate, facts in groups:
        for fact in facts:
            given = {"file": fact.path, "line": fact.line, "title": f"Fact {fact.fact_id} {fate}"}
            named = ",".join(f"{name}={_property(str(v))}" for name, v in given.items() if v)
            message = f"{inert(fact.text)}\n{inert(fact.why)}"
            commands.append(f"::{level} {named}::{_data(message)}")
    return commands


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
