"""Whether a passage is a fact about its project. The less it pins down, the plainer it must be."""

import re

from wikifact.documents.markup import CODE, END_LINK, LINK, bare, prose, word_count
from wikifact.documents.sentences import NEGATIVE, sentences_of
from wikifact.domain.documents import Reason


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SECTION = _any_of(
    r"table of contents|toc|indices and tables|badges|содержание|оглавление|目录|inhalt",
    r"see also|further reading|learn more|(?:more|further) information|next steps",
    r"(?:\w+ (?:and|&|/) )?(?:acknowledge?ments?|thanks)|special thanks|history and credits",
    r"(?:\w+ )?(?:sponsors?|backers|contributors)|donat(?:e|ions?)|star history|testimonials",
    r"who(?: is|['’]s)? us(?:es|ing) .*|get involved|citation|citing.*|screenshots?",
    r"(?:similar|other|related) projects|code of conduct|.*\bfor enterprise|sponsor(?:ship|ing)",
    r"(?:an? \w+ |(?:an?|more|simple|basic|quick|full|usage|code) )?examples?|examples?\b.*",
    r"sample (?:config\w*|output|usage|code|re\w+|\S+ file)|примеры?|beispiele?|示例",
    r"(?:rejected|discarded|considered) (?:options|alternatives|ideas|approaches)",
    r"(?:options|alternatives) (?:considered|rejected)",
    r"to-?do(?: list)?|wish ?list|(?:upcoming|planned|future) \w+",
)
# What once was is not how things are.
_PAST_SECTION = _any_of(
    r"change ?log|(?:release |version |project |change )?history|release notes|unreleased",
    r"what['’]s (?:new.*|changed)|.*\d\.\d+ changes.*|changes (?:in|since) .*\d.*",
    r"(?:latest|recent) changes",
    r"(?:version |release )?v?\d+\.\d+[\w.]*\W+(?:\w+\W+){0,2}(?:19|20)\d\d\b.*",
)
_LICENCE_SECTION = _any_of(r"licen[cs](?:e|es|ing)\b|copy(?:right|ing)")
_NAMES_LICENCE = re.compile(r"\b(?:MIT|BSD|Apache|[AL]?GPL|MPL|ISC|CC0|PSF|Unlicense|[Pp]ropriet)")
_BOILERPLATE = _any_of(
    r"^(?:copyright (?:\(c\)|©|\d)|©|\(c\) )|all rights reserved|permission is hereby granted",
    r"provided .{0,60}as is\b|without warrant|in no event shall|above copyright notice|spdx-",
    r"redistributions? (?:and use|of source|in binary)|you may (?:not use this file|obtain a copy)",
    r"should have received a copy|is free software|required by applicable law|see the license",
)
_FILLER = _any_of(
    r"^(?:(?:now|first|next|so|ok),? )?(?:let['’]?s|let us|we['’]ll|we will (?:see|look|cover))\b",
    r"^(?:welcome|thanks?|thank you|congratulations|enjoy|happy|good luck|have fun|feel free)\b",
    r"^(?:that['’]s (?:it|all)|todo|tbd|coming soon)\b",
    r"^(?:in )?(?:this|the following) (?:document|guide|page|section|file|readme|tutorial|chapter)"
    r",? (?:will )?(?:you|we|contains|describes|explains|covers|provides|shows|lists|outlines"
    r"|gives|walks|documents|is (?:a|an|for|meant|intended))\b",
    r"^(?:originally )?(?:contributed|written|created|authored) by\b|\bwork in progress\b",
    r"\b(?:many thanks|thanks to (?:all|our|every\w+)|we hope|have (?:any )?questions)\b",
    r"\b(?:are|is) (?:always |very |most )?(?:welcome|appreciated)\b|\bwe(?:['’]d| would)? love\b",
    r"\b(?:give|leave) (?:us |it )?a star|follow us|join (?:us|our)|made with|credit is due",
    r"^(?:last updated|date|authors?|deciders)\s?:|\bgetting involved\b",
)
_POINTER = _any_of(
    r"^(?:please |also,? |you (?:can|may) (?:also )?)?(?:see|refer to|check ?out (?:the|our)"
    r"|read (?:more|about)|learn more|find (?:more|out)|head (?:over )?to|(?:take|have) a look"
    r"|visit|consult|back to|click here|view the)\b(?! CODE \w+\W*$)",
    r"^(?:for|regarding|if you (?:want|need|are)|to (?:get|find out|learn))\b.{0,150}(?:\bsee"
    r"|(?:,|please) (?:refer to|check out|head over|visit|consult|read the|look at))\b",
    r"\bfor (?:(?:more|further|additional|full) )?(?:info|information|details|instructions)\W*$",
    r"^(?:(?:more|further) (?:info|information|details|example)|information (?:about|on))\b",
    r"^(?:home ?page|website|source(?: code)?|docs|documentation|download|mailing list|tutorial)"
    r": https?://",
)
_LINKS_AWAY = _any_of(
    r"\b(?:see|check ?out|found|find|available (?:at|on|in|from)|documented|described|read|visit"
    r"|refer|documentation|docs|please|guide|tutorial|reference|learn)\b"
)
# Its meaning lies elsewhere on the page.
_DEICTIC = _any_of(
    r"\b(?:the(?: [\w-]+){0,2}|see|as|shown|listed|described|mentioned|given) (?:above|below)\b"
    r"(?! (?:\d|CODE|the |an? |zero|which|this|that))|\x04(?:here|this)\b",
    r"\bthe following\b(?![^:]*:| (?:day|morning|week|month|year))",
    r"\b(?:as follows|aforementioned|(?:previous|next) section|(?:mentioned|described) earlier)\b",
)
# A rule, or an address with its port.
_STATED = re.compile(r"\b(?:must|never|always|before)\b|\w:\d\d")
_RULE = _any_of(r"\b(?:must|never|always|only|don['’]t|do not|required?|before|should|use|run)\b")
EXAMPLE = _any_of(
    r"^\W*(?:for (?:example|instance)|e\.g\.|examples?\s?:|as an example|suppose|imagine|say you"
    r"|let['’]s say|assuming you|consider (?:the|this|a)|например|zum beispiel|例如)",
    r"\b(?:this|following|above|below|previous|next|an|our|simple) (?:\w+ )?"
    r"(?:example|snippet)s?\b(?! must\b)",
    r"\b(?:might|could|would|should|will) look (?:something )?like\b",
)
# Brackets that give an example number or point elsewhere.
ASIDE = re.compile(r" ?\((?:(?:e\.g\.|for example),? \d+|see (?:\x04[^()]*|above|below))\)")
_LINKED = re.compile(f"{LINK}[^{LINK}{END_LINK}]*{END_LINK}")
_HEDGED = _any_of(
    r"\b(?:might|could|would|may (?:or may not|be|also|want|wish|need|find|seem|have)|perhaps"
    r"|maybe|probably|possibly|likely|usually|often|sometimes|typically|generally|in general"
    r"|mostly|ideally|tends? to|seems?|somewhat|basically|essentially|actually|really|quite|fairly"
    r"|very|pretty|simply|of course|obviously|a lot|lots of|a (?:bit|few|number of|variety of"
    r"|wide)|various|several|many|much|some|certain|things?|something|kind of|and so on)\b"
)
_OPINION = _any_of(
    r"\b(?:eas(?:y|ier|iest|ily|e)|simple[rs]t?|useful|helpful|handy|convenien\w+|nice\w*|great\w*"
    r"|good|better|best(?! practice|-effort)|ideal\w*|excellent|perfect\w*|important|interest\w+"
    r"|straightforward|confusing|pleasant\w*|tricky|difficult|hard to|unfortunate\w*|popular|huge"
    r"|extremely|highly|blazing\w*|amazing|awesome|beautiful\w*|elegant|powerful|seamless\w*"
    r"|significant\w*|flexib\w+|friendly|worth|benefits?|advantages?|valuable|happy|glad"
    r"|aims?|goals?|strives?|hopes?|tr(?:y|ies) to|intended (?:for|to)|designed|philosophy"
    r"|encouraged?|welcome[sd]?|helps? (?:you|us|to|with)|ecosystem|community|volunteers?|people)\b"
)
_HISTORY = _any_of(r"\b(?:originally|historically|previously|formerly|in the (?:past|future))\b")
# These speak of the text, its writer or its reader's progress, whatever values they hold.
_NARRATED = _any_of(
    r"^(?:so far|by now|at this point|now that|(?:now|here|next|first|then|finally),? we)\b",
    r"\b(?:as (?:you|we) (?:can see|saw|have seen)|you should (?:now )?see|let['’]s(?! encrypt))\b",
    r"\bwe(?:['’]re| are) going to\b|\bwe(?: will|['’]ll| can) now\b|\bwe(?:['’]d| would) like\b",
    r"\b(?:i['’](?:m|ve|d)|i (?:am|was|have|think|wrote|found|wanted|hope))\b|^\.\.\.",
)
_OPENS_MIDWAY = _any_of(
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

_VALUE = _any_of(
    r"(?<![\w@])v?\d|://|\w_\w|(?<!\S)--?[a-z]|(?<!\S)[~.]*/\w|\w/\w+[/.]\w|\w\(\)|\w@\w",
    r"(?-i:\b[a-z]\w*\.[jt]s\b)|\w\.(?:py|json|toml|ya?ml|md|txt|cfg|ini|sh|lock|conf)\b",
    r"\bby default\b|\bdefaults?(?: to\b|:)|\bdefault(?: \w+){0,2} (?:is|are)\b|is the default",
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|one|an?) (?:\w+ )?"
    r"(?:seconds?|minutes?|hours?|days?|weeks?|months?|years?|approvals?|reviewers?)\b",
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|hourly|daily|nightly|weekly|monthly)\b",
)
# Years, issue numbers and the insides of addresses.
_NO_VALUE = re.compile(r"\b(?:in|since|from|of|around):? (?:\w+ )?(?:19|20)\d\d\b|#\d+|(?<=://)\S+")
_STRICT = _any_of(r"\b(?:must|shall|never|always|do not|don['’]t|we (?:chose|decided))\b")
_BINDING = _any_of(
    r"\b(?:must|shall|never|always|do not|don['’]t|cannot|requires?|required|mandatory|forbidden"
    r"|(?:not |un)(?:allowed|permitted|supported)|deprecated|(?:is|are) supported|supports)\b",
    r"^(?:please )?(?:only|avoid|prefer|make sure|ensure|no(?!(?: \w+){1,2} (?:is|are) ))\b",
    r"^(?:we|i) (?:will |only |now )?(?:use|prefer|chose|decided|support|follow|run|deploy)\b",
)
LESSON = _any_of(r"\b(?:tutorials?|walk-?through|hello,? world)\b")
# Sections that argue or tell a story. "Background jobs" and "Allowed origins" do neither.
_DISCURSIVE = _any_of(
    r"why\b.*|.*\b(?:motivations?|rationale|philosophy|inspirations?|roadmap|proposals?)\b.*",
    r"(?:(?:our|project|design|future) )?(?:background|origins?|vision|mission|goals|story"
    r"|conclusions?|comparisons?|advantages|benefits)(?: of .*)?|about (?:us|me)|the problem",
)
CHANGE_LOG = _any_of(
    r"(?:\S+ )?(?:change ?log|release notes)|changes|news|history|revision (?:notes|history)",
    r"added|changed|fixed|removed|(?:bug ?)?fixes|improvements|enhancements",
)


def skips_section(heading: str) -> Reason | None:
    heading = bare(heading)
    forms = (heading, re.sub(r"^[\W\d]+|[\s:.!?]$", "", heading))
    if not any(map(_SECTION.fullmatch, forms)):
        return "history" if any(map(_PAST_SECTION.fullmatch, forms)) else None
    return "example" if re.search("(?i)ample|пример|beispiel|示例", heading) else "side section"


def names_a_release(heading: str) -> bool:
    """Whether it holds a version or a date."""
    return bool(re.search(r"\d[.-]\d", heading))


def is_licence_section(headings: list[str]) -> bool:
    return any(_LICENCE_SECTION.match(last) and word_count(last) < 4 for last in headings[-1:])


def is_concrete(text: str) -> bool:
    return CODE in text or bool(re.search(r"\d|\w[_/]\w|--\w", text))


def is_navigation(text: str) -> bool:
    unlinked = _LINKED.sub(" ", text)
    spare = 2 if text.startswith(LINK) and not is_concrete(unlinked) else 0
    if LINK in text and word_count(unlinked) <= spare:
        return True
    if pointer := _POINTER.search(words := prose(text)):
        # Code before the pointer is mostly what the sentence states, and the pointer an aside.
        return "CODE" not in words[: pointer.end()] and not _STATED.search(text)
    hidden = LINK in text and "://" not in text and not is_concrete(unlinked)
    return hidden and not _RULE.search(unlinked) and bool(_LINKS_AWAY.search(unlinked))


def points_elsewhere(text: str) -> bool:
    return bool(_DEICTIC.search(prose(text)) or _DEICTIC.search(text.replace(CODE, "CODE")))


def reason(text: str, headings: list[str]) -> Reason | None:
    """Why a sentence states nothing about the project, if it does not."""
    words = prose(text)
    if EXAMPLE.search(words):
        return "example"
    if _BOILERPLATE.search(words) or (_FILLER.search(words) and not NEGATIVE.search(words)):
        return "talk"
    if is_licence_section(headings):
        return None if _NAMES_LICENCE.search(words) or _RULE.search(words) else "talk"
    return "navigation" if is_navigation(text) or re.match(r"\[\d+\] ", text) else None


def is_rule(text: str) -> bool:
    return bool(_BINDING.search(prose(text)))


def has_value(text: str) -> bool:
    return bool(_VALUE.search(_NO_VALUE.sub("", bare(text))))


def is_adrift(opening: str, context: list[str]) -> bool:
    """Whether a first sentence points to something that its headings and lead-ins do not name."""
    if _OPENS_MIDWAY.search(opening := prose(opening)):
        return True
    if not (found := _DEMONSTRATED.search(opening)):
        return False
    before = " ".join([*context, opening[: found.start()]]).casefold()
    named = any(len(noun) > 3 and noun.removesuffix("s") in before for noun in found.groups(""))
    # Late in a sentence it mostly points to that sentence's own first half.
    return not named and word_count(opening[: found.start()]) < 12


def _slanted_words(text: str) -> int:
    words = prose(text)
    return len(_HEDGED.findall(words)) + len(_OPINION.findall(words))


def keeps(text: str, headings: list[str], listed: bool, illustrated: bool) -> bool:
    """`headings` starts with the document's title, and ends with the statement's lead-ins."""
    words = prose(text)
    strict = bool(_STRICT.search(words))
    if _NARRATED.search(words):
        return strict
    # What a project is stays a fact, even where it is said with pride.
    named = re.match(r"((?:\S+ ){1,3}?)is (?:an?|the) ", words.casefold())
    if strict or is_licence_section(headings) or (named and named[1][:-1] in headings[0].lower()):
        return True
    slant = 2 * (any(map(_DISCURSIVE.fullmatch, headings)) + bool(_HISTORY.search(words)))
    # A paragraph that asks or exclaims is speaking to its reader, and gets no allowance.
    calm = not re.search(r"[?!？！](?!\w)", words)
    # What its author went on to show in code is how the thing is used, however softly it is put.
    if illustrated and calm and not slant:
        return True
    slants = [(_slanted_words(one), word_count(one)) for one in sentences_of(text)]
    # Each plain sentence makes up for one such word, or mere length would count against a passage.
    plain = sum(not count and length > 5 for count, length in slants)
    slant += max(_slanted_words(text) - plain * calm, 0)
    slant += 2 * (is_adrift(words[:80], headings) and not text.startswith(("This ", "These ")))
    if has_value(text) or CODE in text or is_rule(text):
        return slant < 3 + text.count(CODE) + is_rule(text)
    # With no value and no rule, a sentence that ends in a link is there for the link.
    if text.rstrip(".").endswith(END_LINK) and not listed:
        return False
    binding = any(NEGATIVE.search(one) or is_rule(one) for one in headings[-2:])
    return binding or slant < 1 + 2 * listed + ("should" in words)
