"""Removes from evidence what proves nothing: the wiki's own output, and an agent's say-so."""

import re

from wikifact.domain.evidence import Evidence, in_a_file, in_sync_folder
from wikifact.domain.ids import ID_PATTERN
from wikifact.text.markers import PART_NOTICE

_PAGE_AS_SOURCE = re.compile(
    r"^\[\[|^(wiki )?page:|^(mcp__\w+__)?(read_page|list_pages|kirograph_wiki_\w+)(?![\w.])"
    r"|\bwikifact\s+pages\b|/api/v1/wikis/[^/\s]+/pages\b|\.kirograph[/\\]wiki[/\\]",
    re.IGNORECASE,
)
_PAGE_MARKER = re.compile(r"^\s*page \[\[[^\]\n]+\]\]|\{\{fact:f_[0-9a-z]{12}\}\}", re.MULTILINE)

# Each item that the wiki prints has its id in brackets, and indents whatever belongs to it.
_MARKER = re.compile(rf"\[{ID_PATTERN}\]")
_JSON_OUTPUT = re.compile(rf"""\\?["']id\\?["']:\s*\\?["']{ID_PATTERN}""")
_WIKI_AS_SOURCE = re.compile(
    rf"^\[?{ID_PATTERN}\b|\bwikifact\s+(search|show|submit|request|facts)\b"
    r"|^mcp__\w*wikifact\w*__|/api/v1/wikis/[^/\s]+/(search|facts|requests)\b"
    r"|\.wikifact([/\\](facts\b|README\.md|\*)|[/\\]?(\s|$))",
    re.IGNORECASE,
)
_THINKING = re.compile(r"<(thinking|think|reasoning)>.*?(</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_ASSURANCE = re.compile(
    r"""\s*["'“]?(
        trust\ me | believe\ me | as\ an\ ai\b | in\ my\ (analysis|reasoning)
      | (based\ on|from)\ my\ (analysis|reasoning|reading|review|investigation)
      | (the|an?|another|a\ previous|the\ previous|an\ earlier)\ (agent|assistant)
        \ (said|says|concluded|thought|reasoned|believes)\b
      | i(\ have|['’]ve|\ am|['’]m|\ can)?(\ (just|already|personally|carefully|manually))?
        \ (double-checked|checked|verified|confirm(ed)?|tested|looked|reviewed|inspected
          |examined|believe|think|assume|recall|remember|conclude|sure|certain|confident)\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_AGENT_AS_SPEAKER = re.compile(
    r"(the |an? |my )?(me|myself|self|agent|assistant|subagent|own \w+|reasoning|analysis)\b",
    re.IGNORECASE,
)


def is_page_prose(evidence: Evidence) -> bool:
    return bool(_PAGE_AS_SOURCE.search(evidence.ref) or _PAGE_MARKER.search(evidence.text))


def without_echoes(evidence: Evidence) -> Evidence | None:
    """What is left of the evidence, or None if nothing is."""
    if _WIKI_AS_SOURCE.search(evidence.ref) or _JSON_OUTPUT.search(evidence.text):
        return None
    if in_a_file(evidence) and in_sync_folder(evidence.ref):
        return None
    # A later part of a reply may hold no other marker.
    if is_page_prose(evidence) or f"\n{PART_NOTICE} " in evidence.text:
        return None
    if evidence.kind == "user" and _AGENT_AS_SPEAKER.match(evidence.ref):
        return None
    # A file may hold such tags as its subject, and a user may well say "I checked".
    text = evidence.text if evidence.kind == "file" else _THINKING.sub("", evidence.text)
    kept, in_echo = [], False
    for line in text.split("\n"):
        in_echo = bool(_MARKER.search(line)) or (in_echo and line.startswith("  "))
        if not in_echo and (evidence.kind == "user" or not _ASSURANCE.match(line)):
            kept.append(line)
    left = "\n".join(kept).strip("\n")
    return evidence.model_copy(update={"text": left}) if left.strip() else None
