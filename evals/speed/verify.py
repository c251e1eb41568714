"""Times `wikifact verify` from start to exit: `python -m evals.speed.verify`.

Each fact has one quote, twenty to a file of 200 lines. A commit changes a quote in each of five
files and moves their others. CPU time is that of the command and git, without the services.
"""

import json
import math
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.domain.inputs import Import, Listing
from wikifact.domain.validation import build
from wikifact.settings import as_variables
from wikifact_evals.measuring import run_timed, seconds_of
from wikifact_evals.scratch import git, scratch_stack, scratch_stack_of, settle

WIKI = "verify-speed"
QUOTES_A_FILE = 20
LINES_A_QUOTE = 10
COUNTED = ("present", "moved", "changed", "vanished")
THIS_TREE = (sys.executable, "-m", "wikifact_cli")
ROUNDS = 3
FILES_A_COMMIT = 5
GROWTH = 10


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
    command = [*THIS_TREE, "verify", "-w", WIKI, "--json", *options]
    env = os.environ | as_variables(client.settings)
    done, wall, used = run_timed([*command, str(repo)], env=env)
    if done.returncode not in (0, 1):
        raise typer.Exit(done.returncode)
    report = json.loads(done.stdout)
    counts = ", ".join(f"{report[kind]} {kind}" for kind in COUNTED if report[kind])
    print(f"| {name} | {wall:.1f} | {used:.1f} | {os.getloadavg()[0]:.1f} | {counts} |", flush=True)


def after_one_commit(name: str, program: Sequence[str], references: int) -> tuple[float, float]:
    """Prints a row, and returns the median seconds of wall time and of the command's CPU."""
    with tempfile.TemporaryDirectory() as folder, scratch_stack_of(program) as client:
        repo = Path(folder)
        load(client, references, commit(repo, references, setting))

        def verify() -> tuple[float, float]:
            command = [*program, "verify", "-w", WIKI, folder]
            env = os.environ | as_variables(client.settings)
            _, wall, used = run_timed(command, env=env, check=True)
            return wall + seconds_of(settle, client), used

        first, _ = verify()
        rounds = []
        for turn in range(ROUNDS):
            for number in range(turn, references, QUOTES_A_FILE)[:FILES_A_COMMIT]:
                file = repo / path_of(number)
                edited = file.read_text().replace(setting(number), setting(number, 60))
                file.write_text(f"import queues_{turn}\n{edited}")
            git(repo, "commit", "--all", "--message", "Edit")
            rounds.append(verify())
        wall, used = map(statistics.median, zip(*rounds, strict=True))
        # Shows that both versions did the work.
        doubted = len(list(client.all_facts(WIKI, Listing(status="doubted"))))
        times = f"{first:.1f} | {wall:.1f} | {used:.1f} | {os.getloadavg()[0]:.1f}"
        print(f"| {name} | {references:,} | {times} | {doubted} |", flush=True)
        return wall, used


def compare(other: Path, references: int, grow: bool) -> None:
    def ratio(one: tuple[float, float], base: tuple[float, float]) -> str:
        return f"{one[0] / base[0]:.2f} × the wall time, {one[1] / base[1]:.2f} × the CPU"

    print(f"A commit changes a quote in each of {FILES_A_COMMIT} files, and moves their others.")
    print(f"Medians of {ROUNDS} commits. Wall time runs until the findings are applied.\n")
    print("| Version | Quotes | First check, s | Wall, s | Command CPU, s | Load | Doubted |")
    print("|---|---|---|---|---|---|---|")
    old = after_one_commit("The other", [str(other.absolute())], references)
    new = after_one_commit("This tree", THIS_TREE, references)
    large = after_one_commit("This tree", THIS_TREE, references * GROWTH) if grow else None
    print(f"\nThis tree against the other: {ratio(new, old)}.")
    if large:
        print(f"With {GROWTH} × the quotes: {ratio(large, new)}.")


def main(
    references: Annotated[int, typer.Option(min=10, help="Facts, each with one quote.")] = 10_000,
    judge: Annotated[
        bool, typer.Option(help="Also send the changed lines, which the judge then reads.")
    ] = True,
    against: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Another checkout's `wikifact`. Compares the two after one commit instead.",
        ),
    ] = None,
    grow: Annotated[
        bool, typer.Option(help="With --against, also time this tree on ten times the facts.")
    ] = True,
) -> None:
    """Time verify on a generated repository, against a stack of its own."""
    if against:
        compare(against, references, grow)
        return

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
