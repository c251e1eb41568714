"""Reads the examples out of the manual's pages, and runs them as a reader would.

A block fenced as `sh` or `python` is run, and a `text` block right after it is what it must print.
Words after the language change that: `not-run`, and `types=y` (it runs at a terminal, where that
answers each prompt).

In the output, a line of `...` stands for any lines and `…` for any text. Scores, dates, commits and
ports of 127.0.0.1 may differ. So may an id, which later commands on the page then get in its place.
Likewise, commands get the stack's own port in place of the default one.
"""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"

_EXAMPLE = re.compile(r"(?ms)^```(sh|python)\b([^\n]*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")
_ID = r"\b[a-z]_[0-9a-z]{12}\b"
# After so many, the reader gives up with Ctrl-D.
_PROMPTS = 6
_VARYING = (
    r"\d{4}-\d\d-\d\d(?: \d\d:\d\dZ)?",
    r"\b0\.\d\d\b",
    r"\b[0-9a-f]{10,40}\b",
    r"127\.0\.0\.1:\d+",
)


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    options: dict[str, str]
    code: str
    shown: str | None


def examples(page):
    text = page.read_text()
    for found in _EXAMPLE.finditer(text):
        language, options, code, shown = found.groups()
        line = text.count("\n", 0, found.start()) + 1
        named = dict(option.partition("=")[::2] for option in options.split())
        yield Example(f"{page.relative_to(ROOT)}:{line}", language, named, code, shown)


class Reader:
    """One person's shell, which stays in the folder that the last example left it in."""

    def __init__(self, folder, env):
        self.folder, self.env, self.ids = folder, env, {}
        self._last_folder = folder / ".last-folder"

    def follow(self, page):
        self.ids = {}
        for example in examples(page):
            if "not-run" not in example.options:
                self.check(example, *self.run(example))

    def run(self, example):
        code = re.sub(_ID, lambda found: self.ids.get(found[0], found[0]), example.code)
        code = code.replace("127.0.0.1:7777", f"127.0.0.1:{self.env['WIKIFACT_PORT']}")
        script = f"trap 'pwd > {self._last_folder}' EXIT\n{code}"
        shell, python = ["bash", "-e", "-o", "pipefail", "-c", script], [sys.executable, "-c", code]
        command = shell if example.language == "sh" else python
        typed = example.options.get("types")
        ours, theirs = pty.openpty() if typed else os.pipe()
        streams = {"stdin": theirs if typed else subprocess.DEVNULL, "stdout": theirs}
        with subprocess.Popen(
            command, cwd=self.folder, env=self.env, stderr=theirs, **streams
        ) as p:
            os.close(theirs)
            printed = _converse(ours, typed)
        self.folder = Path(self._last_folder.read_text().strip())
        return p.returncode, printed

    def check(self, example, status, printed):
        told = f"{example.place}\n{example.code}ended with {status}, and printed:\n{printed}"
        assert status == 0, told
        if example.shown is not None:
            found = re.fullmatch(self._pattern(example.shown), printed)
            assert found, f"{told}\nThe page shows:\n{example.shown}"
            self.ids |= found.groupdict()

    def _pattern(self, shown):
        seen = set()

        def piece(text):
            if re.fullmatch(_ID, text):
                first = text not in seen
                seen.add(text)
                return self.ids.get(text) or (f"(?P<{text}>{_ID})" if first else f"(?P={text})")
            if text in ("...\n", "…"):
                return r"(?:.*\n)*?" if text == "...\n" else ".*"
            return next((one for one in _VARYING if re.fullmatch(one, text)), re.escape(text))

        special = "|".join((r"^\.\.\.\n", "…", _ID, *_VARYING))
        return "".join(map(piece, re.split(f"(?m)({special})", shown)))


def _converse(stream, typed):
    printed, keys = b"", iter([typed] * _PROMPTS)
    # A terminal that the other side has closed gives an error, where a pipe gives nothing.
    with os.fdopen(stream, "rb", buffering=0) as reading, suppress(OSError):
        while chunk := reading.read(65536):
            printed += chunk
            if typed and re.search(rb"(\]|quit): $", printed):
                os.write(stream, next(keys, "\x04").encode() + b"\n")
    return re.sub(r"\r|\x1b\[[0-9;]*m", "", printed.decode())
