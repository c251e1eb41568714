"""A command that a hook leaves running, and that nobody is there to interrupt."""

from wikifact_cli import lifetime
from wikifact_cli.main import main

SECONDS = 15 * 60


def run() -> None:
    lifetime.end_on_signals()
    lifetime.end_after(SECONDS, 1, f"wikifact: gave up after {SECONDS:g} s\n")
    main()


if __name__ == "__main__":
    run()
