"""`wikifact export` and `wikifact import`."""

import gzip
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, cast

import typer

from wikifact.client import Client
from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact.upkeep import calls
from wikifact.upkeep.lines import json_lines
from wikifact.upkeep.models import Imported
from wikifact_cli.hooks.project import Project
from wikifact_cli.options import DEFAULT_WIKI, Json, Wiki, show
from wikifact_cli.upkeep import fact_files
from wikifact_cli.upkeep.files import STREAM, Force, reading, writing

_CHUNK_BYTES = 1024**2


def export(
    file: Annotated[
        Path, typer.Argument(help="Where to write it; a name ending in .gz is compressed.")
    ] = STREAM,
    wiki: Wiki = DEFAULT_WIKI,
    force: Force = False,
) -> None:
    """Write a whole wiki, history included, as JSON Lines."""
    with writing(file, force) as output:
        if file.suffix == ".gz":
            with gzip.GzipFile("", "wb", 6, output) as packed:
                calls.export(Settings(), wiki, cast(IO[bytes], packed))
        else:
            calls.export(Settings(), wiki, output)
    if file != STREAM:
        typer.echo(f"Exported {wiki} to {file}.", err=True)


def import_file(
    file: Annotated[Path, typer.Argument(help="An archive, or one fact a line; - reads stdin.")],
    wiki: Annotated[
        str | None,
        typer.Option("--wiki", "-w", help="Default: an archive's own name, or this repository's."),
    ] = None,
    wait: Annotated[
        float, typer.Option(min=0, help="Seconds to wait for an archive's vectors.")
    ] = 60,
    as_json: Json = False,
) -> None:
    """Load an archive into a new wiki, or add a file of facts to any wiki, without judging."""
    with _rereadable(file) as source, Client() as client:
        _, first, _ = next(json_lines(source), (0, {}, 0))
        source.seek(0)
        if not first.keys() & {"format", "table"}:
            added = fact_files.send(client, wiki or Project.at(Path.cwd()).wiki, source)
            show(added, as_json, fact_files.Added.summary)
            return
        from wikifact.upkeep.archive import Reader

        name = wiki or Reader(source).header.wiki
        source.seek(0)
        done = calls.import_archive(
            client.settings, name, iter(partial(source.read, _CHUNK_BYTES), b"")
        )
        done.request = client.request(done.wiki, done.request.id, wait)
        show(done, as_json, _summary)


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
    shown = [
        name for name in ("facts", "requests", "pages") if name == "facts" or name in done.rows
    ]
    counts = ", ".join(f"{done.rows.get(name, 0):,} {name}" for name in shown)
    lines = [f"Imported into {done.wiki}: {counts}."]
    if done.renamed:
        lines.append(f"{done.renamed:,} ids were taken by another wiki, and have new ones.")
    if not done.request.finished:
        lines.append("Keywords find the facts now. Their vectors are still being made.")
    return "\n".join(lines)
