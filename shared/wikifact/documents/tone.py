"""The marks by which English shows that it is talking, and not stating. All read `inline.prose`."""

import re

from wikifact.documents.inline import word_count
from wikifact.documents.noise import any_of

_HEDGED = any_of(
    r"\b(?:might|could|would|may (?:or may not|be|also|want|wish|need|find|seem|have)|perhaps"
    r"|maybe|probably|possibly|likely|usually|often|sometimes|typically|generally|in general"
    r"|mostly|ideally|tends? to|seems?|somewhat|basically|essentially|actually|really|quite|fairly"
    r"|very"
    r"|pretty|simply|of course|obviously|in (?:some|many|most) (?:cases|situations)|a lot|lots of"
    r"|a (?:bit|few|number of|variety of|wide)|various|several|many|much|some|certain|things?"
    r"|something|kind of|and so on)\b"
)
_OPINION = any_of(
    r"\b(?:eas(?:y|ier|iest|ily|e)|simple[rs]t?|useful|helpful|handy|convenien\w+|nice\w*|great\w*"
    r"|good|better|best(?! practice|-effort)|ideal\w*|excellent|perfect\w*|important|interest\w+"
    r"|straightforward|confusing|pleasant\w*|tricky|difficult|hard to|unfortunate\w*|popular|huge"
    r"|extremely|highly"
    r"|significant\w*|flexib\w+|friendly|worth|benefits?|advantages?|valuable|happy|glad"
    r"|aims?|goals?|strives?|hopes?|tr(?:y|ies) to|intended (?:for|to)|designed|philosophy"
    r"|encouraged?|welcome[sd]?|helps? (?:you|us|to|with)|ecosystem|community|volunteers?|people)\b"
)
_PERSONAL = re.compile(r"\b(?:[Ww]e|[Oo]ur|us|[Yy]ou|[Yy]our|yourself)\b")
_HISTORY = any_of(
    r"\b(?:originally|historically|previously|formerly|traditionally|in the past"
    r"|used to be|over (?:time|the years)|inspired by|recently|years ago"
    r"|(?:was|were) (?:\w+ly |first )?(?:written|created|started|developed|born|founded"
    r"|designed))\b",
    r"\b(?:was|were) (?:held|presented|published|announced|discussed|given)\b",
    r"\b(?:in the future|some ?day|(?:we|is|are) plan(?:ned|ning)?|working on)\b",
)
_PAST = any_of(
    r"^(?:(?!if |when |once |after |unless )\S+ ){1,6}(?:was|were|had|ha(?:s|ve) been) "
    r"(?!removed|replaced|renamed|moved|migrated|dropped|retired|disabled|chosen)"
)
# These speak of the text, its writer or its reader's progress, whatever values they hold.
_NARRATED = any_of(
    r"^(?:so far|by now|at this point|now that|(?:now|here|next|first|then|finally),? we)\b",
    r"\b(?:as (?:you|we) (?:can see|saw|have seen)|you should (?:now )?see|let['’]s(?! encrypt))\b",
    r"\b(?:we|you)(?: have|['’]ve)? just \w+ed\b|\bthis tutorial\b|^\.\.\.",
    r"\bwe(?:['’]re| are) going to\b|\bwe(?: will|['’]ll| can) now\b|\bwe(?:['’]d| would) like\b",
    r"\b(?:i['’](?:m|ve|d)|i (?:am|was|have|think|wrote|found|wanted|hope))\b",
    r"\b(?:want|like|wish) to (?:read|look|see|check out)\b|\bstill (?:discuss|decid)ing\b",
    r"\b(?:(?:previously|just) (?:created|defined)|(?:created|defined|saw) (?:earlier|before))\b",
    r"\b(?:sections?|chapters?) (?:which|that) follow|\b(?:used|explained|need (?:it|this)) later",
    r"\b(?:feel free|get involved|one of the \w+est|everything you need|been featured)\b",
    r"discord\.(?:gg|com/invite)|stackoverflow\.com",
    r"^(?:this|the|these) (?:\w+ )?(?:document|guide|page|section|chapter|readme|table|diagram)s?"
    r" (?:\w+ly |will |also )?(?:describ|explain|cover|show|outlin|discuss|summari|assum|aim"
    r"|present|introduc|detail|list|contain|provid|attempt|serv)",
)
_OPENS_MIDWAY = any_of(
    r"^(?:one (?:way|option|solution|approach) is|specifically,|\w+ (?:its|their|them)\b)",
    r"^(?:does|is|has)(?:n['’]t| not) |\b(?:steps?|commands?|examples?) above\b",
    r"^(?:many|most|some|all|each|none|others?|one|several|few)"
    r" (?:are|is|of (?:them|these|those)|have|has|can|will)\b",
    r"^the (?:next|last|first|other) (?:one|two|three) (?:is|are)\b",
    r"^the (?:only|main|other|first|second|last|next) (?:\w+ )?(?:is|was)\b",
    r"^(?:also|again|still|yet|besides|additionally|alternatively|finally|next|now|here|there),",
    r"\bthere (?:are|is) (?:some|several|many|also|a (?:few|number))\b",
    r"(?<!and|.or) (?:above|below)[.,]",
    r"^(?:\S+ ){0,9}(?:do(?:es|ing)? (?:so|this|that)\b|in (?:such|either|both|that) \w+"
    r"|with that,|the said|(?:former|latter)\b(?! \w))",
)
_DEMONSTRATED = re.compile(
    r"\b(?:[Tt]his|[Tt]hese|[Tt]hose|(?:of|for|in|with|to|at|from) (?:that|such))"
    r"(?! (?:project|library|package|repo|repository|tool|service|app|module|crate|plugin|program"
    r"|codebase|framework|release|version|directory|folder|file|time|software|team|order|who|that"
    r"|which|with|as)\b)\b(?: ([\w-]+))?(?: ([\w-]+))?"
)
_NAMES_API = re.compile(r"\w[_.(]\w|\(\)|(?:^| )--?\w|[a-z][A-Z]")


def colour(words: str) -> int:
    """How many hedges and opinions it holds, and whether it addresses its reader at length."""
    return slant(words) + (is_personal(words) and word_count(words) > 15)


def slant(words: str) -> int:
    return min(len(_HEDGED.findall(words)), 2) + min(len(_OPINION.findall(words)), 2)


def is_personal(words: str) -> bool:
    return bool(_PERSONAL.search(words))


def is_opinion(words: str) -> bool:
    return bool(_OPINION.search(words))


def is_out_of_time(words: str) -> bool:
    """Whether it tells how things came about, or may yet be."""
    return bool(_HISTORY.search(words))


def is_past(words: str) -> bool:
    return bool(_PAST.match(words))


def narrates(words: str) -> bool:
    return bool(_NARRATED.search(words))


def opens_midway(words: str) -> bool:
    return bool(_OPENS_MIDWAY.search(words))


def is_adrift(opening: str, context: list[str]) -> bool:
    """Whether its first sentence points to something that its headings and lead-ins do not name."""
    if opens_midway(opening):
        return True
    found = _DEMONSTRATED.search(opening)
    if not found or _NAMES_API.search(context[-1]):
        return False
    before = " ".join([*context, opening[: found.start()]]).casefold()
    if any(len(noun) > 3 and noun.removesuffix("s") in before for noun in found.groups("")):
        return False
    # Late in a sentence it mostly points to that sentence's own first half.
    return word_count(opening[: found.start()]) < 12
