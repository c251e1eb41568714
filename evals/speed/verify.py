"""Times `wikifact verify` from start to exit: `python -m evals.speed.verify`."""

import json
import math
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.domain.inputs import Import
from wikifact.domain.validation import build
from wikifact.settings import as_variables
from wikifact_evals.measuring import run_timed
from wikifact_evals.scratch import git, scratch_stack

WIKI = "verify-speed"
QUOTES_A_FILE = 20
LINES_A_QUOTE = 10
COUNTED = ("present", "moved", "changed", "vanished")


def path_of(number: int) -> str:
    return f"services/group_{number // 500}/service_{number // QUOTES_A_FILE}.py"


def setting(number: int, value: int = 30) -> str:
    return f"QUEUE_{number}_TIMEOUT_SECONDS = {value}"


def commit(repo: Path, references: int, line_of: Callable[[int], str], header: str = "") -> str:
    files: dict[str, list[str]] = {}
    for number in range(references):
        others = (f"register(queue_{number}, step={step})" for step in range(1, LINES_A_QUOTE))
        files.setdefault(path_of(number), []).extend([line_of(number), *others])
    for path, lines in files.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(header + "\n".join(lines) + "\n")
    if not (repo / ".git").exists():
        git(repo, "init", "-b", "main")
    git(repo, "add", "--all")
    git(repo, "commit", "--message", "Edit")
    return git(repo, "rev-parse", "HEAD")


def load(client: Client, references: int, stamp: str) -> None:
    def fact(number: int) -> dict[str, object]:
        ref = f"{path_of(number)}:{number % QUOTES_A_FILE * LINES_A_QUOTE + 1}"
        quote = {"kind": "file", "ref": ref, "text": setting(number), "commit": stamp}
        return {"text": f"The timeout of queue {number} is 30 seconds.", "evidence": [quote]}

    batch = build(Import, {"facts": [fact(number) for number in range(references)]})
    client.import_facts(WIKI, batch, math.inf)


def measure(client: Client, repo: Path, name: str, *options: str) -> None:
    command = [sys.executable, "-m", "wikifact_cli", "verify", "-w", WIKI, "--json", *options]
    env = os.environ | as_variables(client.settings)
    done, wall, used = run_timed([*command, str(repo)], env=env)
    if done.returncode not in (0, 1):
        raise typer.Exit(done.returncode)
    report = json.loads(done.stdout)
    counts = ", ".join(f"{report[kind]} {kind}" for kind in COUNTED if report[kind])
    print(f"| {name} | {wall:.1f} | {used:.1f} | {os.getloadavg()[0]:.1f} | {counts} |", flush=True)


def main(
    references: Annotated[int, typer.Option(min=10, help="Facts, each with one quote.")] = 10_000,
    judge: Annotated[
        bool, typer.Option(help="Also send the changed lines, which the judge then reads.")
    ] = True,
) -> None:
    """Time verify on a generated repository, against a stack of its own."""

    def tenth(line_of: Callable[[int], str]) -> Callable[[int], str]:
        return lambda number: line_of(number) if number % 10 == 3 else setting(number)

    with tempfile.TemporaryDirectory() as folder, scratch_stack() as client:
        repo = Path(folder)
        load(client, references, commit(repo, references, setting))
        print("| Case | Wall, s | CPU of the command and git, s | Load | Found |")
        print("|---|---|---|---|---|")
        measure(client, repo, "Nothing changed")
        commit(repo, references, tenth(lambda _: ""))
        measure(client, repo, "10% deleted")
        commit(repo, references, setting)
        measure(client, repo, "Those restored")
        commit(repo, references, tenth(lambda number: setting(number, 60)))
        measure(client, repo, "10% changed, `--check`", "--check")
        if judge:
            measure(client, repo, "10% changed, with the judge")
            measure(client, repo, "The same again")
        commit(repo, references, setting, header="import queues\n\n")
        measure(client, repo, "Every line moved")


if __name__ == "__main__":
    typer.run(main)
