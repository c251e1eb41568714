"""Page prose is never evidence. As with facts, it is known by its source and its markers."""

import re

from wikifact.domain.evidence import Evidence

_PAGE_AS_SOURCE = re.compile(
    r"^\[\[|^(wiki )?page:|^(mcp__\w+__)?(read_page|list_pages|kirograph_wiki_\w+)(?![\w.])"
    r"|\bwikifact\s+pages\b|/api/v1/wikis/[^/\s]+/pages\b|\.kirograph[/\\]wiki[/\\]",
    re.IGNORECASE,
)
_MARKER = re.compile(r"^\s*page \[\[[^\]\n]+\]\]|\{\{fact:f_[0-9a-z]{12}\}\}", re.MULTILINE)


def is_page_prose(evidence: Evidence) -> bool:
    return bool(_PAGE_AS_SOURCE.search(evidence.ref) or _MARKER.search(evidence.text))
