"""What a block of code states: its commands, each with the comments and folder that it needs."""

import re
from itertools import groupby
from textwrap import dedent

from wikifact.documents.markup import Block, code, prose
from wikifact.documents.sentences import Sentence

WHOLE_CHARS = 400
LONGEST_CHARS = 1200

_SHELL = re.compile(
    r"(?:ba|z|fi|pw)?sh(?:-?session)?|(?:power)?shell\S*|console|terminal|cmd|bat|ps1"
)
_UNNAMED = ("", "text", "txt", "none", "plain", "plaintext", "doscon")
_PROMPT = re.compile(r"(?:\([\w.-]+\) )?(?:\w+@[\w.-]+:\S*?|PS ?\S*?|[A-Z]:\\\S*?)?[$%>❯] +")
_COMMAND = re.compile(r"(?:[A-Z_]+=\S*|[a-z.~/$][\w./~\\+-]*|[A-Z][a-z]+-[A-Z]\w+)(?: (?![=:])|$)")
_PROGRAM = re.compile(
    r"^(?:import|from|def|class|with|for|const|let|var|function|fn|func|package) |^[\w.]+\("
    r"|[{;:]$|\.\.\.$"
)
# Lines that cannot be joined by semicolons.
_SCRIPT = re.compile(r"<<-?\s*['\"]?\w+|(?:\b(?:do|then|else)|\{)$|^#!", re.MULTILINE)
# What these do lasts for the commands after them.
_LASTING = re.compile(
    r"(?:^|&& |; )(?:cd|pushd|export|source|\.|set|ssh|su|unset) |^\w+=\S*$|activate"
)
_OFFERED = re.compile(
    r"(?i)\b(?:can|could|might|may|if you|want|like (?:this|so)|such as|sample|example|e\.g"
    r"|override|customi[sz]e|change)\b"
)
_OUTPUT = re.compile(r"\b(?:outputs?|prints?|you(?: will| should|['’]ll) (?:see|get)|prompted)\b")


def stated(block: Block, lead: str) -> list[Sentence]:
    """One statement, or one for each command that stands alone. None for a program or example."""
    lines = _lines(block)
    commands = [command for command, _ in lines if command]
    if not commands or re.search("[│├└]", "".join(commands)):
        return []
    offered = _OFFERED.search(prose(lead))
    prompted = any(map(_PROMPT.match, map(str.strip, block.text.split("\n"))))
    shell = _SHELL.fullmatch(block.language) or (block.language in _UNNAMED and prompted)
    if not shell and block.language in _UNNAMED and not _OUTPUT.search(lead):
        shell = all(_COMMAND.match(line) and not _PROGRAM.search(line) for line in commands)
        shell = shell and not re.search(r"[^\\|&\s] *\n[ \t]+[^\s#]", dedent(block.text))
    if offered and (not shell or all(re.fullmatch(r"\w+=\S*", line) for line in commands)):
        return []
    if not shell:
        # Indentation would be lost on one line.
        text = "; ".join(filter(None, block.text.strip().split("\n")))
        count = sum(map(any, lines))
        flat = count <= 3 and len(text) <= 200 and not re.search(r"\n[ \t]|>>>", block.text)
        flat = flat and (count == 1 or not any(map(_PROGRAM.search, commands)))
        wanted = flat and lead.endswith(":") and not _OUTPUT.search(lead)
        return [Sentence(code(text), block.start, block.end)] if wanted else []
    if _SCRIPT.search("\n".join(commands)) or (prompted and _OUTPUT.search(lead[-40:])):
        return []
    lines = _with_trailing_comments(lines)
    found = _apart(lines) or [_joined(lines)]
    fits = all(len(text) <= LONGEST_CHARS for text in found)
    return [Sentence(text, block.start, block.end) for text in found if fits]


def _lines(block: Block) -> list[tuple[str, str]]:
    """Each line's command and comment. Where there are prompts, the other lines are output."""
    text = re.sub(r"(?:[ \t]*(?:\\|(?<= )[`^])|(?<=&&)|(?<=\|)) *\n[ \t]*(?:> )?", " ", block.text)
    lines: list[str] = []
    for line in map(str.strip, text.split("\n")):
        opened = bool(lines) and " #" not in f" {lines[-1]}" and len(lines[-1]) < LONGEST_CHARS
        if opened and re.search("[\"']", re.sub(r"\"[^\"]*\"|'[^']*'|\w'\w", "", lines[-1])):
            lines[-1] += f" {line}".rstrip()
        else:
            lines.append(line)
    # Where lines have $, one with > is a tool's output.
    dollar = any(line[:2] == "$ " for line in lines)
    prompt = re.compile(r"(?:\(\S+\) )?\$ +") if dollar else _PROMPT
    if any(map(prompt.match, lines)):
        lines = [prompt.sub("", x, count=1) for x in lines if prompt.match(x) or x[:1] in "#"]
    return [_commented(line) for line in lines]


def _with_trailing_comments(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A comment that ends a run of lines stays behind its command, and so do all that alternate."""
    found: list[tuple[str, str]] = []
    left = sum(bool(command) for command, _ in lines)
    for run in (list(run) for filled, run in groupby(lines, any) if filled):
        places = [at for at, (command, _) in enumerate(run) if command]
        alternate = places == list(range(0, len(run), 2)) and not run[-1][0]
        for at, (command, comment) in enumerate(run):
            left -= bool(command)
            if left and not command and places and (alternate or at > places[-1]):
                found[-1] = (f"{found[-1][0]}; # {comment}", found[-1][1])
            else:
                found.append((command, comment))
    return found


def _commented(line: str) -> tuple[str, str]:
    masked = re.sub(r"\"[^\"]*\"|'[^']*'", lambda quoted: "x" * len(quoted[0]), line)
    found = re.search(r"(?<!\S)#", masked)
    at = found.start() if found else len(line)
    return line[:at].strip(), line[at:].strip(" .:-=#")


def _joined(lines: list[tuple[str, str]]) -> str:
    text = ""
    last = max(at for at, (command, _) in enumerate(lines) if command)
    for at, (command, comment) in enumerate(lines):
        if command:
            text += code(command) + (f" ({comment}); " if comment else "; ")
        elif comment:
            wrapped = re.search(r"[^:;]{50}: $", text[-52:]) and comment[0].islower()
            # With no command left to explain, only its mark says that it is not run.
            text = (text[:-2] + " " if wrapped else text) + "# " * (at > last) + f"{comment}: "
    return text[:-2]


def _apart(lines: list[tuple[str, str]]) -> list[str]:
    """Commands that comments explain, unless an earlier one sets the scene for those after it."""
    if any(_LASTING.search(command) for command, _ in lines[:-1]) or not lines[-1][0]:
        return []
    groups: list[list[tuple[str, str]]] = [[]]
    for command, comment in lines:
        if not command and groups[-1] and groups[-1][-1][0]:
            groups.append([])
        groups[-1].append((command, comment))
    # The first comment may be a warning for them all, so only a long block is cut at comments.
    if len(groups) > 1 and len(_joined(lines)) <= WHOLE_CHARS:
        return []
    opening = [line for line in groups[0] if not line[0]][:-1]
    found = []
    for group in groups:
        above = [line for line in group if not line[0]]
        above = above if group is groups[0] else opening + above
        commands = [line for line in group if line[0]]
        if all(comment for _, comment in commands):
            found += [_joined([*above, ("", why), (command, "")]) for command, why in commands]
        else:
            found.append(_joined(above + commands))
    return found
