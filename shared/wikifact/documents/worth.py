"""Whether a statement is worth keeping. The less it pins down, the plainer it has to be."""

import re
from functools import lru_cache

from wikifact.documents import leads, tone
from wikifact.documents.inline import CODE, END_CODE, LINK, bare, prose, word_count
from wikifact.documents.noise import any_of, is_licence_section
from wikifact.documents.section import Said
from wikifact.documents.sentences import is_closed
from wikifact.documents.subjects import NEGATIVE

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


def is_worth_keeping(said: Said, headings: list[str]) -> bool:
    """`headings` starts with the document's title."""
    text, context = said.sentence.text, [*headings, *said.leads]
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
    astray = tone.is_adrift(opening, context) or tone.is_out_of_time(opening)
    buried = len(said.leads) > 2 or sum(map(word_count, said.leads)) > LEAD_WORDS
    faults = tone.colour(opening) + 2 * (astray + argued) + buried
    faults += any(tone.colour(lead) > 1 or tone.opens_midway(lead) for lead in said.leads)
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
    if any(tone.slant(lead) or tone.is_adrift(lead, headings) for lead in said.leads[-1:]):
        # A list that is introduced as talk is talk.
        faults += 2
    if (order := _ORDER.match(words)) and (said.block.marker == "bullet" or order["when"]):
        return faults < 3 and not (astray or argued or _leads_away(text, words))
    if is_licence_section(headings) or _defines(words, headings[0]):
        return True
    if _is_step(said, context) or tone.is_past(words) or _leads_away(text, words):
        return False
    if said.block.kind == "row" or CODE in text or _ADVISING.search(words):
        return faults + tone.is_opinion(opening) < 2
    if said.block.marker and word_count(words) <= SHORT_WORDS:
        # A word or two under several lead-ins is a piece of an outline.
        piece = len(said.leads) > 1 and word_count(words) < 5
        return not piece and faults + tone.is_opinion(opening) < 2
    return not faults and word_count(opening) <= PLAIN_WORDS and _is_plain(said, words, headings[0])


def _is_never_a_fact(said: Said, words: str, headings: list[str]) -> bool:
    if any(map(tone.narrates, [words, *said.leads])) or _BARE_TYPE.fullmatch(words):
        return True
    # In a lesson, "we" are the writer and the reader at work on an example.
    lesson = any(map(_LESSON.search, headings)) or ", we can " in words
    if lesson and re.search(r"\b(?:[Ww]e|[Oo]ur)\b", words):
        return not _STRICT.search(words)
    # The rest of a sentence that something else interrupted.
    loose = said.block.kind == "text" and not (said.leads or said.block.marker)
    return loose and leads.resumes(words) and is_closed(words) and "," not in words


def _is_plain(said: Said, words: str, title: str) -> bool:
    """Amid talk, a sentence is one move of an argument and means little without the others."""
    if _BARE_STEP.fullmatch(words) or (tone.is_personal(words) and word_count(words) > SHORT_WORDS):
        return False
    if words.partition(" ")[0].casefold() in title.casefold().split():
        return True
    follows = said.sentence.start > said.block.start and not re.search(" [A-Z]", words)
    short = word_count(words) <= SHORT_WORDS
    return _slant_of(said.block.text[:PARAGRAPH_CHARS]) + follows < 2 + short


@lru_cache(maxsize=1)
def _slant_of(paragraph: str) -> int:
    """Each of a paragraph's sentences asks in turn."""
    return tone.slant(paragraph)


def _is_step(said: Said, context: list[str]) -> bool:
    """One step of a procedure that was too long to keep whole."""
    whole = said.sentence.end > said.block.end
    numbered = said.block.marker == "number"
    return numbered and not whole and any(map(leads.is_procedure, context[-3:]))


def _binds(lead: str) -> bool:
    return bool(_BINDING.search(lead) or NEGATIVE.search(lead)) and word_count(lead) <= 8


def _leads_away(text: str, words: str) -> bool:
    return bool(_READ_ELSEWHERE.search(words) or _ENDS_IN_LINK.search(text))


def _defines(words: str, title: str) -> bool:
    """What a project is stays a fact, even where it is said with pride."""
    named = re.match(r"((?:\S+ ){1,3}?)is (?:an?|the) ", words)
    return bool(named and named[1].strip().casefold() in title.casefold())
