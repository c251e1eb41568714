"""Commands that take a wiki's data out, put it back or erase it."""

import gzip
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, cast

import typer

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.archives import Imported, Purge, Purged
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact.text.decoding import decode
from wikifact.text.json_lines import json_lines
from wikifact.text.plurals import counted
from wikifact_cli import imports, memories
from wikifact_cli.checkout.identity import Project
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki, Yes, show
from wikifact_cli.commands.wikis import WHAT_STAYS
from wikifact_cli.streams import STREAM, Force, reading, writing

_CHUNK_BYTES = 1024**2
_VECTOR_SECONDS = 10
_FACTS_SHOWN = 10


def export(
    file: Annotated[
        Path, typer.Argument(help="Where to write it; a name ending in .gz is compressed.")
    ] = STREAM,
    wiki: Wiki = DEFAULT_WIKI,
    force: Force = False,
) -> None:
    """Write a whole wiki, history included, as JSON Lines.

    Like a backup, the file has mode 0600 and gets its name only once it is whole.
    It holds no token and no GitHub binding.
    """
    with writing(file, force) as output, Client() as client:
        if file.suffix == ".gz":
            with gzip.GzipFile("", "wb", 6, output) as packed:
                client.export(wiki, cast(IO[bytes], packed))
        else:
            client.export(wiki, output)
    if file != STREAM:
        typer.echo(f"Exported {wiki} to {file}.", err=True)


def import_file(
    file: Annotated[
        Path,
        typer.Argument(help="An archive, one fact a line, or another tool's memory; - is stdin."),
    ],
    wiki: Annotated[
        str | None,
        typer.Option("--wiki", "-w", help="Default: an archive's own name, or this repository's."),
    ] = None,
    wait: Annotated[
        float, typer.Option(min=0, help="Seconds to wait for an archive's vectors.")
    ] = 60,
    tool: Annotated[
        memories.Tool | None,
        typer.Option("--from", help="Whose memory it is, if its format does not tell."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Load an archive into a new wiki, or add facts or another tool's memories to any wiki.

    An archive is loaded whole or not at all. An id that another wiki has is
    changed everywhere, unfinished requests are judged, and secrets are masked.

    A file of facts is checked first, and then sent in batches. A fact is known by
    its text, so running the same import again adds only what is missing, and
    brings back nothing that was corrected or retracted.

    Another tool's memory may have 64 MiB. It may also be OpenMemory's zip or the
    MCP server's read_graph answer, but not mem0's export to a schema of your own.
    Entries are skipped, and counted, if they are empty, too long, repeated,
    deleted or expired, and so are Claude Code's memories about the user. An entry
    that was edited in the other tool becomes a second fact.

    It needs an admin's token. A line of a file of facts has `text`, and
    optionally `key`, `rests_on`, `evidence`, `scope` and `unverified`. Another
    tool's memories stay unverified even through `rejudge`, since their quotes
    only repeat them.
    """
    in_notes = tool in (memories.Tool.BASIC, memories.Tool.CLAUDE)
    if in_notes or file.is_dir() or file.suffix.lower() == ".md":
        _import_memories(memories.from_notes(file, tool), wiki, as_json)
        return
    with _rereadable(file) as source, Client() as client:
        if found := memories.from_export(source, "stdin" if file == STREAM else file.name, tool):
            _import_memories(found, wiki, as_json)
            return
        source.seek(0)
        _, first, _ = next(json_lines(source), (0, {}, 0))
        source.seek(0)
        if not first.keys() & {"format", "table"}:
            added = imports.send(client, wiki or Project.at(Path.cwd()).wiki, source)
            show(added, as_json, imports.Added.summary)
            return
        from wikifact.archive.format import Reader

        name = wiki or Reader(source).header.wiki
        source.seek(0)
        done = client.import_archive(name, iter(partial(source.read, _CHUNK_BYTES), b""), wait)
        show(done, as_json, _summary)


def _import_memories(found: memories.Memories, wiki: str | None, as_json: bool) -> None:
    with Client() as client:
        added = imports.send_memories(client, wiki or Project.at(Path.cwd()).wiki, found)
    show(added, as_json, imports.AddedMemories.summary, failed=not added.fact_ids)


@contextmanager
def _rereadable(path: Path) -> Iterator[IO[bytes]]:
    with reading(path) as given:
        if path.suffix != ".gz" and path != STREAM and given.seekable():
            yield given
            return
        with TemporaryFile() as copy:
            try:
                shutil.copyfileobj(
                    gzip.GzipFile(fileobj=given) if path.suffix == ".gz" else given, copy
                )
            except EOFError:
                raise InvalidInput(f"{path} is cut off") from None
            except (OSError, zlib.error) as error:
                raise InvalidInput(f"cannot read {path}: {error}") from None
            copy.seek(0)
            yield copy


def _summary(done: Imported) -> str:
    shown = ["fact", *(noun for noun in ("request", "page") if f"{noun}s" in done.rows)]
    counts = ", ".join(counted(done.rows.get(f"{noun}s", 0), noun) for noun in shown)
    lines = [f"Imported into {done.wiki}: {counts}."]
    if done.renamed:
        taken = counted(done.renamed, "id was", "ids were")
        lines.append(f"{taken} taken by another wiki, and replaced.")
    if not done.request.finished:
        lines.append("Keywords find the facts now. Their vectors are still being made.")
    return "\n".join(lines)


def purge(
    text: Annotated[
        str | None,
        typer.Argument(help="Leave it out to type or pipe it in, away from the shell's history."),
    ] = None,
    wiki: Wiki = DEFAULT_WIKI,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count where it occurs.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Erase a leaked secret or personal detail from a wiki and all its history.

    The text is matched inside words too, in any letter case and spacing, and a
    space also matches - and _. It must have at least 4 bytes. Facts keep their
    status. A slug that holds the text becomes purged- with a random tag, which
    may break links.

    If a page held the text, the wiki's GitHub binding is dropped, since it would
    bring the text back. Clean the repository, and bind again. The logs are
    overwritten only for an admin of all wikis. The names of wikis and tokens are
    out of reach.
    """
    asked = build(Purge, {"text": _from_stdin() if text in (None, "-") else text, "dry_run": True})
    with Client() as client:
        if dry_run or (sys.stdin.isatty() and not yes):
            found = client.purge(wiki, asked)
            if dry_run:
                show(found, as_json, lambda _: _where("It is in", found))
                return
            if found.rows:
                typer.confirm(f"{_where('It is in', found)}\nErase it?", abort=True, err=True)
        done = client.purge(wiki, asked.model_copy(update={"dry_run": False}), _VECTOR_SECONDS)
    show(done, as_json, _erased)


def compact() -> None:
    """Rewrite the database's files without erased rows. Every wiki waits until it is done.

    It also overwrites the write-ahead log, unless that is archived or the
    database's user is no superuser. It says what it could not reach.
    """
    from wikifact.store import maintenance
    from wikifact_cli.database import database

    with database(Settings()) as db:
        left = maintenance.compact(db)
    typer.echo("The tables and indexes were rewritten.")
    for place in left:
        typer.echo(f"Old rows may remain in {place}.")


def _from_stdin() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Text to erase", hide_input=True, err=True))
    try:
        return decode(sys.stdin.buffer.read(8 * limits.QUOTE_CHARS))
    except InvalidInput as error:
        raise InvalidInput(f"the text on stdin {error}") from None


def _where(verb: str, found: Purged) -> str:
    if not found.rows:
        return "It is not in this wiki."
    lines = [f"{verb} {', '.join(f'{table} ({rows:,})' for table, rows in found.rows.items())}."]
    if found.fact_ids:
        more = ", ..." if len(found.fact_ids) > _FACTS_SHOWN else ""
        lines.append(f"Facts: {', '.join(found.fact_ids[:_FACTS_SHOWN])}{more}")
    return "\n".join(lines)


def _erased(done: Purged) -> str:
    logs = (
        "The services' logs were out of reach, and are unchanged."
        if done.log_hits is None
        else f"Overwritten in the services' logs: {done.log_hits:,}."
    )
    lines = [_where("Erased from", done), logs]
    if done.unbound:
        lines.append("The wiki is no longer bound to GitHub. Clean the repository, then bind it.")
    return "\n".join([*lines, WHAT_STAYS] if done.rows else lines)
