"""What a person typed, out of Claude Code's JSONL. The format is unstable: trust no field."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wikifact.errors import InvalidInput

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

Entry = dict[str, Any]

# Inside a JSON string every quote is escaped, so no message can hold these as they stand here.
_TOOL_RESULT = re.compile(rb'"type"\s*:\s*"tool_result"')
_ESCAPED_LETTER = re.compile(rb"\\u00[5-7]")
_NOT_TYPED = ("isMeta", "isCompactSummary", "isSidechain", "isVisibleInTranscriptOnly")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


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


@dataclass(frozen=True)
class Message:
    text: str
    session_id: str
    uuid: str | None
    line: int
    timestamp: str | None


def human_messages(path: Path) -> Iterator[Message]:
    seen: set[str | None] = set()
    # A prompt typed mid-turn is an attachment, and may come again as an ordinary message.
    queued: Counter[str] = Counter()
    for line, entry in _entries(path):
        text, uuid = _typed(entry), _string(entry.get("uuid"))
        if not text or (uuid and uuid in seen):
            continue
        seen.add(uuid)
        if entry["type"] == "attachment":
            queued[text] += 1
        elif queued[text]:
            queued[text] -= 1
            continue
        session = _string(entry.get("sessionId")) or _storable(path.stem)
        yield Message(text, session, uuid, line, _string(entry.get("timestamp")))


def _entries(path: Path) -> Iterator[tuple[int, Entry]]:
    try:
        with path.open("rb", buffering=1 << 20) as lines:
            yield from _likely_entries(lines, path)
    except OSError as error:
        raise InvalidInput(
            f"cannot read {path}: {error.strerror}; name a transcript, a .jsonl file"
            " under ~/.claude/projects"
        ) from error


def _likely_entries(lines: Iterable[bytes], path: Path) -> Iterator[tuple[int, Entry]]:
    recognised = foreign = False
    for number, line in enumerate(lines, 1):
        if recognised and not _may_be_typed(line):
            continue
        if entry := _parse(line):
            recognised = True
            yield number, entry
        elif not recognised and not _unfinished(line):
            foreign = True
    if foreign and not recognised:
        raise InvalidInput(
            f"{path} is not a Claude Code transcript: no line is a JSON object with a type."
            " Transcripts are the .jsonl files under ~/.claude/projects"
        )


def _may_be_typed(line: bytes) -> bool:
    if b'"user"' in line or b'"queued_command"' in line:
        return not _TOOL_RESULT.search(line)
    return bool(_ESCAPED_LETTER.search(line))


def _unfinished(line: bytes) -> bool:
    """Blank, or a first entry that is still being written."""
    text = line.decode("utf-8-sig", "replace")
    return not text.strip() or (text.startswith("{") and not text.endswith(("\n", "}")))


def _parse(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line.decode("utf-8", "replace").lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) and isinstance(entry.get("type"), str) else None


def _typed(entry: Entry) -> str:
    if not _by_a_person(entry):
        return ""
    match entry:
        case {"type": "user", "message": {"content": content}}:
            return _text(content)
        case {"type": "attachment", "attachment": {"type": "queued_command"} as queued}:
            is_prompt = queued.get("commandMode", "prompt") == "prompt"
            return _text(queued.get("prompt")) if is_prompt and _by_a_person(queued) else ""
    return ""


def _by_a_person(entry: Entry) -> bool:
    origin = entry.get("origin")
    kind = origin.get("kind") if isinstance(origin, dict) else origin
    return kind in (None, "human") and not any(map(entry.get, _NOT_TYPED))


def _text(content: object) -> str:
    if not isinstance(content, list):
        return _string(content) or ""
    texts = []
    for block in content:
        match block:
            case {"type": "tool_result"}:
                return ""
            case {"type": "text", "text": str(text)}:
                texts.append(_storable(text))
    return "\n".join(texts)


def _string(value: object) -> str | None:
    return _storable(value) if isinstance(value, str) else None


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)
