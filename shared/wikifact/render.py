"""Compact text for agents and terminals.

Every item starts with its id in brackets and indents what belongs to it. That marker is how
`safety.echoes` knows the wiki's own output when it comes back as evidence.
"""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff
from textwrap import dedent

from wikifact.domain import limits
from wikifact.domain.evidence import Evidence, lines_of
from wikifact.domain.facts import Reference
from wikifact.domain.fields import one_line
from wikifact.domain.masks import MASK, Masked
from wikifact.domain.overview import ROUTE_NAMES, Stats
from wikifact.domain.questions import Question, QuestionKind, QuestionList
from wikifact.domain.views import (
    Change,
    FactDetail,
    FactView,
    PagePointer,
    RequestView,
    SearchResult,
)
from wikifact.errors import InvalidInput
from wikifact.text import markers
from wikifact.text.markers import PART_NOTICE, inert, item, page_item
from wikifact.text.plurals import counted

_QUOTE_CHARS, _DIFF_CHARS = 300, 600
_LISTED = 10
_BLOCK_LINES, _BLOCK_CHARS, _QUESTION_CHARS = 120, 6_000, 12_000
_LEAST_SHARE = 1 / 64
_MEANINGS: dict[QuestionKind, str] = {
    "support": "yes | no (it shows otherwise) | unclear",
    "relation": "replaces (the fact is no longer true) | both (both are true, or unrelated)"
    " | same (they say one thing) | refines (the claim says all that the fact does, and more)",
    "changed": "holds | false | reword (give the true wording as text)",
}

# What is left beside the notice.
ROOM = limits.REPLY_BYTES - 300
_ITEM_START = re.compile(r"(?<=\n)(?!  )")
_LINE_START = re.compile(r"(?<=\n)")
_QUESTION_BYTES = ROOM - 2_000


def search_result(result: SearchResult) -> str:
    lines = [result.notice] if result.notice else []
    hits = result.without_padding().hits
    if hits and not any(hit.relevant for hit in hits):
        lines.append("No sure match. These facts share words with the query:")
    lines += map(fact_line, hits)
    if not hits and result.wikis is None:
        lines.append("No facts found. When you learn the answer, submit it with evidence.")
    if result.page:
        lines.append(page_line(result.page) + " (prose, not evidence; read_page has it)")
    return "\n".join(lines)


def page_line(page: PagePointer) -> str:
    summary = f": {_cut(page.summary)}" if page.summary else ""
    return page_item(page.slug, f"{_cut(page.title)}{summary}")


def fact_line(fact: FactView) -> str:
    return markers.fact_line(fact.model_dump(mode="json"))


def fact_detail(fact: FactDetail) -> str:
    """For an agent: short quotes, and of the history only the earlier wordings."""
    wordings = [
        f"version {old.version} ({old.created_at:%Y-%m-%d}): {old.text}"
        for old in reversed(fact.versions[-_LISTED - 1 : -1])
    ]
    return _detail(fact, _QUOTE_CHARS, list(map(inert, wordings)))


def fact_with_history(fact: FactDetail) -> str:
    """For a person, who may be looking for the request to undo."""
    lines = ["history, newest first:"]
    for change in fact.history:
        lines.append("  " + inert(_change(change)))
        lines += [f"    was: {inert(change.text_before)}"] if change.text_before else []
    return _detail(fact, _BLOCK_CHARS, lines)


def _change(change: Change) -> str:
    what = markers.status_words(change.status, change.reason)
    what = f"{change.cause}, {what}" if change.cause else what
    about = change.request_id
    if sent := change.request:
        about = f"{sent.kind} {sent.id} by {change.actor}"
        about += f", part {sent.part}" if sent.part else ""
        about += f", undone by {sent.undone_by}" if sent.undone_by else ""
    return f"{change.since:%Y-%m-%d %H:%M}Z {what} ({about})"


def _detail(fact: FactDetail, room: int, history: list[str]) -> str:
    lines = [line for ref in fact.evidence[:_LISTED] for line in _evidence(ref, fact, room)]
    if len(fact.evidence) > _LISTED:
        lines.append(f"and {counted(len(fact.evidence) - _LISTED, 'more piece')} of evidence")
    lines += [inert(f"scope: {', '.join(map(markers.quoted, fact.scope))}")] if fact.scope else []
    links = {"rests on": fact.rests_on, "dependents": fact.dependents, "rivals": fact.rivals}
    lines += [f"{name}: {some(ids)}" for name, ids in links.items() if ids]
    return "\n  ".join([fact_line(fact), *lines, *history])


def _evidence(ref: Reference, fact: FactDetail, room: int) -> list[str]:
    head = "evidence" if ref.state == "current" else f"{ref.state} evidence"
    head += f" ({ref.kind} {markers.quoted(_cut(ref.ref))}, {ref.observed_at:%Y-%m-%d})"
    head += "" if ref.anchored else " (never found in that file)"
    if diff := _what_changed(ref, fact):
        return [inert(f"{head}, and what changed in it:"), *_block(diff, 1, max(room, _DIFF_CHARS))]
    if "\n" in ref.text or _QUOTE_CHARS < len(ref.text) <= room:
        return [inert(f"{head}:"), *_block(dedent(ref.text), 1, room)]
    return [inert(f"{head}: {_cut(ref.text)}")]


def _what_changed(ref: Reference, fact: FactDetail) -> str:
    """The lines in which an old quote differs from what took its place."""
    heirs = (
        now.text
        for now in fact.evidence
        if ref.state == "replaced" and now.state == "current" and now.source == ref.source
        if lines_of(now.text) & lines_of(ref.text)
    )
    if not (now := ref.now_reads or next(heirs, None)):
        return ""
    _, _, _, *lines = [*unified_diff(ref.text.split("\n"), now.split("\n"), n=0)] or ["", "", ""]
    return "\n".join("…" if line.startswith("@@") else line for line in lines)


def request(view: RequestView) -> str:
    lines = [masked(view.masked)] if view.masked else []
    parts = view.parts
    if len(parts) > _LISTED:
        counts = Counter(part.outcome or part.status for part in parts)
        lines.append("parts: " + ", ".join(f"{count} {what}" for what, count in counts.items()))
        parts = [p for p in parts if p.finished and p.outcome not in ("created", "confirmed")]
    if view.kind == "answers":
        parts = [part for part in view.parts if part.outcome in (None, "rejected", "doubted")]
    lines += [f'"{_cut(part.claim or "")}" {_verdict(part)}' for part in parts[:_LISTED]]
    replaced = [change for change in view.changes if change.before]
    lines += [
        f'{change.fact_id} said "{_cut(change.before or "")}"'
        + (f', and now says "{_cut(change.after)}"' if change.after else ", and is retired")
        for change in replaced[:_LISTED]
    ]
    if len(replaced) > _LISTED:
        lines.append(f"and {counted(len(replaced) - _LISTED, 'more fact')} changed")
    own = [asked for asked in view.questions if not asked.for_others]
    if len(own) < len(view.questions):
        quoted = any(asked.evidence for asked in view.questions if asked.for_others)
        yours = "yours does not" if quoted else "your claim has none"
        lines.append(f"Another reader will decide, since the fact's quote stands and {yours}.")
    if own:
        lines.append("You have just read this code, so answer with review:")
    head = "\n  ".join([item(view.id, _verdict(view)), *map(inert, lines)])
    return "\n".join([head, *map(question, own)])


def stats(found: Stats) -> str:
    lines = [f"Facts served: {found.served:,}"]
    lines += (
        f"  {ROUTE_NAMES[route]}: {one.served:,}, in about {counted(one.tokens, 'token')}"
        for route, one in found.routes.items()
    )
    lines += [
        f"Tokens delivered: {found.tokens:,}",
        f"Stale facts caught: {found.stale_caught:,}",
        f"Open questions: {found.open_questions:,}",
        f"Facts never served: {found.never_served:,} of {found.facts:,}",
    ]
    lines += [f"Model cost: ${found.cost_usd:,.4f}"] if found.cost_usd else []
    lines += ["Most served:"] if found.most_served else []
    lines += (item(fact.id, f"{_cut(fact.text)} ({fact.served:,})") for fact in found.most_served)
    return "\n".join(lines)


def masked(secrets: list[Masked]) -> str:
    places = [f"{secret.key} in {secret.field}" for secret in secrets]
    return f"masked as {MASK}, and not stored: {some(places)}"


def queue(found: QuestionList, room: int = ROOM, skip: int = 0, end: int | None = None) -> str:
    """As many whole questions as an agent program passes on uncut."""
    if not found.open:
        return none_open(found)
    questions, waiting = found.questions[skip:end], found.open
    shown: list[str] = []
    left = room - 200
    for text in map(question, questions):
        left -= size(text) + 1
        if left < 0 and (shown or room < ROOM):
            break
        shown.append(text)
    total = f"Open questions: {waiting}, of which {len(shown)} shown."
    if len(shown) < len(questions):
        total += f" No more fit: answer these, or send skip={skip + len(shown)}."
    return "\n".join([*shown, total])


def none_open(found: QuestionList) -> str:
    if found.for_others:
        waiting = counted(found.for_others, "awaits", "await")
        return f"No questions are open to you. On your own claims, {waiting} others."
    return "No questions are open."


def question(asked: Question) -> str:
    """Its quotes and diff are shortened until it fits into one reply."""
    share = 1.0
    while size(text := _question(asked, share)) > _QUESTION_BYTES and share > _LEAST_SHARE:
        share /= 2
    return text


def _question(asked: Question, share: float) -> str:
    lines: list[str] = []
    diff = _block(asked.diff or "", share)
    if asked.fact:
        lines += [inert(f"fact {asked.fact_ids[0]}: {asked.fact}")]
        lines += _quotes(asked.fact_evidence, share) + diff
    name = "fact" if asked.kind == "changed" else "claim"
    lines += [inert(f"{name} {asked.fact_ids[-1]}: {asked.claim}")]
    lines += diff if asked.kind == "changed" else []
    lines += [f"  premise: {inert(_cut(text))}" for text in asked.premises[:_LISTED]]
    lines += _quotes(asked.evidence, share)
    head = item(asked.id, f"{asked.kind}: {asked.why}")
    return "\n  ".join([head, *lines, f"choices: {_MEANINGS[asked.kind]}"])


def _quotes(evidence: list[Evidence], share: float) -> list[str]:
    lines = []
    for piece in evidence:
        unchecked = piece.kind == "file" and not piece.checked
        notes = [piece.symbol and f"in {piece.symbol}", "(unchecked)" if unchecked else None]
        lines.append("  " + inert(" ".join([piece.kind, _cut(piece.ref), *filter(None, notes)])))
        lines += _block(f"{piece.context}\n…" if piece.context else "", share)
        lines += _block(piece.text, share, _QUESTION_CHARS // (2 * len(evidence)))
    return lines


def _block(text: str, share: float, room: int = _BLOCK_CHARS) -> list[str]:
    """Code keeps its indentation behind a margin, so that no line of it can pass for ours."""
    room = int(min(room, _BLOCK_CHARS) * share)
    kept = text[:room].splitlines()[:_BLOCK_LINES]
    lines = ["  | " + markers.code_line(line.expandtabs(4)).rstrip() for line in kept]
    cut = len(text) > room or len(text.splitlines()) > _BLOCK_LINES
    return [*lines, "  (cut here; read the rest in its source)"] if cut else lines


def _verdict(view: RequestView) -> str:
    if view.outcome is None or view.status == "failed" or (view.parts and not view.finished):
        return f"{view.status}: {view.reason}" if view.reason else view.status
    # The outcome is that of the first fact. After it come those in question with it.
    is_about_one = view.kind in ("claim", "revert", "answer", "model_answer")
    ids = view.fact_ids[:1] if is_about_one else view.fact_ids
    facts = f" {some(ids)}" if ids and not view.parts else ""
    if view.kind == "undo" and view.outcome in ("corrected", "retired"):
        return f"{view.status}: {view.reason}"
    if view.kind in ("cleanup", "rejudge", "answers", "verify"):
        return f"{view.status}{facts}: {view.reason}"
    return f"{view.outcome}{facts}: {view.reason}"


def some(ids: list[str]) -> str:
    more = f" and {len(ids) - _LISTED} more" if len(ids) > _LISTED else ""
    return ", ".join(ids[:_LISTED]) + more


def _cut(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _QUOTE_CHARS else line[:_QUOTE_CHARS] + "…"


def size(text: str) -> int:
    return len(text.encode())


def fits(text: str) -> bool:
    return size(text) <= ROOM


def parts(text: str) -> list[str]:
    """They add up to the text. A cut falls between items if it can, or else between lines."""
    found: list[list[str]] = [[]]
    used = 0
    for piece in _pieces(text):
        if used + size(piece) > ROOM:
            found.append([])
            used = 0
        found[-1].append(piece)
        used += size(piece)
    return ["".join(pieces) for pieces in found]


def part(text: str, number: int, way_on: str | None = None) -> str:
    """`way_on` says how to get the rest, if asking for the next part is not the way."""
    every = parts(text)
    if number > len(every):
        raise InvalidInput(f"part {number} is past the end: the reply has {len(every)}")
    if len(every) == 1:
        return text
    shown = every[number - 1]
    opening = "…" if number > 1 and not every[number - 2].endswith("\n") else ""
    if number == len(every):
        way_on = "This is the end."
    way_on = way_on or f"For more, repeat the call with part={number + 1}."
    ending = "" if shown.endswith("\n") else "\n" if number == len(every) else "…\n"
    return f"{opening}{shown}{ending}{PART_NOTICE} {number} of {len(every)}. {way_on})"


def _pieces(text: str) -> Iterator[str]:
    for entry in _ITEM_START.split(text):
        for line in [entry] if fits(entry) else _LINE_START.split(entry):
            while line:
                head = line[:ROOM].encode()[:ROOM].decode(errors="ignore")
                yield head
                line = line[len(head) :]
