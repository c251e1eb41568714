"""Whether a statement is worth keeping. The less it pins down, the plainer it has to be."""

import re

from wikifact.documents.markup import CODE, END_LINK, bare, prose, word_count
from wikifact.documents.noise import any_of, is_licence_section
from wikifact.documents.sentences import NEGATIVE

_HEDGED = any_of(
    r"\b(?:might|could|would|may (?:or may not|be|also|want|wish|need|find|seem|have)|perhaps"
    r"|maybe|probably|possibly|likely|usually|often|sometimes|typically|generally|in general"
    r"|mostly|ideally|tends? to|seems?|somewhat|basically|essentially|actually|really|quite|fairly"
    r"|very|pretty|simply|of course|obviously|a lot|lots of"
    r"|a (?:bit|few|number of|variety of|wide)|various|several|many|much|some|certain|things?"
    r"|something|kind of|and so on)\b"
)
_OPINION = any_of(
    r"\b(?:eas(?:y|ier|iest|ily|e)|simple[rs]t?|useful|helpful|handy|convenien\w+|nice\w*|great\w*"
    r"|good|better|best(?! practice|-effort)|ideal\w*|excellent|perfect\w*|important|interest\w+"
    r"|straightforward|confusing|pleasant\w*|tricky|difficult|hard to|unfortunate\w*|popular|huge"
    r"|extremely|highly|blazing\w*|amazing|awesome|beautiful\w*|elegant|powerful|seamless\w*"
    r"|significant\w*|flexib\w+|friendly|worth|benefits?|advantages?|valuable|happy|glad"
    r"|aims?|goals?|strives?|hopes?|tr(?:y|ies) to|intended (?:for|to)|designed|philosophy"
    r"|encouraged?|welcome[sd]?|helps? (?:you|us|to|with)|ecosystem|community|volunteers?|people)\b"
)
_HISTORY = any_of(r"\b(?:originally|historically|previously|formerly|in the (?:past|future))\b")
# These speak of the text, its writer or its reader's progress, whatever values they hold.
_NARRATED = any_of(
    r"^(?:so far|by now|at this point|now that|(?:now|here|next|first|then|finally),? we)\b",
    r"\b(?:as (?:you|we) (?:can see|saw|have seen)|you should (?:now )?see|let['’]s(?! encrypt))\b",
    r"\b(?:we|you)(?: have|['’]ve)? just \w+ed\b|\bthis tutorial\b|^\.\.\.",
    r"\bwe(?:['’]re| are) going to\b|\bwe(?: will|['’]ll| can) now\b|\bwe(?:['’]d| would) like\b",
    r"\b(?:i['’](?:m|ve|d)|i (?:am|was|have|think|wrote|found|wanted|hope))\b",
)
_OPENS_MIDWAY = any_of(
    r"^(?:one (?:way|option|solution|approach) is|specifically,|\w+ (?:its|their|them)\b)",
    r"^(?:does|is|has)(?:n['’]t| not) |\b(?:steps?|commands?|examples?) above\b",
    r"^(?:many|most|some|all|each|none|others?|one|several|few)"
    r" (?:are|is|of (?:them|these|those)|have|has|can|will)\b",
    r"^(?:also|again|still|yet|besides|additionally|alternatively|finally|next|now|here|there),",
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

_VALUE = any_of(
    r"(?<![\w@])v?\d|://|\w_\w|(?<!\S)--?[a-z]|(?<!\S)[~.]*/\w|\w/\w+[/.]\w|\w\(\)|\w@\w",
    r"(?-i:\b[a-z]\w*\.[jt]s\b)|\w\.(?:py|json|toml|ya?ml|md|txt|cfg|ini|sh|lock|conf)\b",
    r"\bby default\b|\bdefaults?(?: to\b|:)|\bdefault(?: \w+){0,2} (?:is|are)\b|is the default",
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|one|an?) (?:\w+ )?"
    r"(?:seconds?|minutes?|hours?|days?|weeks?|months?|years?|approvals?|reviewers?)\b",
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|hourly|daily|nightly|weekly|monthly)\b",
)
# Years, issue numbers and the insides of addresses.
_NO_VALUE = re.compile(r"\b(?:in|since|from|of|around):? (?:\w+ )?(?:19|20)\d\d\b|#\d+|(?<=://)\S+")
_STRICT = any_of(r"\b(?:must|shall|never|always|do not|don['’]t|we (?:chose|decided))\b")
_BINDING = any_of(
    r"\b(?:must|shall|never|always|do not|don['’]t|cannot|requires?|required|mandatory|forbidden"
    r"|(?:not |un)(?:allowed|permitted|supported)|deprecated|(?:is|are) supported|supports)\b",
    r"^(?:please )?(?:only|avoid|prefer|make sure|ensure|no(?!(?: \w+){1,2} (?:is|are) ))\b",
    r"^(?:we|i) (?:will |only |now )?(?:use|prefer|chose|decided|support|follow|run|deploy)\b",
)
_LESSON = any_of(r"\b(?:getting started with|tutorial|walk-?through|hello,? world)\b")
# Sections that argue or tell a story. "Background jobs" and "Allowed origins" do neither.
_DISCURSIVE = any_of(
    r"why\b.*|.*\b(?:motivations?|rationale|philosophy|inspirations?|roadmap|proposals?|tutorial|advantages"
    r"|walk-?through|(?:reasons|arguments) (?:for|against|to|not))\b.*|benefits (?:of|and) .*",
    r"(?:(?:our|project|technical|design|high.level|target|future) )?(?:background|origins?"
    r"|audience|approach|vision|mission|goals|priorities|strategy|story|conclusions?|feedback"
    r"|comparisons?)(?: of .*)?",
    r"about (?:us|me)|the problem",
)
_CHANGES = any_of(
    r"(?:\S+ )?(?:change ?log|release notes)|changes|news|history|revision (?:notes|history)",
    r"added|changed|fixed|removed|(?:bug ?)?fixes|improvements|enhancements",
)


def is_rule(text: str) -> bool:
    return bool(_BINDING.search(prose(text)))


def is_change_log(headings: list[str]) -> bool:
    return any(map(_CHANGES.fullmatch, headings))


def has_value(text: str) -> bool:
    return bool(_VALUE.search(_NO_VALUE.sub("", bare(text))))


def is_adrift(opening: str, context: list[str]) -> bool:
    """Whether a first sentence points to something that its headings and lead-ins do not name."""
    if _OPENS_MIDWAY.search(opening := prose(opening)):
        return True
    if not (found := _DEMONSTRATED.search(opening)):
        return False
    before = " ".join([*context, opening[: found.start()]]).casefold()
    if any(len(noun) > 3 and noun.removesuffix("s") in before for noun in found.groups("")):
        return False
    # Late in a sentence it mostly points to that sentence's own first half.
    return word_count(opening[: found.start()]) < 12


def keeps(text: str, headings: list[str], listed: bool) -> bool:
    """`headings` starts with the document's title, and ends with the statement's lead-ins."""
    words = prose(text)
    strict = bool(_STRICT.search(words))
    # In a lesson, "we" are the writer and the reader at work on an example.
    lesson = any(map(_LESSON.search, headings)) and re.search(r"\b(?:[Ww]e|[Oo]ur)\b", words)
    if _NARRATED.search(words) or lesson:
        return strict
    if strict or is_licence_section(headings) or _defines(words, headings[0]):
        return True
    slant = len(_HEDGED.findall(words)) + len(_OPINION.findall(words))
    slant += 2 * (any(map(_DISCURSIVE.fullmatch, headings)) + bool(_HISTORY.search(words)))
    slant += 2 * (is_adrift(words[:80], headings) and not text.startswith(("This ", "These ")))
    if has_value(text) or CODE in text or is_rule(text):
        return slant < 3 + text.count(CODE) + is_rule(text)
    # With no value and no rule, a sentence that ends in a link is there for the link.
    if text.rstrip(".").endswith(END_LINK) and not listed:
        return False
    binding = any(NEGATIVE.search(one) or is_rule(one) for one in headings[-2:])
    return binding or slant < 1 + 2 * listed + ("should" in words)


def _defines(words: str, title: str) -> bool:
    """What a project is stays a fact, even where it is said with pride."""
    named = re.match(r"((?:\S+ ){1,3}?)is (?:an?|the) ", words)
    return bool(named and named[1].strip().casefold() in title.casefold())
