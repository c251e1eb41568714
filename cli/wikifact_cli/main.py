"""The command line's entry point."""

import os
import sys

from wikifact_cli import lifetime, output

# An agent program ends a hook after ten seconds, unless it has died first.
HOOK_SECONDS = 30


def main() -> None:
    output.protect()
    if sys.argv[1:2] == ["hook"]:
        lifetime.end_on_signals()
        lifetime.end_after(HOOK_SECONDS, 0)
        # Runs before every prompt of an agent, so it loads none of the libraries below.
        from wikifact_cli import hooks

        sys.exit(hooks.main(sys.argv[2:]))
    if sys.argv[1:2] == ["mcp"]:
        lifetime.end_on_signals()
        lifetime.follow_parent()
    try:
        _run_command()
    except SystemExit as ending:
        sys.exit(ending.code or output.status())


def _run_command() -> None:
    if sys.argv[1:] == ["mcp"]:
        # Before any import that might print: a native library can write to descriptor 1.
        wire = os.dup(1)
        os.dup2(2, 1)
        from wikifact_cli.stdio import serve

        serve(wire)
        return

    from pydantic import ValidationError

    from wikifact.domain.validation import explain_settings
    from wikifact.errors import WikiFactError
    from wikifact_cli.commands import build_app

    try:
        build_app(*sys.argv[1:2])()
    except WikiFactError as error:
        sys.exit(f"wikifact: {error}")
    except ValidationError as error:
        sys.exit(f"wikifact: {explain_settings(error)}")
