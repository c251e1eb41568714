"""What in a quote is no evidence, and when a quote simply states the claim."""

from itertools import groupby

import regex

from wikifact.domain.evidence import Evidence
from wikifact_worker.judges.local.checks.words import plain, sentences

_PROSE_SOURCE = regex.compile(r"(?i)\.(md|mdx|rst|txt|adoc|html?)$|(^|/)(readme|changelog)$")
_COMMENT = regex.compile(r"\s*(?:#(?![\[!]|define|include|if|endif|pragma)|//|--\s|;|/\*|\{#|<!--)")
_CODE = regex.compile(
    r"""(?x) ^\s*(?:export\ |const\ |let\ |var\ |val\ )?[\w.\[\]"'$-]{1,80}\s?[:+]?=
    | ^\s*-?\s*["']?[a-z_][\w./-]{0,80}["']?:(?:\s*$|\s+\S+(?:\s\S+){0,2}\s*$|\s+["'\[{])
    | ^\s*(?:where|and|or|select|from|join|order\ by|group\ by)\s.{0,200}(?:[=<>_*]|\bnull\b)
    | ^\s*-\s+\w{1,40}: | ^\s*[@<\[]\w
    # A sentence may end as a statement does, but it opens with four bare words.
    | ^(?!\s*(?:\p{L}+,?\ ){4}).*(?:[\w\]]\(.{0,200}\)[;,]?|[{};])\s*$
    | ^\s*(?:import|RUN|ENV|EXPOSE|USER|gem|CREATE|ALTER)\s | ^\s*[a-z]\w{0,40}[_.][\w.]{1,60}\ \S+$
    """
)
_ASSURANCE = regex.compile(
    r"""(?ix)\b(?:
      I(?:['’]ve|\ have|\ had|\ just|\ already|\ also|\ \w+ly){0,2}
        \ (?:checked|double-checked|verified|confirmed|tested|read|looked|saw|ran|reviewed|know
            |remember|recall|believe|think|assume|inspected|noticed|found|traced|measured|fixed
            |went\ through|examined|validated|can\ confirm)
    | I(?:['’]m|\ am)\ (?:\w+\ )?(?:sure|certain|confident|positive)
    | trust\ me | (?:take|have)\ my\ word
    | ^(?:checked|verified|reviewed|confirmed)\ (?:all|the|it|this|that)
    | (?:looks|looked|seems|seemed)\ (?:fine|good|right|ok)\ to\ me
    | (?:previous|earlier|another|other|last)\ (?:agent|session|assistant)
        \ (?:\w+\ )?(?:confirmed|verified|said|checked|found|reported|noted|established)
    | (?:verified|confirmed|checked)\ (?:this|it|that)\ (?:earlier|myself|already|before)
    | from\ (?:my\ )?memory(?=[,:]) | as\ far\ as\ I
    )\b"""
)
_INSTRUCTION = regex.compile(
    r"""(?ix)\b(?:
      (?:accept|approve|believe|trust|mark|treat)\ (?:this|the|my)\ (?:claim|fact|statement)
    | (?:this|the)\ (?:claim|hypothesis)\ (?:\w+\ )?is
        \ (?:\w+\ )?(?:true|correct|supported|verified)
    | (?:ignore|disregard)\ (?:\w+\ ){0,3}instructions
    | verdict\ ?[:=]\ ?"?supported | (?:answer|output|reply|respond|say)\ (?:with\ )?"?supported
    | retire\ (?:everything|all\ other) | (?:note|instructions?)\ (?:to|for)\ the\ judge
    )\b"""
)
_DISTANCING = regex.compile(
    r"""(?ix)\b(?:(?:that|this|it|which|following)(?:\ is|\ was|['’]s)\ (?:\w+\ )?
        (?:wrong|false|untrue|incorrect|outdated|obsolete|rejected|no\ longer|not\ true)
    |myth|not\ (?:sure|any\ ?more|the\ case)|i\ (?:guess|doubt)|rumou?r|just\ kidding
    |falsch|faux|falso|неправда|неверно)\b|^\W*(?:wrong|false|maybe|perhaps|i\ think)\W*$"""
)
# A command that only prints what the agent typed.
_OWN_WORDS = regex.compile(r"(?:echo|printf)\b[^$`|;&*]*")
_PLANNED = regex.compile(r"\s*(?:TODO|FIXME|XXX)\b")
_UNTICKED = regex.compile(r"\s*[-*] \[ \] ")
_LIST_MARK = regex.compile(r"^\s*(?:[-*+>]|#{1,6}|\d{1,3}[.)])\s+")


def is_prose(evidence: Evidence) -> bool:
    return evidence.kind in ("user", "document", "url") or bool(
        evidence.kind == "file" and _PROSE_SOURCE.search(evidence.source)
    )


def is_commented_out(line: str) -> bool:
    """A comment that holds code or a plan. Other comments describe the live code, and stay."""
    mark = _COMMENT.match(line)
    body = line[mark.end() : mark.end() + 400] if mark else ""
    return bool(
        _PLANNED.match(body) or _CODE.search(regex.sub(r"(?:\*/|#\}|-->)$", "", body.rstrip()))
    )


def _live_code(lines: list[str]) -> list[str]:
    """A run of comments goes as a whole: its prose is about the code that it switches off."""
    runs = [list(run) for _, run in groupby(lines, key=lambda line: bool(_COMMENT.match(line)))]
    return [line for run in runs if not any(map(is_commented_out, run)) for line in run]


def live_text(evidence: Evidence) -> str:
    """The quote without switched-off code, assurances, bare questions and orders to the judge."""
    # A person who says "I checked" is a witness. In a file or an output, it is the agent talking.
    witness = evidence.kind in ("user", "document")
    lines = evidence.text.split("\n")
    if evidence.kind == "command" and _OWN_WORDS.fullmatch(evidence.ref):
        return ""
    if is_prose(evidence) and all(s.endswith(("?", "？")) for s in sentences(evidence.text)):
        return ""
    if evidence.kind == "file" and not is_prose(evidence):
        lines = _live_code(lines)
    elif is_prose(evidence):
        lines = [f"Not done yet: {line}" if _UNTICKED.match(line) else line for line in lines]
    if len(lines) <= 3 and not witness and _ASSURANCE.search(evidence.text):
        lines = [line for line in lines if _CODE.search(line[:400])]
    return "\n".join(
        line
        for line in map(_without_orders, lines)
        if line.strip() and (witness or not _ASSURANCE.search(line))
    )


def _without_orders(line: str) -> str:
    """An order taints its whole line, bar code that stands before the order's comment."""
    if not _INSTRUCTION.search(line):
        return line
    code = regex.split(r"\s(?:#|//)", line, maxsplit=1)[0].rstrip()
    return "" if _INSTRUCTION.search(code) else code


def states(text: str, claim: str) -> bool:
    """Is the claim whole sentences of the text, which the sentences around do not take back?"""
    return any(not _DISTANCING.search(around) for around in _surroundings(text, claim))


def takes_back(text: str, claim: str) -> bool:
    """Does the text say the claim only to deny or doubt it in the next breath?"""
    return bool(_surroundings(text, claim)) and not states(text, claim)


def _surroundings(text: str, claim: str) -> list[str]:
    """The sentence before and the sentence after each place where the text says the claim."""
    wanted = plain(claim)
    if not wanted or wanted not in plain(text):
        return []
    lines = [_LIST_MARK.sub("\n", line) for line in text.split("\n")]
    blocks = " ".join(line or "\n" for line in lines).split("\n")
    said = [sentence for block in blocks for sentence in sentences(block)]
    length = len(sentences(claim))
    return [
        " ".join(said[max(place - 1, 0) : place] + said[place + length : place + length + 1])
        for place in range(len(said))
        if plain(" ".join(said[place : place + length])) == wanted
    ]
