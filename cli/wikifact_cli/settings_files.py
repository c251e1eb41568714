"""Adds entries to other programs' settings and takes them out again, keeping every other byte."""

import json
import os
import re
import shutil
import stat
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

FILE_BYTES = 64 * 1024**2
_BOM = "\ufeff"
_STRING, _COMMENT = r'"(?:[^"\\]++|\\.)*+"', r"//[^\r\n]*+|/\*.*?\*/"
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[\w.+-]+|[^\s{_BOM}]", re.DOTALL)
_COMMENTS = re.compile(rf"({_STRING})|{_COMMENT}", re.DOTALL)
_LAST_COMMAS = re.compile(rf"({_STRING})|,(?=\s*[\]}}])", re.DOTALL)
_MISSING = object()

Keys = tuple[str, ...]


class LeftAlone(Exception):
    """Why a file or an entry is not changed."""


class Entry(BaseModel):
    keys: Keys
    value: Any
    # The keys lead to a list, and the value is one of its items.
    in_list: bool = False


class Added(BaseModel):
    """What was put into one file. It holds none of the user's own settings."""

    entries: list[Entry] = []
    # The objects and lists that had to be made, outermost first.
    made: list[Keys] = []
    # Those that were there but empty, with the spacing that they had.
    were_empty: list[tuple[Keys, str]] = []
    is_new: bool = False


class SettingsFile:
    """JSON, with or without comments, or TOML. Nothing is written before `save`."""

    def __init__(self, path: Path, added: Added) -> None:
        self.path, self.added = path, added.model_copy(deep=True)
        self._as_read = _read(path)
        self._text = self._as_read or ""
        self._is_toml = path.suffix == ".toml"
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        self.added.is_new |= self._as_read is None
        self._parsed(self._text)

    def find(self, *keys: str) -> Any:
        """None if there is no such value."""
        value = _at(self._parsed(self._text), keys)
        return None if value is _MISSING else value

    def holds(self, entry: Entry) -> bool:
        held = self.find(*entry.keys)
        return (
            isinstance(held, list) and entry.value in held if entry.in_list else held == entry.value
        )

    def add(self, entry: Entry) -> None:
        if self._is_toml:
            self._add_table(entry)
        else:
            self._add_to_json(entry)
        if entry not in self.added.entries:
            self.added.entries.append(entry)

    def remove(self, entry: Entry) -> None:
        """One that the file holds, and that was added here."""
        if self._is_toml:
            self._remove_table(entry)
        else:
            around = _container(self._text, entry.keys if entry.in_list else entry.keys[:-1])
            self._text = around.without(
                around.item(entry.value) if entry.in_list else around.named(entry.keys[-1])
            )
        self.added.entries.remove(entry)

    def save(self) -> None:
        if not self.added.entries and not self._is_toml:
            self._remove_what_held_them()
        self._parsed(self._text)
        try:
            if _read(self.path) != self._as_read:
                raise LeftAlone("another program has just changed it; run this again")
            if self.added.is_new and not self._text.strip() and not self.path.is_symlink():
                self.path.unlink(missing_ok=True)
            elif self._text != self._as_read:
                _write(self.path.resolve(), self._text.encode())
        except OSError as error:
            raise LeftAlone(f"it cannot be written ({error.strerror})") from None

    def _parsed(self, text: str) -> dict[str, Any]:
        text = text.removeprefix(_BOM)
        try:
            value = tomllib.loads(text) if self._is_toml else _loads(text)
        except (ValueError, RecursionError) as error:
            raise LeftAlone(
                f"it is not valid {'TOML' if self._is_toml else 'JSON'} ({error})"
            ) from None
        if not isinstance(value, dict):
            raise LeftAlone("it is not a JSON object")
        return value

    def _add_to_json(self, entry: Entry) -> None:
        if next(_tokens(self._text), None) is None:
            self._text += self._newline * bool(self._text.strip(_BOM)) + "{}" + self._newline
            self.added.made.append(())
        holder = entry.keys if entry.in_list else entry.keys[:-1]
        for depth in range(1, len(holder) + 1):
            keys = holder[:depth]
            empty: object = [] if entry.in_list and keys == holder else {}
            if (held := _at(self._parsed(self._text), keys)) is _MISSING:
                self._append(keys[:-1], keys[-1], empty)
                self.added.made.append(keys)
            elif type(held) is not type(empty):
                raise LeftAlone(
                    f"its {'.'.join(keys)} is not {'a list' if empty == [] else 'an object'}"
                )
        self._append(holder, None if entry.in_list else entry.keys[-1], entry.value)

    def _append(self, keys: Keys, key: str | None, value: object) -> None:
        around = _container(self._text, keys)
        if not around.inside.strip() and keys not in self.added.made:
            self.added.were_empty.append((keys, around.inside))
        self._text = around.with_last(key, value, self._newline)

    def _remove_what_held_them(self) -> None:
        for keys in reversed(self.added.made):
            if not self._is_empty(keys):
                continue
            if keys:
                around = _container(self._text, keys[:-1])
                self._text = around.without(around.named(keys[-1]))
            else:
                root = _container(self._text, ())
                before, after = self._text[: root.start], self._text[root.end + 1 :]
                self._text = before.removesuffix(self._newline) + after.removeprefix(self._newline)
        for keys, spacing in self.added.were_empty:
            if self._is_empty(keys):
                emptied = _container(self._text, keys)
                self._text = self._text[: emptied.start + 1] + spacing + self._text[emptied.end :]

    def _is_empty(self, keys: Keys) -> bool:
        """A comment of the user's counts as content."""
        if self.find(*keys) not in ({}, []) or next(_tokens(self._text), None) is None:
            return False
        return not _container(self._text, keys).inside.strip()

    def _add_table(self, entry: Entry) -> None:
        table = toml_table(entry.keys, entry.value).replace("\n", self._newline)
        text = self._text + self._newline * bool(self._text) + table
        with suppress(LeftAlone):
            if _at(self._parsed(text), entry.keys) == entry.value:
                self._text = text
                return
        raise LeftAlone(f"its {entry.keys[0]} is written in a form that takes no further table")

    def _remove_table(self, entry: Entry) -> None:
        wanted = self._parsed(self._text)
        del _at(wanted, entry.keys[:-1])[entry.keys[-1]]
        table = toml_table(entry.keys, entry.value).replace("\n", self._newline)
        for written in (self._newline + table, table):
            with suppress(LeftAlone):
                text = self._text.replace(written, "", 1)
                if {entry.keys[0]: {}} | self._parsed(text) == wanted:
                    self._text = text
                    return
        raise LeftAlone(f"its table {'.'.join(entry.keys)} was edited; remove it by hand")


def toml_table(keys: Keys, table: dict[str, Any]) -> str:
    return f"[{'.'.join(keys)}]\n" + "".join(f"{k} = {_toml(v)}\n" for k, v in table.items())


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(one)}" for key, one in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        value = value.get(key, _MISSING) if isinstance(value, dict) else _MISSING
    return value


def _read(path: Path) -> str | None:
    try:
        if not path.exists():
            if path.is_symlink():
                raise LeftAlone("it is a link to nothing")
            return None
        if not path.is_file() or path.stat().st_size > FILE_BYTES:
            raise LeftAlone(f"it is not a plain file of at most {FILE_BYTES // 1024**2} MiB")
        return path.read_bytes().decode()
    except UnicodeError:
        raise LeftAlone("it is not UTF-8 text") from None
    except OSError as error:
        raise LeftAlone(f"it cannot be read ({error.strerror})") from None


def _write(path: Path, data: bytes) -> None:
    old = path.stat() if path.exists() else None
    if old and not old.st_mode & stat.S_IWUSR:
        raise LeftAlone("it is read-only")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".wikifact-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        new = draft.stat()
        if old and (old.st_nlink, old.st_uid, old.st_gid) != (1, new.st_uid, new.st_gid):
            # A new file would lose its other names, or its owner.
            with path.open("r+b") as file:
                file.write(data)
                file.truncate()
            return
        if old:
            shutil.copystat(path, draft)
            os.utime(draft)
        draft.replace(path)


def _loads(text: str) -> Any:
    """Comments keep their line breaks, so that an error names the right line."""
    text = _COMMENTS.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    text = _LAST_COMMAS.sub(lambda found: found[1] or "", text)
    return json.loads(text) if text.strip() else {}


def _tokens(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if token[0][0] != "/")


class _Member(NamedTuple):
    key: str | None
    start: int
    value_start: int
    end: int
    comma: int | None


class _Container:
    """An object or a list in valid text, by the places of its brackets and members."""

    def __init__(self, text: str, start: int) -> None:
        self._text, self.start = text, start
        self._members: list[_Member] = []
        is_object, depth = text[start] == "{", 0
        # A member's first tokens: its key, the colon, and where its value begins.
        first: list[re.Match[str]] = []
        end = start
        for token in _tokens(text, start + 1):
            if depth or token[0] not in (",", "}", "]"):
                depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
                first += [token] if len(first) < 3 else []
                end = token.end()
                continue
            if first:
                key, value = (json.loads(first[0][0]), first[2]) if is_object else (None, first[0])
                comma = token.start() if token[0] == "," else None
                self._members.append(_Member(key, first[0].start(), value.start(), end, comma))
                first = []
            if token[0] != ",":
                self.end = token.start()
                break
        self.inside = text[start + 1 : self.end]

    def named(self, key: str) -> _Member:
        """Of two with one name, the last is the one that counts."""
        return next(one for one in reversed(self._members) if one.key == key)

    def item(self, value: object) -> _Member:
        members = reversed(self._members)
        return next(one for one in members if _loads(self._text[one.start : one.end]) == value)

    def with_last(self, key: str | None, value: object, newline: str) -> str:
        text, last = self._text, self._members[-1] if self._members else None
        name = "" if key is None else f"{json.dumps(key)}: "
        place = self.start + 1 + len(self.inside.rstrip())
        if last and "\n" not in self.inside:
            member = f" {name}{json.dumps(value, ensure_ascii=False)}"
        else:
            outer = self._indent(self.start)
            step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
            indent = self._indent(last.start) if last else outer + step
            lines = f"\n{name}{json.dumps(value, indent=step, ensure_ascii=False)}"
            member = lines.replace("\n", newline + indent)
            if not self.inside.strip():
                return text[:place] + member + newline + outer + text[self.end :]
            if "\n" in text[place : self.end]:
                # Spaces at the end of the line stay on it.
                place = len(text[: text.index("\n", place)].removesuffix("\r"))
        if last and last.comma is None:
            return f"{text[: last.end]},{text[last.end : place]}{member}{text[place:]}"
        return text[:place] + member + "," * bool(last) + text[place:]

    def without(self, member: _Member) -> str:
        """Comments in and around it stay."""
        text, place = self._text, self._members.index(member)
        own = _COMMENTS.finditer(text, member.start, member.end)
        newline = "\r\n" if "\r\n" in text else "\n"
        comments = "".join(found[0] + newline for found in own if not found[1])
        before, after = text[: member.start], text[member.end :]
        if member.comma is not None:
            after = text[member.end : member.comma] + text[member.comma + 1 :]
        if not comments:
            ends_its_line = re.match(r"[ \t]*\r?\n", after)
            line_start = before.rstrip(" \t")
            if not line_start.endswith("\n"):
                before = before.removesuffix(" ")
            elif ends_its_line or not _ends_in_a_line_comment(before):
                before = line_start.removesuffix("\n").removesuffix("\r")
        if member.comma is None and place and (comma := self._members[place - 1].comma):
            before = before[:comma] + before[comma + 1 :]
        return before + comments + after

    def _indent(self, place: int) -> str:
        line = self._text[self._text.rfind("\n", 0, place) + 1 : place]
        return line[: len(line) - len(line.lstrip(" \t"))]


def _ends_in_a_line_comment(text: str) -> bool:
    end = len(text.rstrip())
    return any(one.end() >= end and one[0].startswith("//") for one in _TOKEN.finditer(text))


def _container(text: str, keys: Keys) -> _Container:
    found = _Container(text, next(_tokens(text)).start())
    for key in keys:
        found = _Container(text, found.named(key).value_start)
    return found
