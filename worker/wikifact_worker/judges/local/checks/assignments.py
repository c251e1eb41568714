"""The setting or default that a claim names, and whether the code gives it the claimed value."""

import regex

from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.quantities import quantities, unshown

_ASSIGNMENT = regex.compile(
    r"""(?x)(?<![\w-])(?P<key>[A-Za-z_][\w-]{0,60})["']?
    (?:(?::\ [\w.|\ \[\]]{1,40}?)?\ {0,20}:?=>?|:)\ ?
    (?P<value>"[^"\n]{1,60}"|'[^'\n]{1,60}'|[\w.-]{1,40})(?=\ *(?:[,;)}\n\#]|//|$))"""
)
_SWITCH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_LITERAL = regex.compile(r"\b(?:[Tt]rue|[Ff]alse|None|null)\b")


def assignment_checks(claim: str, text: str) -> dict[str, float]:
    named = _named(claim, text)
    switches = [found for found in named if found["value"].lower() in _SWITCH]
    literals = {literal.lower() for literal in _LITERAL.findall(claim)}
    agreeing = [
        (_SWITCH[found["value"].lower()] != words.is_negative(claim))
        != words.is_negative(" ".join(words.words(found["key"])))
        for found in switches
    ]
    values = [_is_claimed(found, claim) for found in named if found not in switches]
    return {
        "named switch agrees": any(agreeing),
        "named switch disagrees": bool(agreeing) and not any(agreeing),
        "named key has the value": any(values),
        "named key has another value": bool(values) and not any(values),
        "named key has another literal": bool(literals and named)
        and all(_LITERAL.fullmatch(found["value"]) for found in named)
        and not literals & {found["value"].lower() for found in named},
    }


def _named(claim: str, text: str) -> list["regex.Match[str]"]:
    """The assignments whose whole key is in the claim; of these, those with the longest key."""
    wanted = words.terms(claim)
    keyed = [(words.terms(found["key"]), found) for found in _ASSIGNMENT.finditer(text)]
    keyed = [(key, found) for key, found in keyed if key and not words.missing(key, wanted)]
    longest = max((len(key) for key, _ in keyed), default=0)
    return [found for key, found in keyed if len(key) == longest]


def _is_claimed(found: "regex.Match[str]", claim: str) -> bool:
    value = found["value"].strip("\"'")
    if regex.fullmatch(r"-?\d[\d_.]*\w{0,3}", value):
        shown, claimed = quantities(found.group(), code=True), quantities(claim)
        return len(unshown(claimed, shown)) < len(claimed)
    spelled = words.terms(value)
    return words.coverage(spelled, words.terms(claim)) >= 0.5 if spelled else value in claim
