"""Decision records (ADRs), in which only what was decided, and still holds, is a fact."""

import re
from collections.abc import Iterator

from wikifact.documents.markup import Block, bare, prose, skipped

_NAMED = re.compile(r"(?<![a-z])(?:adrs?|decisions|decision[ _-]records?)(?![a-z])", re.I)
_HEADING = re.compile(
    r"ADR\b.*|\W*(?:\d+\. )?(?:decision(?: outcome)?|considered options)\W*", re.I
)
_VOID = r"(?:super[sc]eded|rejected|deprecated|obsolete|withdrawn|replaced|declined|abandoned)\b"
_VOID_STATUS = re.compile(
    rf"\W*(?:{_VOID}|(?:proposed|draft)\b(?!.*\baccepted))"
    r"|.{0,80}\b(?:super[sc]eded|replaced|deprecated) (?:by|in|on) (?!this)",
    re.I,
)
_STATUS = re.compile(r"\W{0,6}status\W{0,4}[:|](.+)", re.I)
_VOID_NOTICE = re.compile(
    rf"\W*(?:(?:note|warning)\W+)?(?:this (?:adr|decision|record) (?:is|was|has been) {_VOID}"
    r"|super[sc]eded(?: by\b|\W*$|[:.]))",
    re.I,
)
_VOID_TITLE = re.compile(rf"[\[(](?:{_VOID}|proposed|draft)|^{_VOID}:|[-–—] {_VOID}$", re.I)
_UNDECIDED = re.compile(
    r"(?i)\b(?:alternatives?|pros|considered|rejected|candidates)\b"
    r"|^\W*(?:\d+\. )?(?:(?:other |possible |the )?options?\b|context and|problem statement"
    r"|(?:status|context|background|problem|decision drivers|open questions|cons|links)\W*$)"
)
_CHOSEN = re.compile(r"\b(?:chosen|selected|accepted)\b", re.I)
_WEIGHED = re.compile(
    r"(?i)\b(?:we|was|were) (?:also )?(?:considered|rejected|evaluated|ruled out|discarded)\b"
    r"|^(?:status ?:|supersedes|rejected|considered|alternatives?\b|option \w\b|technical story)"
)


def is_record(name: str, blocks: list[Block]) -> bool:
    headings = (block.text[:200] for block in blocks if block.kind == "heading")
    return bool(_NAMED.search(name)) or any(map(_HEADING.fullmatch, headings))


def in_force(blocks: list[Block], status: str) -> list[Block]:
    """With the decisions that do not hold skipped. A log gives each a status of its own."""
    statuses = list(_statuses(blocks))
    void = {owner for owner, is_void in statuses if is_void}
    all_void = void and (0 in void or len({owner for owner, _ in statuses}) == 1)
    void_level = -1 if all_void or _VOID_STATUS.match(status) else None
    kept = []
    for place, block in enumerate(blocks):
        if block.kind == "heading" and (void_level is None or block.level <= void_level):
            titled = _VOID_TITLE.search(block.text[:200])
            void_level = block.level if place in void or titled else None
        kept.append(block if void_level is None else skipped("not decided", *block.span))
    return kept


def _statuses(blocks: list[Block]) -> Iterator[tuple[int, bool]]:
    """For each status, the place of the heading that it belongs to, and whether it is void."""
    above: list[tuple[int, int]] = []
    in_status = False
    for place, block in ((at, part) for at, top in enumerate(blocks) for part in top.walk()):
        if block.kind == "code" or not (block.text or block.cells):
            continue
        lines = [bare(line) for line in block.text[:2000].split("\n")]
        is_label = lines[0].strip(": ").lower() == "status"
        if block.kind == "heading":
            above = [heading for heading in above if heading[0] < block.level]
            if not is_label and not _STATUS.match(lines[0]):
                above.append((block.level, place))
        found = [cell for header, cell in block.cells if header.strip("* ").lower() == "status"]
        if len(block.cells) == 2 and block.cells[0][0].strip("* ").lower() == "status":
            # A table of pairs whose first pair had to be its header.
            found.append(block.cells[1][0])
        if len(block.cells) == 2 and block.cells[0][1].lower() == "status":
            found.append(block.cells[1][1])
        found += [status[1] for line in lines if (status := _STATUS.match(line))]
        if block.kind != "heading" and (in_status or is_label):
            found.append(" ".join(lines[is_label:]))
        notice = block.kind != "heading" and bool(_VOID_NOTICE.match(" ".join(lines)))
        if notice or any(found):
            yield above[-1][1] if above else 0, notice or any(map(_VOID_STATUS.match, found))
        if block.kind == "heading" or is_label:
            in_status = is_label and len(lines) == 1


def skips_section(heading: str) -> bool:
    return bool(_UNDECIDED.search(bare(heading))) and not _CHOSEN.search(heading)


def is_weighing(text: str) -> bool:
    return bool(_WEIGHED.search(prose(text)))
