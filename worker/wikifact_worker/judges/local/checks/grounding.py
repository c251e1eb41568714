"""How much of a claim is to be found in a passage of evidence, and in the right place."""

from collections.abc import Mapping

import regex

from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.quantities import Quantity, quantities, unshown

_MARKED = regex.compile(r"`([^`\n]{1,120})`|\"([^\"\n]{1,80})\"")
_NAME = regex.compile(r"\w+")
_FIGURE = regex.compile(r"\d+(?:\.\d+)*")
_VALUE = regex.compile(r"""[:=]\s*["']?([^\s"',;]+)""")
_CLAUSE_MARK = regex.compile(r"[,;:]\s")
_BRANCH = regex.compile(r"(?m)^\s*(?:\}\s*)?(?:if|elif|else|except|catch|case|while)\b")

_ASSIGNMENT = regex.compile(
    r"""(?x)(?<![\w-])(?P<key>[A-Za-z_][\w-]{0,60})["']?
    (?:(?::\ [\w.|\ \[\]]{1,40}?)?\ {0,20}:?=>?|:)\ ?
    (?P<value>"[^"\n]{1,60}"|'[^'\n]{1,60}'|[\w.-]{1,40})(?=\ *(?:[,;)}\n\#]|//|$))"""
)
_SWITCH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_LITERAL = regex.compile(r"\b(?:[Tt]rue|[Ff]alse|None|null)\b")

_CLAUSE_END = regex.compile(r"[\n;]|,\s|\.\s")
_TENTATIVE = regex.compile(
    r"(?i)\b(?:todo|fixme|propos\w+|plan(?:ned|ning|s)? to|maybe|might|consider\w*|would|someday"
    r"|next (?:year|quarter|sprint)|not sure|no idea|for example|wonder\w*)\b|\w\?(?:\s|$)"
)
_INDIRECT = regex.compile(r"(?i)\benv(?:iron)?\b|getenv|\$\{|\bvar\.|\bconfig\(|\.get\(")
_CAUSE = regex.compile(r"(?i)\b(?:because|caused?|causes|due to|reason)\b")
_OWNER = regex.compile(r"\b\w+['’]s ")
_COMMENT = regex.compile(r"(?m)(?:^|\s)(?:#|//).*")
_PLAIN_FILES = frozenset({"config", "settings", "constants", "main", "values", "defaults"})
_PLAIN_FOLDERS = words.terms("src lib app config settings services internal pkg cmd deploy etc")
_MISMATCHES = (
    "the code overrules its comment",
    "figure absent, with a like one there",
    "named key has another literal",
    "other environment",
)
_RANGE = regex.compile(r"(?:>=|~>|~=|\^|~)\s?\d")


def literals(claim: str) -> list[str]:
    """Each name or number that stands in backticks or quotes, or that only code would spell."""
    marked = [code or quoted for code, quoted in _MARKED.findall(claim)]
    spans = [*marked, *words.identifiers(claim)]
    return list(dict.fromkeys(name for span in spans for name in _NAME.findall(span)))


def holds_the_value(line: str, claim: str) -> bool:
    """In any language: the claim's figures are on the line, or else the line's value is in it."""
    if figures := _FIGURE.findall(claim):
        return set(figures) <= set(_FIGURE.findall(line))
    value = _VALUE.search(line)
    return value is not None and value[1].casefold() in words.tokens(claim.casefold())


def literal_checks(claim: str, premise: str) -> dict[str, float]:
    wanted = literals(claim)
    present = {name.lower().strip("_") for name in _NAME.findall(premise)}
    absent = [name for name in wanted if name.lower().strip("_") not in present]
    lines = premise.count("\n") + 1
    return {
        "literals shown": bool(wanted) and not absent,
        "literals absent": min(len(absent), 3) / 3,
        # A claim opens with its subject, which the quote need not name, and ends with its value.
        "last literal absent": len(wanted) > 1 and wanted[-1] in absent,
        "claim's length": min(len(claim.split()), 40) / 40,
        "claim's clauses": min(len(_CLAUSE_MARK.findall(claim)), 3) / 3,
        "quote is one line": lines == 1,
        "quote's length": min(lines, 30) / 30,
        "quote is long": min(lines, 10) / 10,
        "quote's branches": min(len(_BRANCH.findall(premise)), 4) / 4,
    }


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


def number_checks(claim: str, heading: str, text: str) -> dict[str, float]:
    claimed, shown = quantities(claim), quantities(text, code=True)
    absent = unshown(claimed, shown + quantities(heading))
    wanted = [t for t in words.terms(claim) if all(t not in words.terms(q.text) for q in claimed)]
    matching = [one for one in shown if any(mine.is_shown_by(one) for mine in claimed)]
    rivals = [one for one in shown if one not in matching]
    keys = [_key(text, one) for one in matching]
    fit = max((_shared(wanted, key) for key in keys), default=0)
    rival_fit = max((_shared(wanted, _key(text, one)) for one in rivals), default=0)
    return {
        "numbers shown": bool(claimed) and not absent,
        "number absent": bool(absent),
        "number absent, with others there": bool(absent and rivals),
        "figure absent, with a like one there": not words.is_negative(claim)
        and any(one.text[0].isdigit() and _alike(one, rival) for one in absent for rival in rivals),
        "same number in another unit": any(a.value == b.value for a in absent for b in shown),
        "number under the claim's key": min(fit, 3) / 3,
        "number under no word of the claim": bool(matching) and not fit,
        "number's key says other things": min(
            (1 - words.coverage(key, wanted) for key in keys), default=0
        ),
        "another number fits the key better": bool(matching) and rival_fit > fit,
        "number is a bound": bool(matching and _RANGE.search(text)),
    }


def grounding_checks(claim: str, heading: str, text: str, prose: bool) -> dict[str, float]:
    premise = f"{heading} {text}"
    wanted, present = words.terms(claim), words.terms(premise)
    lines = [words.terms(line) for line in text.split("\n")]
    nearest = max(lines, key=lambda line: _shared(wanted, line))
    claimed_places, shown_places = words.environments(claim), words.environments(premise)
    # A possessive names the project, which its own files seldom do.
    subject = words.terms(_OWNER.sub("", claim))[:1]
    stem = heading.rsplit("/", 1)[-1].split(".")[0] if "/" in heading and " " not in heading else ""
    strange_file = 1 - words.coverage(words.terms(stem), wanted)
    folders = words.terms(heading.rpartition("/")[0]) if stem else []
    strange_folder = bool(words.missing(folders, [*wanted, *_PLAIN_FOLDERS]))
    assigned = assignment_checks(claim, text)
    uncommented = quantities(f"{heading} {_COMMENT.sub('', text)}", code=True)
    return (
        number_checks(claim, heading, text)
        | literal_checks(claim, premise)
        | assigned
        | {
            "the code overrules its comment": not prose
            and assigned["named key has another value"]
            and bool(unshown(quantities(claim), uncommented))
            and not unshown(quantities(claim), quantities(text, code=True)),
            "settings of another component": strange_folder
            and stem in _PLAIN_FILES
            and not words.coverage(words.terms(claim)[:1], present),
            "denies a value that is not there": words.is_negative(claim)
            and assigned["named key has another value"],
            "file is about something else": strange_file,
            "so is the quote": strange_file * (1 - words.coverage(subject, present)),
            "every word shown": not words.missing(wanted, present),
            "words shown": words.coverage(wanted, present),
            "words shown in the quote": words.coverage(wanted, words.terms(text)),
            "words shown in one line": words.coverage(wanted, nearest),
            "that line says other things": 1 - words.coverage(nearest, wanted),
            "words absent": min(len(words.missing(wanted, present)), 5) / 5,
            "subject shown": words.coverage(wanted[:2], present),
            "ending shown": words.coverage(wanted[-2:], present),
            "name absent": bool(words.absent_names(words.names(claim), premise)),
            "identifier absent": bool(words.absent_names(words.identifiers(claim), premise)),
            "other environment": bool(shown_places and claimed_places - shown_places),
            # Settings that name no environment are the ones that a developer runs with.
            "environment absent": bool(claimed_places - {"development"} and not shown_places),
            "claim is negative": words.is_negative(claim),
            "claim gives a cause": bool(_CAUSE.search(claim)),
            "tentative": bool(_TENTATIVE.search(text)),
            "value comes from elsewhere": not prose and bool(_INDIRECT.search(text)),
            "prose": prose,
        }
    )


def _alike(claimed: Quantity, shown: Quantity) -> bool:
    return claimed.dimension == shown.dimension or None in (claimed.dimension, shown.dimension)


def is_mismatched(checks: Mapping[str, float]) -> bool:
    """Signs that the quote holds another value. The model overlooks one digit or one word."""
    return any(checks[sign] for sign in _MISMATCHES)


def is_bare_setting(checks: Mapping[str, float]) -> bool:
    """The claim's own key with its figure, and little else. A file seldom names its own program."""
    return bool(
        checks["named key has the value"]
        and not checks["that line says other things"]
        and _shows_the_figure(checks)
    )


def is_lone_setting(checks: Mapping[str, float]) -> bool:
    """One line of code with the claim's figure, whatever its key."""
    return bool(checks["quote is one line"] and not checks["prose"] and _shows_the_figure(checks))


def _shows_the_figure(checks: Mapping[str, float]) -> bool:
    return bool(
        checks["numbers shown"]
        and not checks["settings of another component"]
        and not checks["environment absent"]
        and checks["words absent"] <= 3 / 5
    )


def _key(text: str, number: Quantity) -> list[str]:
    """The words of the clause that the number stands in."""
    before = _CLAUSE_END.split(text[max(number.start - 100, 0) : number.start])[-1]
    after = _CLAUSE_END.split(text[number.end : number.end + 60])[0]
    return words.terms(f"{before} {after}")


def _shared(wanted: list[str], present: list[str]) -> int:
    return len(wanted) - len(words.missing(wanted, present))
