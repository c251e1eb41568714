"""`wikifact eval masking`."""

import zipfile
from pathlib import Path
from random import Random
from typing import Annotated, Literal

import typer

_PACKAGES = {
    "tune": "alembic==1.16.5 celery==5.5.3 django==5.2.6 gunicorn==23.0.0 httpcore==1.0.9"
    " jupyter-server==2.17.0 mkdocs==1.6.1 pip-tools==7.5.0 tenacity==9.1.2"
    " click==8.2.1 pytest==8.4.1 redis==6.2.0 requests==2.32.3 scrapy==2.13.3"
    " sphinx==8.1.3 starlette==0.46.2 uvicorn==0.34.0"
    " flask==3.1.1 httpx==0.28.1 oauthlib==3.2.2 paramiko==3.5.1 psycopg==3.2.9"
    " pyjwt==2.10.1 sqlalchemy==2.0.41 werkzeug==3.1.3",
    "heldout": "fastapi==0.115.12 google-auth==2.40.3 hvac==2.3.0 kombu==5.5.4 pymysql==1.1.1"
    " tornado==6.5.1 twine==6.1.0 urllib3==2.4.0",
}
_SHOWN_CHARS = 240


def command(
    part: Annotated[
        Literal["heldout", "tune"], typer.Option(help="Which frames and packages to use.")
    ] = "heldout",
    wheels: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Read the wheels under this folder."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Makes up other secrets.")] = 0,
    failures: Annotated[int, typer.Option(min=0, help="How many of each kind to list.")] = 0,
) -> None:
    """Measure how many made-up secrets masking misses, and how much real source it hides."""
    # Imported here, so that other commands start without them.
    from wikifact_evals.masking import measures
    from wikifact_evals.real.sources import Release, Sources

    if wheels and not any(wheels.rglob("*.whl")):
        raise typer.BadParameter(f"{wheels} holds no .whl file")
    archives = (
        map(zipfile.ZipFile, sorted(wheels.rglob("*.whl")))
        if wheels
        else (Sources().archive(Release(*pin.split("=="))) for pin in _PACKAGES[part].split())
    )
    *groups, missed = measures.missed(part, seed)
    source, speed = measures.in_source(archives)
    typer.echo("\n".join(map(str, groups)))
    for rate in (missed, measures.look_alikes(part, seed), source):
        typer.echo(str(rate))
        for text in sorted(Random(seed).sample(rate.errors, min(failures, len(rate.errors)))):
            typer.echo(f"  {text[:_SHOWN_CHARS]!r}")
    typer.echo(speed)
