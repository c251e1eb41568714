"""Decision records (ADRs), in which only what was decided, and still holds, is a fact."""

import re
from itertools import pairwise

from wikifact.documents.blocks import Outline
from wikifact.documents.inline import bare, prose
from wikifact.documents.sentences import SOURCE_CHARS

_NAMED = re.compile(r"(?:^|[/\W_])(?:adrs?|decisions|decision[ _-]records?)(?:$|[\W_\d])", re.I)
_DECISION = re.compile(r"\W*(?:\d+\. )?decision(?: outcome)?\W*", re.I)
_VOID = r"(?:super[sc]eded|rejected|deprecated|proposed|obsolete|withdrawn|draft|replaced)\b"
_VOID_STATUS = re.compile(rf"\W*{_VOID}|.{{0,80}}\b(?:super[sc]eded|replaced) (?:by|in|on)\b", re.I)
_STATUS = re.compile(r"(?:^|[\n|])\W{0,6}status\W{0,4}[:|]\W{0,4}(.{1,200})", re.I)
_VOID_NOTICE = re.compile(
    rf"\W*(?:(?:note|warning)\W+)?(?:this (?:adr|decision|record) (?:is|was|has been) {_VOID}"
    r"|super[sc]eded(?: by\b|\W*$|[:.]))",
    re.I,
)
_VOID_TITLE = re.compile(rf"[\[(]{_VOID}|^{_VOID}:", re.I)
_UNDECIDED = re.compile(
    r"\b(?:options?|alternatives?|pros|considered|rejected|candidates)\b"
    r"|^\W*(?:\d+\. )?(?:status|context|background|problem|decision drivers|open questions)\b",
    re.I,
)
_CHOSEN = re.compile(r"\b(?:chosen|selected|accepted)\b", re.I)
_WEIGHED = re.compile(
    r"\b(?:we|was|were|also) (?:also )?(?:considered|rejected|evaluated|ruled out|discarded)\b"
    r"|^(?:status|supersedes|rejected|considered|alternatives?|option \w+|technical story)\b",
    re.I,
)


def is_record(name: str, outline: Outline) -> bool:
    headings = [block.text for block in outline.blocks if block.kind == "heading"]
    if any(_DECISION.fullmatch(heading[:100]) for heading in headings):
        return True
    return bool(_NAMED.search(name) or (headings and re.match(r"ADR\b", headings[0])))


def is_void(outline: Outline) -> bool:
    """Whether the record's status says that it does not hold."""
    blocks = outline.blocks
    if _VOID_STATUS.match(outline.fields.get("status", "")):
        return True
    if blocks and _VOID_TITLE.search(blocks[0].text):
        return True
    in_status = False
    for before, block in pairwise(blocks):
        if before.kind == "heading" or before.marker == "term":
            in_status = before.text.strip("*: ").lower() == "status"
        if block.kind in ("heading", "code"):
            continue
        text = bare(outline.render(block.text[:SOURCE_CHARS]))
        statuses = [cell for header, cell in block.cells if header.strip("* ").lower() == "status"]
        statuses += [text] if in_status else _STATUS.findall(block.text)
        if _VOID_NOTICE.match(text) or any(map(_VOID_STATUS.match, statuses)):
            return True
        if block.text.lower().startswith("decision") or _DECISION.fullmatch(before.text[:100]):
            break
    return False


def skips_section(heading: str) -> bool:
    return bool(_UNDECIDED.search(bare(heading))) and not _CHOSEN.search(heading)


def is_weighing(text: str) -> bool:
    return bool(_WEIGHED.search(prose(text)))
