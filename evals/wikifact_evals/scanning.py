"""Accuracy and speed of `wikifact scan`, and the sorting of `wikifact learn`."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from wikifact_evals.case_files import Part, Row, find_files, has_tuning_cases, read_rows
from wikifact_evals.measuring import run_timed, wilson

PROGRAM = [sys.executable, "-m", "wikifact_cli"]
_BYTES = 20 * 1024**2
_RUNS = 5
_SOURCE = 'def total(lines):\n    """No, never round here."""\n    return sum(lines)\n' * 60


def report(files: list[Path] | None, speed: bool) -> None:
    texts: list[str] = []
    parts: list[Part] = ["heldout", "tune"] if has_tuning_cases() else ["heldout"]
    with TemporaryDirectory() as folder:
        transcript = Path(folder) / "conversation.jsonl"
        for file in files or [file for part in parts for file in find_files("chat", part)]:
            rows = read_rows(file)
            texts += [row["text"] for row in rows]
            transcript.write_bytes(b"".join(_said(n, row["text"]) for n, row in enumerate(rows)))
            print(f"{file.parent.name}/{file.name}: {len(rows)} messages")
            _score_scan(transcript, rows)
            _score_sorting(transcript, rows)
        if speed:
            _time("agent at work", transcript, lambda n: _turn(n, texts[n % len(texts)], calls=4))
            _time("chat only", transcript, lambda n: _turn(n, f"{texts[n % len(texts)]} #{n}", 0))


def _score_scan(transcript: Path, rows: list[Row]) -> None:
    found = [rows[int(one["uuid"])] for one in _run("scan", transcript)["candidates"]]
    right = sum(row["label"] == "correction" for row in found)
    print("  recall   ", _share(right, sum(row["label"] == "correction" for row in rows)))
    print("  precision", _share(right, len(found)))


def _score_sorting(transcript: Path, rows: list[Row]) -> None:
    pairs: Counter[tuple[str, str]] = Counter()
    for draft in _run("learn", transcript, "--dry-run")["drafts"]:
        if wanted := rows[int(draft["learned_from"].rpartition("#")[2])].get("target"):
            pairs[wanted, draft["target"]] += 1
    if pairs:
        right = sum(cases for (wanted, got), cases in pairs.items() if wanted == got)
        wrong = [f"{n} {wanted} as {got}" for (wanted, got), n in pairs.items() if wanted != got]
        print("  sorted   ", "; ".join([_share(right, pairs.total()), *wrong]))


def _time(name: str, transcript: Path, turn: Callable[[int], bytes]) -> None:
    with transcript.open("wb") as file:
        for turns in count(1):
            file.write(turn(turns))
            if file.tell() >= _BYTES:
                break
    scan = [*PROGRAM, "scan", str(transcript), "--json"]
    _, walls, processors = zip(*(run_timed(scan, check=True) for _ in range(_RUNS)), strict=True)
    print(
        f"20 MB, {name}, {turns:,} human messages: {median(walls):.2f} s wall,"
        f" {median(processors):.2f} s CPU (median of {_RUNS})"
    )


def _turn(number: int, text: str, calls: int) -> bytes:
    call = _entry("assistant", [{"type": "tool_use", "name": "Read", "input": {"path": "a.py"}}])
    result = _entry("user", [{"type": "tool_result", "content": _SOURCE}])
    answer = _entry("assistant", [{"type": "text", "text": "The total is summed first. " * 40}])
    return _said(number, text) + (call + result) * calls + answer


def _said(number: int, text: str) -> bytes:
    return _entry("user", text, uuid=str(number), origin={"kind": "human"})


def _entry(role: str, content: object, **more: object) -> bytes:
    entry = {"type": role, "message": {"role": role, "content": content}, "sessionId": "s", **more}
    return json.dumps(entry, ensure_ascii=False).encode() + b"\n"


def _run(command: str, transcript: Path, *options: str) -> Row:
    arguments = [*PROGRAM, command, str(transcript), "--json", *options]
    return dict(json.loads(subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout))


def _share(hits: int, total: int) -> str:
    low, high = wilson(hits, total)
    return f"{hits}/{total} = {hits / max(total, 1):.1%} (95% interval {low:.0%} to {high:.0%})"
