"""Whether a statement is worth keeping. The less it pins down, the plainer it has to be."""

import re
from functools import lru_cache

from wikifact.documents import lead_ins
from wikifact.documents.markup import CODE, END_CODE, LINK, bare, prose, word_count
from wikifact.documents.noise import any_of, is_licence_section
from wikifact.documents.section import Said
from wikifact.documents.sentences import NEGATIVE, is_closed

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

SHORT_WORDS = 10
# A longer sentence explains more than it states.
PLAIN_WORDS = 24
LEAD_WORDS = 30
PARAGRAPH_CHARS = 1500

_DEFAULT = any_of(
    r"\bby default\b|\bdefaults?(?: to\b|:)|\bdefault(?: \w+){0,2} (?:is|are)\b|is the default"
)
_VALUE = any_of(
    r"(?<![\w@])v?\d|://|\w_\w|(?<!\S)--?[a-z]|(?<!\S)[~.]*/\w|\w/\w+[/.]\w|\w\(\)|\w@\w",
    r"(?-i:\b[a-z]\w*\.[jt]s\b)|\w\.(?:py|json|toml|ya?ml|md|txt|cfg|ini|sh|lock|conf)\b",
    _DEFAULT.pattern,
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|one|an?) (?:\w+ )?"
    r"(?:seconds?|minutes?|hours?|days?|weeks?|months?|years?|approvals?|reviewers?)\b",
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|hourly|daily|nightly|weekly|monthly)\b",
)
# Years, issue numbers and the insides of addresses.
_NO_VALUE = re.compile(r"\b(?:in|since|from|of|around):? (?:\w+ )?(?:19|20)\d\d\b|#\d+|(?<=://)\S+")
# Code that is more than a name: a command, a path, an assignment, a constant, or a lead-in's end.
_COMMAND = re.compile(f"{CODE}(?:[^{CODE}{END_CODE} =/.]*+[ =/.]|[A-Z]{{3}})|: {CODE}")
_ENTRY = re.compile(
    f"(?:{CODE}[^{END_CODE}]*{END_CODE}(?:, | or )?)+(?: \\([^()]*\\))?(?::| [-–—{{])"
)
_BARE_TYPE = re.compile(r"(?:CODE|Returns:|Type:)? ?\{[^{}]*\}")
_BARE_STEP = re.compile(r"[A-Z][a-z]+(?<!s) (?:the|your) \w+\.|(?:First|Second|Last)(?:ly)?, .*")
_STRICT = any_of(r"\b(?:must|shall|never|always|do not|don['’]t|we (?:chose|decided))\b")
# The verbs that working rules open with.
_ORDER = any_of(
    r"(?:(?:if|when|before|after|for) [^,]{1,100}, )?(?:please )?(?:add|ask|check|commit|create"
    r"|document|fix|follow|format|include|keep|leave|make|name|put|remove|run|test|update|use"
    r"|write) (?P<when>.{0,100}?\b(?:before|after|whenever|every|instead of|rather than)\b)?"
)
_BINDING = any_of(
    r"\b(?:must|shall|never|always|do not|don['’]t|cannot|requires?|required|mandatory|forbidden"
    r"|(?:not |un)(?:allowed|permitted|supported)|deprecated|(?:is|are) supported|supports)\b",
    r"^(?:please )?(?:only|avoid|prefer|make sure|ensure|no(?!(?: \w+){1,2} (?:is|are) ))\b",
    r"^(?:we|i) (?:will |only |now )?(?:use|prefer|chose|decided|support|follow|run|deploy)\b",
)
_ADVISING = any_of(r"\b(?:should|only|recommended|needs? to|ha(?:ve|s) to)\b")
_READ_ELSEWHERE = any_of(
    r"\bread the .{0,40}\b(?:docs|documentation)\b",
    r"\b(?:notes|details|information|instructions|documentation|docs|examples?|list|guides?"
    r"|answers|description)\b.{0,100}\b(?:(?:be|is|are) (?:found|available|provided|described"
    r"|documented)|(?:is|are) (?:at|on|in|hosted))\b",
    r"\b(?:is|are) (?:\w+ )?(?:described|explained|discussed|covered|detailed) (?:in|at|on"
    r"|later)\b",
    r"\b(?:for (?:more|further) |stay up to date|stack ?overflow|discord|gitter|twitter)",
)
_ENDS_IN_LINK = any_of(
    rf"\b(?:find|found|defined|listed|directed|view|look|tracked)\b[^{LINK}]{{0,80}}{LINK}"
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


def keeps(said: Said, headings: list[str]) -> bool:
    """`headings` starts with the document's title."""
    text, context = said.sentence.text, [*headings, *said.lead_ins]
    words = prose(text)
    if _is_never_a_fact(said, words, headings):
        return False
    if any(map(_CHANGES.fullmatch, headings)) and not _BINDING.search(words):
        return False
    argued = any(map(_DISCURSIVE.fullmatch, headings))
    if _ENTRY.match(text) and not argued:
        return True
    # What is joined to the first sentence only qualifies it.
    opening = re.split(r"(?<=[a-zE)][.!?]) (?=[A-Z])", words, maxsplit=1)[0]
    astray = is_adrift(opening, context) or is_out_of_time(opening)
    buried = len(said.lead_ins) > 2 or sum(map(word_count, said.lead_ins)) > LEAD_WORDS
    faults = colour(opening) + 2 * (astray + argued) + buried
    faults += any(colour(lead) > 1 or opens_midway(lead) for lead in said.lead_ins)
    binding = bool(_BINDING.search(opening) or _STRICT.search(words))
    binding = binding or (not argued and any(map(_binds, context[1:])))
    if _VALUE.search(_NO_VALUE.sub("", bare(text))) or _COMMAND.search(text):
        terse = word_count(opening) <= PLAIN_WORDS and not (astray or buried)
        terse = terse or (len(_COMMAND.findall(text)) > 1 and not astray)
        runnable = text.endswith(END_CODE) or (
            word_count(opening) <= SHORT_WORDS and bool(_COMMAND.search(text))
        )
        default = bool(_DEFAULT.search(opening)) and not argued
        return faults < 2 + (terse or runnable) + binding + default
    if binding:
        return faults < 2 + bool(_STRICT.search(opening))
    if any(slant(lead) or is_adrift(lead, headings) for lead in said.lead_ins[-1:]):
        # A list that is introduced as talk is talk.
        faults += 2
    if (order := _ORDER.match(words)) and (said.block.marker == "bullet" or order["when"]):
        return faults < 3 and not (astray or argued or _leads_away(text, words))
    if is_licence_section(headings) or _defines(words, headings[0]):
        return True
    if _is_step(said, context) or is_past(words) or _leads_away(text, words):
        return False
    if said.block.kind == "row" or CODE in text or _ADVISING.search(words):
        return faults + is_opinion(opening) < 2
    if said.block.marker and word_count(words) <= SHORT_WORDS:
        # A word or two under several lead-ins is a piece of an outline.
        piece = len(said.lead_ins) > 1 and word_count(words) < 5
        return not piece and faults + is_opinion(opening) < 2
    return not faults and word_count(opening) <= PLAIN_WORDS and _is_plain(said, words, headings[0])


def _is_never_a_fact(said: Said, words: str, headings: list[str]) -> bool:
    if any(map(narrates, [words, *said.lead_ins])) or _BARE_TYPE.fullmatch(words):
        return True
    # In a lesson, "we" are the writer and the reader at work on an example.
    lesson = any(map(_LESSON.search, headings)) or ", we can " in words
    if lesson and re.search(r"\b(?:[Ww]e|[Oo]ur)\b", words):
        return not _STRICT.search(words)
    # The rest of a sentence that something else interrupted.
    loose = said.block.kind == "text" and not (said.lead_ins or said.block.marker)
    return loose and lead_ins.resumes(words) and is_closed(words) and "," not in words


def _is_plain(said: Said, words: str, title: str) -> bool:
    """Amid talk, a sentence is one move of an argument and means little without the others."""
    if _BARE_STEP.fullmatch(words) or (is_personal(words) and word_count(words) > SHORT_WORDS):
        return False
    if words.partition(" ")[0].casefold() in title.casefold().split():
        return True
    follows = said.sentence.start > said.block.start and not re.search(" [A-Z]", words)
    short = word_count(words) <= SHORT_WORDS
    return _slant_of(said.block.text[:PARAGRAPH_CHARS]) + follows < 2 + short


@lru_cache(maxsize=1)
def _slant_of(paragraph: str) -> int:
    """Each of a paragraph's sentences asks in turn."""
    return slant(paragraph)


def _is_step(said: Said, context: list[str]) -> bool:
    """One step of a procedure that was too long to keep whole."""
    whole = said.sentence.end > said.block.end
    numbered = said.block.marker == "number"
    return numbered and not whole and any(map(lead_ins.is_procedure, context[-3:]))


def _binds(lead: str) -> bool:
    return bool(_BINDING.search(lead) or NEGATIVE.search(lead)) and word_count(lead) <= 8


def _leads_away(text: str, words: str) -> bool:
    return bool(_READ_ELSEWHERE.search(words) or _ENDS_IN_LINK.search(text))


def _defines(words: str, title: str) -> bool:
    """What a project is stays a fact, even where it is said with pride."""
    named = re.match(r"((?:\S+ ){1,3}?)is (?:an?|the) ", words)
    return bool(named and named[1].strip().casefold() in title.casefold())
