"""What a document holds that is no fact about its project."""

import re

from wikifact.documents.markup import CODE, END_LINK, LINK, bare, prose, word_count
from wikifact.documents.sentences import NEGATIVE
from wikifact.domain.documents import Reason


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SECTION = any_of(
    r"table of contents|toc|indices and tables|badges|содержание|оглавление|目录|inhalt",
    r"see also|further reading|learn more|(?:more|further) information|next steps",
    r"(?:\w+ (?:and|&|/) )?(?:acknowledge?ments?|thanks)|special thanks|history and credits",
    r"(?:\w+ )?(?:sponsors?|backers|contributors)|donat(?:e|ions?)|star history|testimonials",
    r"who(?: is|['’]s)? us(?:es|ing) .*|opinions|call for \w+|get involved|stay in touch",
    r"citation|citing.*|screenshots?|(?:similar|other|related) projects|code of conduct",
    r"(?:an? )?(?:\w+ )?example|(?:(?:more|basic|usage|code) )?examples|examples?\b.*",
    r"sample (?:config\w*|output|usage|code|re\w+|\S+ file)|примеры?|beispiele?|示例",
    r"(?:rejected|discarded|considered) (?:options|alternatives|ideas|approaches)",
    r"(?:options|alternatives) (?:considered|rejected)",
    # What once was or may yet be is not how things are.
    r"change ?log|(?:release |version |project |change )?history",
    r"release notes|what['’]s (?:new.*|changed)",
    r".*\d\.\d+ changes.*|changes (?:in|since) .*\d.*",
    r"to-?do(?: list)?|future (?:work|plans)|wish ?list",
    r"(?:upcoming|planned|future) \w+|(?:latest |recent )changes|release information|unreleased",
    r"(?:version |release )?v?\d+\.\d+[\w.]*\W+(?:\w+\W+){0,2}(?:19|20)\d\d\b.*",
    r".*\bfor enterprise|(?:commercial|enterprise|professional) support|follow us|social media",
    r"support(?:ing)? (?:us|the project|this project)|sponsor(?:ship|ing)?",
)
_LICENCE_SECTION = any_of(r"licen[cs](?:e|es|ing)\b|copy(?:right|ing)")
_NAMES_LICENCE = re.compile(r"\b(?:MIT|BSD|Apache|[AL]?GPL|MPL|ISC|CC0|PSF|Unlicense|[Pp]ropriet)")
_BOILERPLATE = any_of(
    r"^(?:copyright (?:\(c\)|©|\d)|©|\(c\) )|all rights reserved|permission is hereby granted",
    r"provided .{0,60}as is\b|without warrant|in no event shall|above copyright notice|spdx-",
    r"redistributions? (?:and use|of source|in binary)|you may (?:not use this file|obtain a copy)",
    r"should have received a copy|is free software|required by applicable law|see the license",
)
_FILLER = any_of(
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
_POINTER = any_of(
    r"^(?:please |also,? |you (?:can|may) (?:also )?)?(?:see|refer to|check ?out (?:the|our)"
    r"|read (?:more|about)|learn more|find (?:more|out)|head (?:over )?to|(?:take|have) a look"
    r"|visit|consult|back to|click here|view the)\b",
    r"^(?:for|regarding|if you (?:want|need|are)|to (?:get|find out|learn))\b.{0,150}(?:\bsee"
    r"|(?:,|please) (?:refer to|check out|head over|visit|consult|read the|look at))\b",
    r"\bfor (?:(?:more|further|additional|full) )?(?:info|information|details|instructions)\W*$",
    r"^(?:(?:more|further) (?:info|information|details|example)|information (?:about|on))\b",
    r"^(?:home ?page|website|source(?: code)?|docs|documentation|download|mailing list|tutorial)"
    r": https?://",
)
_LINKS_AWAY = any_of(
    r"\b(?:see|check ?out|found|find|available (?:at|on|in|from)|documented|described|read|visit"
    r"|refer|documentation|docs|please|guide|tutorial|reference|learn)\b"
)
# Its meaning lies elsewhere on the page.
_DEICTIC = any_of(
    r"\b(?:the(?: [\w-]+){0,2}|see|as|shown|listed|described|mentioned|given) (?:above|below)\b"
    r"(?! (?:\d|CODE|the |an? |zero|which|this|that))|\x04(?:here|this)\b",
    r"\bthe following\b(?![^:]*:| (?:day|morning|week|month|year))",
    r"\b(?:as follows|aforementioned|(?:previous|next) section|(?:mentioned|described) earlier)\b",
)
_STRICT = re.compile(r"\b(?:must|never|always|before|default|localhost)\b")
_RULE = any_of(r"\b(?:must|never|always|only|don['’]t|do not|required?|before|should|use|run)\b")
_EXAMPLE = any_of(
    r"^\W*(?:for (?:example|instance)|e\.g\.|examples?\s?:|as an example|suppose|imagine|say you"
    r"|let['’]s say|assuming you|consider (?:the|this|a)|например|zum beispiel|例如)",
    r"\b(?:this|following|above|below|previous|next|an|our|simple) (?:\w+ )?"
    r"(?:example|snippet)s?\b(?! must\b)",
    r"\b(?:might|could|would|should|will) look (?:something )?like\b",
)
_ILLUSTRATION = any_of(
    r" ?\((?:e\.g\.|for (?:example|instance)),? \d+\)",
    r" ?\((?:see|cf\.) (?:\x04[^()]*|above|below)\)",
    rf"(?: [-–—]|[;,]) see {LINK}[^{END_LINK}]*{END_LINK}[\w ]*(?=\.?$)",
)
_LINKED = re.compile(f"{LINK}[^{LINK}{END_LINK}]*{END_LINK}")


def skips_section(heading: str) -> Reason | None:
    heading = bare(heading)
    if not any(map(_SECTION.fullmatch, (heading, re.sub(r"^[\W\d]+|[\s:.!?]$", "", heading)))):
        return None
    return "example" if re.search("(?i)ample|пример|beispiel|示例", heading) else "side section"


def is_licence_section(headings: list[str]) -> bool:
    return any(_LICENCE_SECTION.match(last) and word_count(last) < 4 for last in headings[-1:])


def is_example(text: str) -> bool:
    return bool(_EXAMPLE.search(prose(text)))


def is_concrete(text: str) -> bool:
    return CODE in text or bool(re.search(r"\d|\w[_/]\w|--\w", text))


def is_navigation(text: str) -> bool:
    unlinked = _LINKED.sub(" ", text)
    if text.startswith(LINK) and word_count(unlinked) <= 2 and not is_concrete(unlinked):
        return True
    if LINK in text and not word_count(unlinked):
        return True
    if _POINTER.search(prose(text)):
        # Code before the link is mostly what the sentence states, and the link an aside.
        states = CODE in text.partition(LINK)[0] and not text.startswith(("See ", "Refer "))
        return not states and not _STRICT.search(text)
    hidden = LINK in text and "://" not in text and not is_concrete(unlinked)
    return hidden and not _RULE.search(unlinked) and bool(_LINKS_AWAY.search(unlinked))


def points_elsewhere(text: str) -> bool:
    return bool(_DEICTIC.search(prose(text)) or _DEICTIC.search(text.replace(CODE, "CODE")))


def reason(text: str, headings: list[str]) -> Reason | None:
    """Why a sentence states nothing about the project, if it does not."""
    words = prose(text)
    if is_example(text):
        return "example"
    if _BOILERPLATE.search(words) or (_FILLER.search(words) and not NEGATIVE.search(words)):
        return "talk"
    if is_licence_section(headings):
        return None if _NAMES_LICENCE.search(words) or _RULE.search(words) else "talk"
    return "navigation" if is_navigation(text) or re.match(r"\[\d+\] ", text) else None


def trimmed(text: str) -> str:
    """Without the brackets that point elsewhere or give an example number."""
    return text if text.startswith(("For ", "To ", "If ", "When ")) else _ILLUSTRATION.sub("", text)
