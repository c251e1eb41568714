"""The little of a code block that is a fact: a short command, and what it is for."""

import re
from collections.abc import Iterator

from wikifact.documents.blocks import Block
from wikifact.documents.inline import code, prose
from wikifact.documents.noise import is_example
from wikifact.documents.sentences import Sentence

MAX_LINES = 3
MAX_CHARS = 200
_SHELL = re.compile(r"|(?:ba|z|fi|pw)?sh|(?:power)?shell\S*|console|terminal|cmd|bat|te?xt|none")
_PROMPT = re.compile(r"(?:\(\w+\) )?[$%>] +")
_PLACEHOLDER = re.compile(
    r"example\.(?:com|org|net)|path/to|\b(?:your|my)[_ -]?\w|\b(?:foo|bar|baz|xxx+)\b|\.\.\.|>>>"
    r"|\bsome[_-]?(?:package|project|name|file|thing)|\b(?:sample|example)\.(?!env)\w",
    re.IGNORECASE,
)
_PROGRAM = re.compile(
    r"^(?:import|from|def|class|with|for|const|let|var|function) |\w\(|[{;]$|[│├└]"
)
_OFFERED = re.compile(
    r"\b(?:can|could|might|may|if you|want|like (?:this|so)|such as|sample|example|e\.g|override"
    r"|customi[sz]e|change)\b",
    re.IGNORECASE,
)
_SETS_VALUE = re.compile(r"=|: |[\"']|\s\d+\b")
_OUTPUT = re.compile(r"\b(?:outputs?|prints?|you(?: will| should|['’]ll) (?:see|get)|prompted)\b")


def _is_shell(block: Block) -> bool:
    return bool(_SHELL.fullmatch(block.language))


def short(block: Block, lead: str) -> Sentence | None:
    """The block on one line, unless it is long, a program, or shows example values."""
    if len(block.text) > 2 * MAX_CHARS or is_example(lead) or _OUTPUT.search(lead):
        return None
    if lead.endswith(" like"):
        return None
    lines = [line.strip() for line in re.sub(r"\\ *\n", "", block.text).split("\n")]
    if any(map(_PROMPT.match, lines)):
        lines = [line[prompt.end() :] for line in lines if (prompt := _PROMPT.match(line))]
    lines = [line.partition(" # ")[0].strip() for line in lines if line and line[0] != "#"]
    text = "; ".join(lines)
    if not lead and not re.match(r"[a-z./$A-Z_]+[ =]|[a-z./]", text):
        return None
    if not 0 < len(lines) <= MAX_LINES or len(text) > MAX_CHARS or _PLACEHOLDER.search(text):
        return None
    if any(map(_PROGRAM.search, lines)) and (len(lines) > 1 or not lead or not _is_shell(block)):
        return None
    if (_OFFERED.search(prose(lead)) or not (lead or _is_shell(block))) and (
        _SETS_VALUE.search(text) or not _is_shell(block)
    ):
        return None
    return Sentence(code(text), block.start, block.end)


def is_annotated(block: Block) -> bool:
    return "\n" in block.text and "# " in block.text


def commented(block: Block, lead: str) -> Iterator[Sentence]:
    """Each command that a comment beside it or just above it explains."""
    if not _is_shell(block) or any(
        _PROGRAM.search(line.strip()) for line in block.text.split("\n")
    ):
        return
    for found in re.finditer(
        r"^ *+(?:(?P<above># +\S.*)\n *+(?P<command>[^\s#].*(?:\n *+[^\s#].*){0,2})"
        r"|(?P<line>[^\s#].*))",
        block.text,
        re.MULTILINE,
    ):
        source = found.group().strip()
        lines = [line.strip() for line in (found["command"] or found["line"]).split("\n")]
        start = block.start + found.start("above" if found["above"] else "line")
        if found["above"] and not any(" # " in line for line in lines):
            pairs = [(found["above"][1:], "; ".join(lines), start, start + len(source))]
        else:
            pairs = []
            for line in lines:
                command, _, comment = line.partition(" # ")
                at = start + source.index(line)
                pairs.append((comment, command, at, at + len(line)))
        for comment, command, at, end in pairs:
            comment, command = (
                comment.strip(" .:").removeprefix("or "),
                _PROMPT.sub("", command.strip(), count=1),
            )
            plain = len(command) <= MAX_CHARS and not command.endswith("\\")
            offered = _OFFERED.search(f"{lead} {comment}") and _SETS_VALUE.search(command)
            if (
                comment not in ("", "or")
                and plain
                and not (offered or _PLACEHOLDER.search(command))
            ):
                yield Sentence(f"{comment}: {code(command)}", at, end)
