"""Runs question sets on a judge, counting time and cost."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from rich.console import Console
from rich.progress import track

from wikifact.domain.trace import ModelCall
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_evals.accuracy.cases import Cases
from wikifact_evals.accuracy.plain_nli import PlainNli
from wikifact_evals.accuracy.questions import SETS, Probe
from wikifact_evals.accuracy.results import Result, Run
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.questions import Answer, Judge, JudgeUnavailable
from wikifact_worker.judges.settings import JudgeSettings

_PATIENCE = 5
_LONGEST_WAIT_SECONDS = 120


@dataclass
class Purse:
    """A ledger for one run, so that the daily cap bounds what the run spends."""

    dollars: float = 0

    def record(self, call: ModelCall) -> None:
        self.dollars += call.cost_usd

    def spent_today(self) -> float:
        return self.dollars


def make_judge(name: str, purse: Purse, **overrides: object) -> Judge:
    if name == "nli":
        return PlainNli(Settings())
    chosen = JudgeSettings().model_copy(update={"judge": name, **overrides})
    return build_judge(Settings(), chosen, purse)


def ask_all(name: str, judge: Judge, purse: Purse, cases: Cases, tests: Iterable[str]) -> Run:
    run = Run(name)
    console = Console(stderr=True)
    for test in tests:
        probes = list(SETS[test](cases))
        for probe in track(probes, f"{name}: {test}", console=console, transient=True):
            started, spent = time.perf_counter(), purse.dollars
            got, right = probe.score(_ask(judge, probe))
            seconds, cost = time.perf_counter() - started, purse.dollars - spent
            source, case = probe.row["source"], probe.row["id"]
            run.results.append(
                Result(test, source, case, probe.expected, got, right, probe.text, seconds, cost)
            )
    return run


def _ask(judge: Judge, probe: Probe, patience: int = _PATIENCE) -> Answer:
    try:
        answer: Answer = judge.ask(probe.question)
    except JudgeUnavailable as outage:
        if not patience or outage.retry_seconds > _LONGEST_WAIT_SECONDS:
            raise Unavailable(f"the judge stopped answering: {outage}") from outage
        Console(stderr=True).print(f"Waiting for the judge: {outage}", markup=False)
        time.sleep(outage.retry_seconds)
        return _ask(judge, probe, patience - 1)
    return answer
