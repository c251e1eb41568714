"""Writes the reference pages from the code: `python -m wikifact_cli.reference docs`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic.fields import FieldInfo

from wikifact.github.api import GitHubSettings
from wikifact.settings import Settings
from wikifact_cli.commands import build_app
from wikifact_cli.demo.first_start import DemoSettings
from wikifact_worker.judges.settings import JudgeSettings

_GENERATED = "<!-- Made by `python -m wikifact_cli.reference docs`. Edit the code, not this. -->"
_COMMANDS = """# Commands

Commands on a wiki take `--wiki` or `-w` (default: [the repository's](../repositories.md)),
and those that print data take `--json`. The tables leave these two out."""
_SETTINGS = """# Settings

Settings are environment variables. Services read them when the stack starts, so run `wikifact down`
and `wikifact up` after a change. The folders shown are Linux's. The [hooks](../agents.md) and
[Compose](../compose.md) have further ones, and [GitHub](../github.md) a token."""
_SECTIONS = {
    "The stack and its clients": (Settings, DemoSettings),
    "The judge": (JudgeSettings,),
    "GitHub": (GitHubSettings,),
}
_FOLDERS = {"home": "~/.local/share/wikifact", "cache": "~/.cache/wikifact"}


def pages() -> dict[str, str]:
    commands = _commands("wikifact", typer.main.get_command(build_app()))
    return {
        "reference/commands.md": "\n\n".join([_GENERATED, _COMMANDS, *commands]) + "\n",
        "reference/settings.md": "\n\n".join([_GENERATED, _SETTINGS, *_settings()]) + "\n",
    }


def _commands(path: str, group: Any) -> Iterator[str]:
    for name, command in getattr(group, "commands", {}).items():
        words = [p.name.upper() for p in command.params if isinstance(p, typer.core.TyperArgument)]
        yield f"{'#' * (path.count(' ') + 2)} `{' '.join([path, name, *words])}`"
        yield " ".join(command.help.split())
        shown = [p for p in command.params if not p.hidden and not {"--json", "-w"} & set(p.opts)]
        if shown:
            yield _table("Argument", [_argument(parameter) for parameter in shown])
        yield from _commands(f"{path} {name}", command)


def _argument(parameter: Any) -> tuple[str, object, str]:
    named = isinstance(parameter, typer.core.TyperOption)
    name = ", ".join(parameter.opts + parameter.secondary_opts) if named else parameter.name.upper()
    default = parameter.default if parameter.default is not False else None
    return name, default, "Required. " * (named and parameter.required) + (parameter.help or "")


def _settings() -> Iterator[str]:
    for title, classes in _SECTIONS.items():
        fields = [field for settings in classes for field in settings.model_fields.items()]
        yield f"## {title}"
        yield _table("Variable", [_setting(*field) for field in fields])


def _setting(name: str, field: FieldInfo) -> tuple[str, object, str]:
    return f"WIKIFACT_{name.upper()}", _FOLDERS.get(name, field.default), field.description or ""


def _table(heading: str, rows: list[tuple[str, object, str]]) -> str:
    lines = [f"| {heading} | Default | Meaning |", "|---|---|---|"]
    for name, default, meaning in rows:
        cells = (f"`{name}`", _default(default), meaning.strip().replace("|", "\\|"))
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _default(value: object) -> str:
    if isinstance(value, frozenset | dict | list):
        value = ",".join(sorted(map(str, value)))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "" if value in (None, "") else f"`{text}`"


if __name__ == "__main__":
    for file, text in pages().items():
        Path(sys.argv[1], file).write_text(text)
