"""Writes the reference pages from the code: `python -m wikifact_cli.reference docs`.

A field or a limit is explained by its pydantic description, or else by the comment above it.
"""

import inspect
import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeGuard, Union, get_args, get_origin, get_type_hints

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from wikifact.client import Client
from wikifact.client.transport import Namespace
from wikifact.github.api import GitHubSettings
from wikifact.settings import Settings
from wikifact.store.tables import TABLES
from wikifact_cli.commands import build_app
from wikifact_cli.demo.first_start import DemoSettings
from wikifact_gateway import routes
from wikifact_gateway.app import ENDPOINTS
from wikifact_worker.judges.settings import JudgeSettings

_GENERATED = "<!-- Made by `python -m wikifact_cli.reference docs`. Edit the code, not this. -->"
_COMMANDS = """# Commands

Commands on a wiki take `--wiki` or `-w`, whose default is
[the repository's wiki](../guides/teams.md#which-wiki-a-checkout-uses). Those that print data take
`--json`. The tables leave these two out."""
_SETTINGS = """# Settings

Settings are environment variables. Services read them when the stack starts, so run `wikifact down`
and `wikifact up --detach` after a change. The folders shown are Linux's. The
[hooks](../guides/agents.md#tune-the-hooks) and [Compose](../guides/server.md#docker-compose) have
further ones, and [GitHub](../guides/pages.md#keep-pages-on-github) needs a token."""
_MCP = """# MCP tools

There are three sets of tools. Each is served over stdio by `wikifact mcp --tools SET`, and over
streamable HTTP with [a token](rest.md). Only the stdio server can read your files, so over HTTP a
piece of evidence needs its `text`.

Tools answer in text. `submit`, `ingest` and `get_request` wait up to 10 seconds for a verdict, and
`review` up to 45. A [long reply](limits.md) comes in parts: call again with `part`, or with `skip`
for `review`. An unknown argument is refused by name."""
_ROUTES = """# REST routes

[Calling the REST API](rest.md) explains tokens, waiting and errors. `...` stands for
`/api/v1/wikis/{wiki}`. A `GET` takes its object's fields as query parameters, and the other methods
take it as a JSON body."""
_CLIENT = """# The methods of `Client`

[Python](python.md) has examples."""
_OBJECTS = """# Objects

These are what the [routes](routes.md), [tools](mcp.md) and [client](client.md) take and return.
`inputs.Search` is the class `Search` of the module `wikifact.domain.inputs`."""
_LIMITS = """# Limits

Input past a limit is refused with a message that names the limit. It is never cut. Empty text and
NUL bytes are refused too. The limits that you can change are [settings](settings.md)."""
_ARCHIVE = """# The tables of an archive

These are the tables of [the archive format](archive-format.md), in the order in which they are
written. A field with a default may be missing from an older archive."""
_SECTIONS = {
    "The stack and its clients": (Settings, DemoSettings),
    "The judge": (JudgeSettings,),
    "GitHub": (GitHubSettings,),
}
_FOLDERS = {"home": "~/.local/share/wikifact", "cache": "~/.cache/wikifact"}
_LIMITED = {
    "Facts, evidence and calls": ("domain.limits",),
    "Pages": ("domain.pages", "domain.slugs", "pages.metadata", "domain.options"),
    "KiroGraph's diffs": ("kirograph.diff",),
    "Gaps and checkouts": ("domain.gaps", "domain.wikis"),
}
_INJECTED = ("context", "request", "response")
_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "datetime": "time",
    "AwareDatetime": "time",
    "dict": "object",
    "NoneType": "null",
}


def pages() -> dict[str, str]:
    linked: set[type[BaseModel]] = set()
    parts = {
        "commands": [_COMMANDS, *_commands("wikifact", typer.main.get_command(build_app()))],
        "settings": [_SETTINGS, *_settings()],
        "mcp": [_MCP, *_tools(linked)],
        "routes": [_ROUTES, *_routes(linked)],
        "client": [_CLIENT, *_methods("client", Client, linked)],
        "limits": [_LIMITS, *_limits()],
        "archive-tables": [_ARCHIVE, *_archive(linked)],
        # Last, since the others fill `linked`.
        "objects": [_OBJECTS, *_objects(linked)],
    }
    return {
        f"reference/{name}.md": "\n\n".join(filter(None, [_GENERATED, *page])) + "\n"
        for name, page in parts.items()
    }


def _commands(path: str, group: Any) -> Iterator[str]:
    for name, command in getattr(group, "commands", {}).items():
        words = [p.name.upper() for p in command.params if isinstance(p, typer.core.TyperArgument)]
        yield f"{'#' * (path.count(' ') + 2)} `{' '.join([path, name, *words])}`"
        yield _prose(command.help)
        shown = [p for p in command.params if not p.hidden and not {"--json", "-w"} & set(p.opts)]
        yield _table(("Argument", "Default", "Meaning"), map(_argument, shown))
        yield from _commands(f"{path} {name}", command)


def _argument(parameter: Any) -> tuple[str, str, str]:
    named = isinstance(parameter, typer.core.TyperOption)
    name = ", ".join(parameter.opts + parameter.secondary_opts) if named else parameter.name.upper()
    default = parameter.default if parameter.default is not False else None
    meaning = "Required. " * (named and parameter.required) + (parameter.help or "")
    return f"`{name}`", _default(default), meaning


def _settings() -> Iterator[str]:
    for title, classes in _SECTIONS.items():
        fields = [field for settings in classes for field in settings.model_fields.items()]
        yield f"## {title}"
        yield _table(("Variable", "Default", "Meaning"), (_setting(*field) for field in fields))


def _setting(name: str, field: FieldInfo) -> tuple[str, str, str]:
    default = _default(_FOLDERS.get(name, field.default))
    return f"`WIKIFACT_{name.upper()}`", default, field.description or ""


def _tools(linked: set[type[BaseModel]]) -> Iterator[str]:
    for path, (toolset, _) in ENDPOINTS.items():
        yield f"## The set `{path.removeprefix('/mcp').lstrip('/') or 'default'}`, at `{path}`"
        for tool in toolset.tools:
            yield f"### `{tool.run.__name__}`"
            yield _prose(tool.description)
            if tool.destructive:
                yield "It can overwrite a page, so it is marked as destructive."
            yield _fields(tool.arguments, linked)


def _routes(linked: set[type[BaseModel]]) -> Iterator[str]:
    for found in pkgutil.iter_modules(routes.__path__):
        router = import_module(f"{routes.__name__}.{found.name}").router
        if shown := [route for route in router.routes if route.include_in_schema]:
            yield f"## {found.name.capitalize()}"
        for route in shown:
            path = route.path.replace("/api/v1/wikis/{wiki}/", ".../")
            yield f"### `{min(route.methods)} {path}`"
            yield _prose(route.description)
            hints = get_type_hints(route.endpoint)
            returned = hints.pop("return")
            taken = [
                _type(hint, linked) if _models(hint) else f"`?{name}=`"
                for name, hint in hints.items()
                if f"{{{name}}}" not in route.path and name not in _INJECTED
            ]
            takes = f"Takes {', '.join(taken)}. " * bool(taken)
            yield (takes + f"Returns {_type(returned, linked)}." * bool(_models(returned))).strip()


def _methods(path: str, owner: type, linked: set[type[BaseModel]]) -> Iterator[str]:
    yield f"## `{path}`"
    rows = []
    for name, method in inspect.getmembers(owner, inspect.isfunction):
        if not name.startswith("_") and name != "call":
            hints = get_type_hints(method)
            returned = _type(hints.pop("return"), linked)
            _, *parameters = inspect.signature(method).parameters.values()
            listed = ", ".join(str(p.replace(annotation=p.empty)) for p in parameters)
            taken = (f"`{n}`: {_type(hint, linked)}" for n, hint in hints.items() if _models(hint))
            rows.append((f"`{name}({listed})`", ", ".join(taken), returned))
    yield _table(("Method", "Takes", "Returns"), rows)
    for name in vars(owner):
        if owner is Client and name[0] != "_" and not inspect.isfunction(getattr(owner, name)):
            with Client() as client:
                part: Namespace = getattr(client, name)
            yield from _methods(f"{path}.{name}", type(part), linked)


def _limits() -> Iterator[str]:
    for title, names in _LIMITED.items():
        yield f"## {title}"
        rows = []
        for module in (import_module(f"wikifact.{name}") for name in names):
            for name, meaning in _comments(module, "").items():
                if name[0] != "_" and isinstance(value := getattr(module, name), int):
                    rows.append((meaning, f"{value:,}"))
        yield _table(("What", "Limit"), rows)


def _archive(linked: set[type[BaseModel]]) -> Iterator[str]:
    for table in TABLES:
        yield f"## `{table.label}`"
        yield inspect.cleandoc(table.row.__doc__ or "")
        yield _fields(table.row, linked)


def _objects(linked: set[type[BaseModel]]) -> Iterator[str]:
    tables: dict[type[BaseModel], str] = {}
    while missing := linked - tables.keys():
        tables |= {model: _fields(model, linked) for model in missing}
    for model in sorted(tables, key=_name):
        yield from (f"## `{_name(model)}`", _prose(model.__doc__ or ""), tables[model])


def _fields(model: type[BaseModel], linked: set[type[BaseModel]]) -> str:
    comments: dict[str, str] = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        comments |= _comments(base, "    ")
    rows = (
        (
            f"`{field.alias or name}`",
            _type(field.annotation, linked),
            "required" if field.is_required() else _default(field.default) or "none",
            field.description or comments.get(name, ""),
        )
        for name, field in model.model_fields.items()
    )
    return _table(("Field", "Type", "Default", "Meaning"), rows)


def _comments(owner: Any, indent: str) -> dict[str, str]:
    """The comment above each name that a module or a class sets."""
    found = re.findall(
        rf"(?m)((?:^{indent}# .*\n)+){indent}(\w+)(?::| =)", inspect.getsource(owner)
    )
    return {name: _prose(re.sub(r"(?m)^ *# ", "", comment)) for comment, name in found}


def _type(hint: Any, linked: set[type[BaseModel]]) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if _is_model(hint):
        linked.add(hint)
        return f"[{hint.__name__}](objects.md#{re.sub('[.]', '', _name(hint)).lower()})"
    if origin is Annotated:
        return _type(arguments[0], linked)
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in arguments)
    if origin in (Union, UnionType):
        return " or ".join(_type(one, linked) for one in arguments)
    if origin and origin is not dict:
        return f"{origin.__name__.lower()} of {_type(arguments[0], linked)}"
    name = (hint or NoneType).__name__
    return _TYPES.get(name, name)


def _is_model(hint: Any) -> TypeGuard[type[BaseModel]]:
    return inspect.isclass(hint) and issubclass(hint, BaseModel)


def _models(hint: Any) -> list[type[BaseModel]]:
    return [one for one in (hint, *get_args(hint)) if _is_model(one)]


def _name(model: type[BaseModel]) -> str:
    return f"{model.__module__.removeprefix('wikifact.domain.')}.{model.__name__}"


def _prose(text: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.strip().replace("|", "\\|") for cell in row) for row in rows]
    top = [f"| {' | '.join(headings)} |", "|" + "---|" * len(headings)]
    return "\n".join(top + [f"| {line} |" for line in lines]) if lines else ""


def _default(value: object) -> str:
    if isinstance(value, frozenset | dict | list):
        value = ",".join(sorted(map(str, value)))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "" if value in (None, "", PydanticUndefined) else f"`{text}`"


if __name__ == "__main__":
    for file, text in pages().items():
        Path(sys.argv[1], file).write_text(text)
