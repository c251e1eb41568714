"""A message without what the program added to it, or the user pasted into it."""

import re

MESSAGE_CHARS = 800

_BY_THE_PROGRAM = re.compile(
    r"""<(?:local-)?command- | <bash- | <task-notification | \[Request\ interrupted
    | This\ session\ is\ being\ continued | Caveat:\ The\ messages\ below | \w+\ hook\ feedback:""",
    re.VERBOSE,
)
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,60})(?:\s[^<>]{0,500})?>")
# Their content is never the user's, even if the closing tag is missing.
_WRAPPER = re.compile(r"pasted|system[-_]|ide[-_]|task-|teammate-|tool[-_]|user-prompt-")
_PLACEHOLDER = re.compile(r"\[(?:Pasted text|Image|Request interrupted)[^\[\]\n]{0,60}\]")
_FENCE = re.compile(r"(```|~~~).*?(?:\1[`~]*|\Z)", re.DOTALL)
_PASTED_LINE = re.compile(
    r"""\s{0,8}(?:
        > | \$\ | @@ | \+\+\+ | ---\  | diff\ --git | // | /\* | [⎿●⏺│✕✗✓] | [{}]
      | \[?\d{4}[-/]\d\d[-/]\d\d[T\ ]\d | \[?\d\d:\d\d:\d\d
      | \[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|TRACE|FAIL(?:ED)?|PASS(?:ED)?)\b
      | \[(?:error|warn|info|debug)\] | (?:npm|pnpm|yarn)\ (?:ERR|WARN|error|warn)
      | (?:error|warning|fatal|panic|hint|remote)(?:\[\w+\]|\ TS\d+)?: | E\ {3}
      | [\w.]{0,80}(?:Error|Exception|Warning): | Traceback\ \( | File\ " | Caused\ by:
      | at\ \S{1,200}\ ?\(\S{1,200}:\d | [\w./-]{1,200}:\d+:(?:\d+:)?\ (?:error|warning|[A-Z]\d)
      | \S{1,200}\(\d+,\d+\):\ | [a-z]+(?:[A-Z_][a-z]+)+:\ \S+$ | \w+\ {2,}\S+\ {2,}\S
    )""",
    re.VERBOSE,
)
_INDENTED = re.compile(r"(?: {4}|\t)(?!\s*[-*] )")


def own_words(message: str) -> str:
    """Empty if there are none, or if the message is too long to be a correction."""
    text = message.replace("\r\n", "\n").replace("\ufeff", "").strip()
    if _BY_THE_PROGRAM.match(text):
        return ""
    text = _without_tagged(text).strip()
    if len(text) > MESSAGE_CHARS or _BY_THE_PROGRAM.match(text):
        return ""
    lines = _PLACEHOLDER.sub("", _FENCE.sub("", text)).split("\n")
    kept = [line for line in lines if not (_PASTED_LINE.match(line) or _INDENTED.match(line))]
    return "\n".join(kept).strip()


def _without_tagged(text: str) -> str:
    """Drops each element that starts a line. One inside a sentence is what the user talks of."""
    tags = list(_TAG.finditer(text))
    last_closed = {tag[2]: tag.start() for tag in tags if tag[1]}
    kept: list[str] = []
    done, inside = 0, None
    for tag in tags:
        closing, name = tag.groups()
        if inside:
            if closing and name == inside:
                done, inside = tag.end(), None
        elif not closing:
            starts_line = tag.start() == done or text[tag.start() - 1] == "\n"
            if _WRAPPER.match(name) or (starts_line and last_closed.get(name, 0) > tag.start()):
                kept.append(text[done : tag.start()])
                inside = name
    return "".join(kept) + ("" if inside else text[done:])
