"""What a person typed, out of Claude Code's JSONL. The format is unstable: trust no field."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wikifact.errors import InvalidInput

Entry = dict[str, Any]

# Inside a JSON string every quote is escaped, so no message can hold these as they stand here.
_TOOL_RESULT = re.compile(rb'"type"\s*:\s*"tool_result"')
_ESCAPED_LETTER = re.compile(rb"\\u00[5-7]")
_NOT_TYPED = ("isMeta", "isCompactSummary", "isSidechain", "isVisibleInTranscriptOnly")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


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
