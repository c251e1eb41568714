"""`wikifact doctor`."""

import json
from typing import Annotated

import typer

from wikifact_cli.commands.options import Json


def doctor(
    mend: Annotated[
        bool, typer.Option("--mend", help="First rebuild any search index that is wrong.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check services, versions, models and the store. Exits 1 if a check fails.

    A warning leaves the exit status at 0. While the stack is down, it starts the
    private PostgreSQL for a moment. With WIKIFACT_URL it asks that gateway, which
    needs an admin of all wikis.

    In JSON, each of `checks` has `name`, `level`, `detail` and `mend`. A service
    that only waits for a broken one is not blamed.
    """
    from wikifact_cli.doctor import examine

    checks = examine(mend)
    sound = all(check.level != "failed" for check in checks)
    if as_json:
        report = {"ok": sound, "checks": [check.model_dump() for check in checks]}
        typer.echo(json.dumps(report, indent=2))
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            typer.echo(f"{check.level:<8} {check.name:<{width}}  {check.detail}")
            if check.mend:
                typer.echo(f"{'':<{width + 9}}  To mend: {check.mend}")
    if not sound:
        raise typer.Exit(1)
