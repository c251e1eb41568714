"""What a claim spells as code, and whether a passage spells it the same way."""

import regex

from wikifact_worker.judges.local.checks import words

_MARKED = regex.compile(r"`([^`\n]{1,120})`|\"([^\"\n]{1,80})\"")
_NAME = regex.compile(r"\w+")
_FIGURE = regex.compile(r"\d+(?:\.\d+)*")
_VALUE = regex.compile(r"""[:=]\s*["']?([^\s"',;]+)""")
_CLAUSE_MARK = regex.compile(r"[,;:]\s")
_BRANCH = regex.compile(r"(?m)^\s*(?:\}\s*)?(?:if|elif|else|except|catch|case|while)\b")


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
