"""Appends a rule to the file of instructions that a project's agents read."""

import re
from pathlib import Path

from wikifact.domain.fields import one_line
from wikifact.errors import InvalidInput
from wikifact_cli.checkout.git import Checkout

HEADING = "## Learned from corrections"


def project_root() -> Path:
    checkout = Checkout.around(Path.cwd())
    return checkout.root if checkout else Path.cwd()


def notes_file(root: Path) -> Path:
    """AGENTS.md, unless Claude Code would not see it there."""
    agents, claude = root / "AGENTS.md", root / "CLAUDE.md"
    shared = agents.exists() and (not claude.exists() or "AGENTS.md" in _read(claude))
    return agents if shared else claude


def append(path: Path, rule: str, learned_from: str) -> bool:
    """Whether it was written: a rule that the file already holds is not."""
    old = _read(path)
    lines = old.splitlines()
    item = "- " + one_line(rule).replace("<!--", r"\<!--")
    if any(line.partition(" <!-- learned_from:")[0].rstrip() == item for line in lines):
        return False
    origin = one_line(learned_from).replace(">", "%3E")
    new = [f"{item} <!-- learned_from: {origin} -->", ""]
    # Under another heading, the rule would seem to hold for that section only.
    if [line for line in lines if line.startswith("#")][-1:] != [HEADING]:
        new = [*([""] if lines and lines[-1].strip() else []), HEADING, "", *new]
    if old and not old.endswith(("\n", "\r")):
        new.insert(0, "")
    line_end = found[0] if (found := re.search(r"\r\n?|\n", old)) else "\n"
    try:
        with path.open("ab") as file:
            file.write(line_end.join(new).encode())
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}; try --file") from error
    return True


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}; try --file") from error
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text; convert it, or give --file") from None
