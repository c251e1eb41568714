"""Reads what other memory tools have stored, as facts that stand alone and name their origin."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import IO, Any, NamedTuple

from wikifact.domain import limits
from wikifact.domain.fields import now, one_line
from wikifact.domain.inputs import ImportedFact
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.text.decoding import decode

FILE_BYTES = 64 * 1024**2
_HEAD_BYTES = 64 * 1024
_OUR_KEYS = {"text", "format", "table"}
_MEM0_LISTS = ("results", "memories", "data")
_INDEX = "MEMORY.md"
_CLAUDE_TYPES = ("user", "feedback", "project", "reference")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
# Claude Code writes descriptions with bare colons, which YAML refuses.
_FIELD = re.compile(r"^[ \t]*(\w+):[ \t]*([^\s>|].*)$", re.MULTILINE)
_TASK = re.compile(r"\[[ xX-]\](?:\s|$)")
_OBSERVATION = re.compile(r"\[([^\[\]()]*)\]\s+(.+)", re.DOTALL)
_RELATION = re.compile(r'(\w+|"[^"]+")?\s*\[\[([^\[\]]+)\]\]\s*(\(.*\))?')
_WIKI_LINK = re.compile(r"(`[^`]*`)|\[\[(?!\s)(?:[^\[\]|]+\|)?([^\[\]]+)\]\]")
_NOTE_LINK = re.compile(r"\[[^\[\]]*\]\(([^()]+\.md)\)")

Record = dict[str, Any]


class Tool(StrEnum):
    MCP = "mcp-memory"
    MEM0 = "mem0"
    BASIC = "basic-memory"
    CLAUDE = "claude-memory"


@dataclass
class Memories:
    tool: Tool
    # By their wording.
    facts: dict[str, ImportedFact] = field(default_factory=dict)
    # The places of the entries that were left out, by reason.
    skipped: dict[str, list[str]] = field(default_factory=dict)

    def add(self, place: str, subject: str, said: object, quote: str = "", at: Any = None) -> None:
        if not isinstance(said, str) or not any(map(str.isalnum, said)):
            return self.skip(place, "no text")
        text = one_line(f"{subject}: {said}" if subject.strip() else said)
        if len(text) > limits.CLAIM_CHARS:
            return self.skip(place, f"over {limits.CLAIM_CHARS:,} characters")
        if text in self.facts:
            return self.skip(place, "repeats an earlier entry")
        # Were it a file or a document, verify would vouch for a memory that is committed.
        origin = {"kind": "url", "ref": f"{self.tool}:{place}", "text": quote or said}
        if (moment := _moment(at)) and moment <= now():
            origin["observed_at"] = moment.isoformat()
        try:
            fact = build(ImportedFact, {"text": text, "evidence": [origin], "unverified": True})
        except InvalidInput:
            return self.skip(place, "not plain text")
        self.facts[text] = fact
        return None

    def skip(self, place: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(place.encode(errors="replace").decode())


def _moment(given: Any) -> datetime | None:
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(given)
        if moment.year > 1970:
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def from_export(file: IO[bytes], name: str, tool: Tool | None) -> Memories | None:
    """None if no tool is named and the file is not plainly one's."""
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    first = _parsed(decode(head, "replace").lstrip().partition("\n")[0])
    if tool is None and isinstance(first, dict) and first.keys() & _OUR_KEYS:
        return None
    try:
        text = _text(_unzipped(file) if head.startswith(b"PK\3\4") else file.read(FILE_BYTES + 1))
    except InvalidInput as error:
        if tool is None and not head.startswith(b"PK\3\4") and not _tool_of(first):
            return None
        raise InvalidInput(f"{name} {error}") from None
    if (whole := _parsed(text)) is not None and "\n" in text.strip():
        records = [(name, whole)]
    else:
        lines = enumerate(text.split("\n"), 1)
        records = [(f"{name}:{number}", _parsed(line)) for number, line in lines if line.strip()]
    if tool is None:
        if len(tools := {_tool_of(record) for _, record in records} - {None}) > 1:
            raise InvalidInput(f"{name} mixes formats; choose one with --from")
        if (tool := next(iter(tools), None)) is None:
            return None
    if records and all(record is None for _, record in records):
        raise InvalidInput(f"{name} is neither JSON nor JSON Lines; it may be cut off")
    found = Memories(tool)
    for place, record in records:
        if record is None:
            found.skip(place, "not JSON")
        elif tool is Tool.MCP:
            _read_graph(found, place, record)
        else:
            _read_mem0(found, name, place, record)
    return found


def _text(data: bytes) -> str:
    if len(data) > FILE_BYTES:
        raise InvalidInput(f"is over the limit of {FILE_BYTES // 1024**2} MiB; split it")
    return decode(data).replace("\r\n", "\n")


def _unzipped(file: IO[bytes]) -> bytes:
    try:
        with zipfile.ZipFile(file) as archive, archive.open("memories.json") as member:
            return member.read(FILE_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError):
        raise InvalidInput("is a zip file with no readable memories.json") from None


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _tool_of(record: Any) -> Tool | None:
    if isinstance(record, dict) and (
        record.get("type") in ("entity", "relation") or "entities" in record
    ):
        return Tool.MCP
    rows = (row for row in _mem0_rows(record) if isinstance(row, dict))
    is_mem0 = any("memory" in row or {"content", "state"} <= row.keys() for row in rows)
    return Tool.MEM0 if is_mem0 else None


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _word(record: Record, *keys: str) -> str:
    return next((word for key in keys if isinstance(word := record.get(key), str) and word), "")


def _read_graph(found: Memories, place: str, record: Any) -> None:
    """A line of the server's file, or the whole answer of its `read_graph` tool."""
    if not isinstance(record, dict):
        found.skip(place, "neither an entity nor a relation")
    elif "entities" in record:
        for part in _listed(record["entities"]) + _listed(record.get("relations")):
            _read_graph(found, place, part)
    elif "relationType" in record:
        _read_relation(found, place, record, ("from",), ("relationType",), ("to",))
    elif not (name := _word(record, "name").strip()):
        found.skip(place, "neither an entity nor a relation")
    elif observations := _listed(record.get("observations")):
        kind = _word(record, "entityType")
        for observation in observations:
            found.add(place, f"{name} ({kind})" if kind else name, observation)
    else:
        found.skip(place, "an entity with no observations")


def _read_relation(found: Memories, place: str, record: Any, *keys: tuple[str, ...]) -> None:
    one, how, other = (_word(record, *names) if isinstance(record, dict) else "" for names in keys)
    if one and how and other:
        said = f"{one} {how.replace('_', ' ')} {other}"
        found.add(place, "", said, f"{one} {how} {other}")
    else:
        found.skip(place, "a relation that lacks a part")


def _mem0_rows(record: Any) -> list[Any]:
    if not isinstance(record, dict):
        return _listed(record)
    lists = (record[key] for key in _MEM0_LISTS if isinstance(record.get(key), list))
    return next(lists, [record])


def _read_mem0(found: Memories, name: str, place: str, record: Any) -> None:
    """What `get_all` returns, or OpenMemory's export, whose rows name their user by a UUID."""
    around = record if isinstance(record, dict) else {}
    owner = _word(user, "name", "user_id") if isinstance(user := around.get("user"), dict) else ""
    for row in _mem0_rows(record) if isinstance(record, dict | list) else [record]:
        if not isinstance(row, dict):
            found.skip(place, "no text")
            continue
        at = f"{name}#{row['id']}" if row.get("id") else place
        if row.get("state") not in (None, "active") or row.get("event") == "DELETE":
            found.skip(at, "deleted, archived or paused there")
        elif (end := _moment(row.get("expiration_date"))) and end.date() < now().date():
            found.skip(at, "expired")
        else:
            subject = owner or _word(row, "user_id", "agent_id", "app_id")
            when = _word(row, "updated_at", "created_at")
            found.add(at, subject, _word(row, "memory", "content"), at=when)
    for link in _listed(around.get("relations")):
        _read_relation(found, name, link, ("source",), ("relationship",), ("target", "destination"))
    if around.get("next"):
        found.skip(place, "a link to a further page, which is not fetched")


class _Note(NamedTuple):
    path: Path
    name: str
    fields: dict[str, str]
    # Blank lines stand for the front matter, so that lines keep their numbers.
    body: str


@dataclass
class _Passage:
    line: int
    text: str
    headings: list[str]
    # The items and the opening words that it stands under.
    lead_ins: list[str]


def from_notes(path: Path, tool: Tool | None) -> Memories:
    """A folder of Markdown notes, or one of them."""
    if tool in (Tool.MCP, Tool.MEM0):
        raise InvalidInput(f"--from {tool} reads a JSON file, and {path} is not one")
    if not path.exists():
        raise InvalidInput(f"cannot read {path}: there is no such file or folder")
    folder = path if path.is_dir() else path.parent
    notes, unread = [], []
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        name = file.relative_to(folder).as_posix()
        if file.is_dir() or "/." in f"/{name}":
            continue
        if file != path and file.is_symlink():
            unread.append((name, "a symbolic link"))
        elif file.suffix.lower() != ".md" or not file.is_file():
            unread.append((name, "not a Markdown file"))
        else:
            try:
                notes.append(_note(file, name))
            except OSError as error:
                unread.append((name, f"cannot be read ({error.strerror})"))
            except InvalidInput:
                unread.append((name, f"not UTF-8 text, or over {FILE_BYTES // 1024**2} MiB"))
    if not notes:
        raise InvalidInput(f"{path} holds no Markdown note that can be read")
    found = Memories(tool or _tool_of_notes(path, notes))
    for name, reason in unread:
        found.skip(name, reason)
    for note in notes:
        (_read_claude if found.tool is Tool.CLAUDE else _read_basic)(found, note)
    return found


def _note(file: Path, name: str) -> _Note:
    with file.open("rb") as opened:
        text = _text(opened.read(FILE_BYTES + 1))
    if not (matter := _FRONT_MATTER.match(text)):
        return _Note(file, name, {}, text)
    pairs = reversed(_FIELD.findall(matter[1]))
    fields = {key: re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip()) for key, value in pairs}
    return _Note(file, name, fields, "\n" * matter[0].count("\n") + text[matter.end() :])


def _tool_of_notes(path: Path, notes: list[_Note]) -> Tool:
    basic = any("permalink" in note.fields and "title" in note.fields for note in notes)
    claude = any(
        note.name == _INDEX or ("name" in note.fields and note.fields.get("type") in _CLAUDE_TYPES)
        for note in notes
    )
    if basic == claude:
        raise InvalidInput(
            f"cannot tell whose notes {path} holds; pass --from {Tool.BASIC} or --from"
            f" {Tool.CLAUDE}, or send ordinary documents with `wikifact ingest`"
        )
    return Tool.BASIC if basic else Tool.CLAUDE


def _read_claude(found: Memories, note: _Note) -> None:
    """A file with front matter is one memory, reasons and all. Older files are lists of them."""
    if note.fields.get("type") == "user":
        return found.skip(note.name, "about the user, not the project")
    summary, body = note.fields.get("description") or note.fields.get("name", ""), note.body.strip()
    if summary and len(one_line(f"{summary}: {body}")) <= limits.CLAIM_CHARS:
        repeated = not body or summary.rstrip(".").casefold() in body.casefold()
        subject, said = "" if repeated else summary.rstrip("."), _plain(body) or summary
        return found.add(note.name, subject, said, body, note.fields.get("modified"))
    title = summary or ("" if note.path.name == _INDEX else note.path.stem)
    for passage in _passages(found, note):
        if note.path.name == _INDEX and _NOTE_LINK.search(passage.text):
            found.skip(f"{note.name}:{passage.line}", "a line of the index")
        else:
            _add_passage(found, note, title, passage)
    return None


def _read_basic(found: Memories, note: _Note) -> None:
    title = note.fields.get("title") or note.path.stem
    for passage in _passages(found, note):
        place, text = f"{note.name}:{passage.line}", passage.text
        # The format's own two headings say nothing about the subject.
        passage.headings = [h for h in passage.headings if h not in ("Observations", "Relations")]
        if link := _RELATION.fullmatch(text):
            if how := (link[1] or "").strip('"').replace("_", " "):
                found.add(place, "", f"{title} {how} {link[2]} {link[3] or ''}", text)
            else:
                found.skip(place, "only a link")
        elif observed := _OBSERVATION.fullmatch(text):
            # An idea or a question must not read as a decision.
            subject = _subject(title, passage) + (f" ({observed[1]})" if observed[1] else "")
            found.add(place, subject, _plain(observed[2]), text, note.fields.get("modified"))
        else:
            _add_passage(found, note, title, passage)


def _add_passage(found: Memories, note: _Note, title: str, passage: _Passage) -> None:
    place, subject = f"{note.name}:{passage.line}", _subject(title, passage)
    found.add(place, subject, _plain(passage.text), passage.text, note.fields.get("modified"))


def _subject(title: str, passage: _Passage) -> str:
    parts: dict[str, str] = {}
    for part in filter(None, (title, *passage.headings, *passage.lead_ins)):
        parts.setdefault(re.sub(r"[\W_]+", " ", part).casefold(), _plain(part).rstrip(":."))
    return ": ".join(parts.values())


def _plain(text: str) -> str:
    text = _WIKI_LINK.sub(lambda link: link[1] or link[2], text)
    return re.sub(r"(?<![\w*`/])\*\*(\w[^*\n]*)\*\*(?![\w*`/])", r"\1", text)


def _passages(found: Memories, note: _Note) -> Iterator[_Passage]:
    """Each paragraph, list item and table row. Code goes with the words that lead to it."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(note.body)
    passages: list[_Passage] = []
    headings: dict[str, str] = {}
    lead_ins: list[str] = []
    columns: list[str] = []
    cells: list[str] = []
    # The passage just before, if nothing has ended its line of thought.
    last: _Passage | None = None
    line = 1
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else line
        text, opened = token.content.strip(), before.type if before else ""
        if token.type.endswith("_list_open"):
            leads = last is not None and (bool(lead_ins) or last.text.rstrip("*").endswith(":"))
            lead_ins.append(last.text if last and leads else "")
            if last and last.text.rstrip("*").endswith(":"):
                passages.pop()
            last = None
        elif token.type.endswith("_list_close"):
            lead_ins.pop()
            last = None
        elif before and opened == "heading_open":
            headings = {tag: held for tag, held in headings.items() if tag < before.tag}
            headings[before.tag], last = text, None
        elif opened in ("th_open", "td_open"):
            cells.append(text)
        elif token.type == "tr_close":
            if before and before.type == "th_close":
                columns = cells
            else:
                row = "; ".join(f"{a}: {b}" for a, b in zip(columns, cells, strict=False) if b)
                passages.append(_Passage(line, row, [*headings.values()], [*lead_ins]))
            cells, last = [], None
        elif token.type in ("fence", "code_block") and last:
            last.text += f"\n{text}"
        elif token.type in ("inline", "fence", "code_block"):
            last = _Passage(line, text, [*headings.values()], [*lead_ins])
            passages.append(last)
        elif token.type == "html_block":
            found.skip(f"{note.name}:{line}", "HTML or a comment")
    if not passages:
        found.skip(note.name, "no text")
    for passage in passages:
        if _TASK.match(passage.text):
            found.skip(f"{note.name}:{passage.line}", "a task")
        else:
            yield passage
