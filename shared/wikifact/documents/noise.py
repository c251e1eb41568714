"""What a document holds that is no fact about its project."""

import re

from wikifact.documents.inline import CODE, END_LINK, LINK, bare, prose, word_count


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SECTION = _any(
    r"(?:table of )?contents|toc|index|indices and tables|navigation|badges|содержание|目录",
    r"(?:\w+ )?(?:links|resources)|see also|further reading|references|related(?: \w+)?",
    r"next steps|learn more|more information|acknowledge?ments?|credits|(?:special )?thanks",
    r"(?:\w+ )?(?:sponsors|backers|contributors)|donat\w+|funding|star history|testimonials",
    r"citation|citing.*|screenshots?|demo|(?:similar|other) projects|code of conduct",
    r"(?:(?:an?|\w+) ){0,2}(?:examples?|samples?)(?: \w+){0,2}|example\b.*|примеры?|beispiele?|示例",
    r"(?:rejected|discarded|considered) (?:options|alternatives|ideas|approaches)",
    r"(?:options|alternatives) (?:considered|rejected)",
)
_LICENCE_SECTION = _any(r"licen[cs]|copyright")
_NAMES_LICENCE = re.compile(r"\b(?:MIT|BSD|Apache|[AL]?GPL|MPL|ISC|CC0|PSF|Unlicense|[Pp]ropriet)")
_BOILERPLATE = _any(
    r"^(?:copyright (?:\(c\)|©|\d)|©|\(c\) )|all rights reserved|permission is hereby granted",
    r"provided .?as is|without warrant|in no event shall|above copyright notice|spdx-license",
    r"redistributions? (?:and use|of source|in binary)|you may (?:not use this file|obtain a copy)",
    r"should have received a copy|is free software|required by applicable law|see the license",
)
_FILLER = _any(
    r"^(?:(?:now|first|next|so|ok),? )?(?:let['’]?s|let us|we['’]ll|we will (?:see|look|cover))\b",
    r"^(?:welcome|thanks?|thank you|congratulations|enjoy|happy|good luck|have fun|feel free)\b",
    r"^(?:that['’]s (?:it|all)|here(?: is| are|['’]s)|below (?:is|are)|todo|tbd|coming soon)\b",
    r"^(?:in )?(?:this|the following) (?:document|guide|page|section|file|readme|tutorial|chapter)"
    r",? (?:will )?(?:you|we|contains|describes|explains|covers|provides|shows|lists|outlines"
    r"|gives|walks|documents|is (?:a|an|for|meant|intended))\b",
    r"\b(?:are|is) (?:always |very |most )?(?:welcome|appreciated)\b|\bwe(?:['’]d| would)? love\b",
    r"\b(?:give|leave) (?:us |it )?a star|follow us|join (?:us|our)|made with|credit is due",
    r"^follow these\b|^(?:last updated|date|authors?|deciders)\s?:|^\[ \]|\bgetting involved\b",
    r"\b(?:number|variety) of (?:different )?ways\b|^there are \w+ (?:\w+ )?ways\b",
)
_POINTER = _any(
    r"^(?:please |also,? )?(?:see|refer to|check out|read (?:more|the|our|about)|learn more"
    r"|head (?:over )?to|(?:take|have) a look|visit|consult|back to|click here|go to the)\b",
    r"^(?:for|to (?:get|find out|learn))\b[^.]{0,80}\b(?:see|refer to|check out|head over|visit"
    r"|consult|read|look at)\b",
    r"\bfor (?:more|further|additional|full) (?:\w+ )?(?:info|information|details)\W*$",
    r"^(?:more|further) (?:info|information|details)\b",
)
_LINKS_AWAY = _any(r"\b(?:see|check out|found|available|documented|described|read|here|provides)\b")
_PRAISE = _any(
    r"\b(?:blazing(?:ly)?|lightning|amazing|awesome|beautiful(?:ly)?|elegant|powerful|delightful"
    r"|effortless(?:ly)?|seamless(?:ly)?|world-class|best-in-class|cutting-edge|revolutionary"
    r"|intuitive|easy[ -]to[ -](?:use|learn)|makes? it easy|next[ -]generation|incredibly|loved?"
    r"|supercharge\w*|battle-tested|with care|fun)\b"
)
_EXAMPLE = _any(
    r"^\W*(?:for (?:example|instance)|e\.g\.|examples?\s?:|as an example|suppose|imagine|say you"
    r"|let['’]s say|assuming you|consider (?:the|this|a)|например|zum beispiel|例如)",
    r"\b(?:this|following|above|below|previous|next|an|our|simple) (?:\w+ )?(?:example|snippet)s?\b",
    r"\b(?:might|could|would|should|will) look (?:something )?like\b|, for (?:example|instance),",
)
_ILLUSTRATION = _any(
    r" ?\((?:e\.g\.|for (?:example|instance))[^()]*\)",
    r"[,;:]? (?:[-–—] )?(?:e\.g\.|for (?:example|instance))[,:]? (?:[^,;.]|\.(?=\S))*(?=\.?$)",
)
_ASIDE = _any(
    rf" ?\((?:see|cf\.) [^()]*\)|(?: [-–—]|[;,]) see {LINK}[^{END_LINK}]*{END_LINK}[\w ]*(?=\.?$)",
    r"^(?:(?:also|please),? )?note(?::| that) |^(?:tip|hint|info): ",
)
_LINKED = re.compile(f"{LINK}[^{LINK}{END_LINK}]*{END_LINK}")


def skips_section(heading: str) -> bool:
    return bool(_SECTION.fullmatch(re.sub(r"^[\W\d]+|[\s:.!?]$", "", bare(heading))))


def is_example(text: str) -> bool:
    return bool(_EXAMPLE.search(prose(text)))


def is_concrete(text: str) -> bool:
    return CODE in text or bool(re.search(r"\d|\w[_/]\w|--\w", text))


def is_navigation(text: str) -> bool:
    unlinked = _LINKED.sub(" ", text)
    if LINK in text and not word_count(unlinked):
        return True
    if "://" in bare(text) and not _POINTER.search(prose(text)):
        return False
    if LINK in text and not is_concrete(unlinked) and _LINKS_AWAY.search(unlinked):
        return True
    return bool(_POINTER.search(prose(text))) and (LINK in text or not is_concrete(text))


def is_noise(text: str, headings: list[str]) -> bool:
    words = prose(text)
    if _BOILERPLATE.search(words) or _FILLER.search(words) or words.endswith(("?", "？")):
        return True
    if headings and _LICENCE_SECTION.match(bare(headings[-1])) and word_count(headings[-1]) < 4:
        return not _NAMES_LICENCE.search(words)
    if is_navigation(text) or is_example(text):
        return True
    return not is_concrete(text) and bool(_PRAISE.search(words))


def trimmed(text: str) -> str:
    """Without the asides that point elsewhere or give an example value."""
    text = _ILLUSTRATION.sub(lambda found: "" if is_concrete(found[0]) else found[0], text)
    return _ASIDE.sub("", text)
