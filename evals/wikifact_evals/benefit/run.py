"""Runs each task without the wiki and with it, and sums up the trials with 95% intervals."""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, quantiles

from pydantic import BaseModel
from rich.table import Table
from rich.text import Text

from wikifact.client import Client
from wikifact.errors import Unavailable
from wikifact_evals.accuracy.results import RunCosts
from wikifact_evals.benefit.agent import Agent, TrialWiki, Workspace
from wikifact_evals.benefit.tasks import SeedFact, Task
from wikifact_evals.measuring import wilson
from wikifact_worker.judges.questions import JudgeUnavailable
from wikifact_worker.judges.remote.connect import connect
from wikifact_worker.judges.settings import JudgeSettings

RESAMPLES = 2_000


class Trial(BaseModel):
    task: str
    group: str
    wiki: bool
    passed: bool
    answer: str
    failure: str | None
    steps: int
    tokens: int
    cost_usd: float
    # None where the task has no stale fact, or the agent had no wiki to correct.
    stale_repeated: bool | None = None
    correction_sent: bool | None = None
    stale_removed: bool | None = None


class Estimate(BaseModel):
    value: float
    # None for the mean of a single task.
    low: float | None
    high: float | None


class Row(BaseModel):
    measure: str
    tasks: int
    is_share: bool
    without_wiki: Estimate | None
    with_wiki: Estimate
    difference: Estimate | None


class Report(BaseModel):
    model: str
    rows: list[Row]
    cost_usd: float
    # Why the run ended early. Only tasks done both ways are counted.
    stopped: str | None
    trials: list[Trial]


Pair = tuple[Trial, Trial]


def summarize(pairs: Sequence[Pair]) -> list[Row]:
    """Each pair is one task: without the wiki, then with it."""
    rows = [_shares("accuracy", pairs, "passed")]
    for group in sorted({plain.group for plain, _ in pairs}):
        members = [pair for pair in pairs if pair[0].group == group]
        rows.append(_shares(f"accuracy: {group}", members, "passed"))
    rows += [
        _means("tokens a task", pairs, "tokens"),
        _means("steps a task", pairs, "steps"),
        _shares("stale facts repeated", pairs, "stale_repeated"),
        _shares("corrections sent", pairs, "correction_sent"),
        _shares("stale facts removed", pairs, "stale_removed"),
    ]
    return [row for row in rows if row]


def _shares(measure: str, pairs: Sequence[Pair], field: str) -> Row | None:
    plain, helped = (
        [value for pair in pairs if (value := getattr(pair[arm], field)) is not None]
        for arm in (0, 1)
    )
    if not helped:
        return None
    return Row(
        measure=measure,
        tasks=len(helped),
        is_share=True,
        without_wiki=_share(plain) if plain else None,
        with_wiki=_share(helped),
        difference=_share_difference(plain, helped) if plain else None,
    )


def _share(hits: Sequence[bool]) -> Estimate:
    low, high = wilson(sum(hits), len(hits))
    return Estimate(value=fmean(hits), low=low, high=high)


def _share_difference(before: Sequence[bool], after: Sequence[bool]) -> Estimate:
    """Newcombe's interval. Unlike a bootstrap, it stays wide when a few tasks all agree."""
    old, new = fmean(before), fmean(after)
    old_low, old_high = wilson(sum(before), len(before))
    new_low, new_high = wilson(sum(after), len(after))
    return Estimate(
        value=new - old,
        low=new - old - math.hypot(new - new_low, old_high - old),
        high=new - old + math.hypot(new_high - new, old - old_low),
    )


def _means(measure: str, pairs: Sequence[Pair], field: str) -> Row | None:
    if not pairs:
        return None
    plain, helped = ([getattr(pair[arm], field) for pair in pairs] for arm in (0, 1))
    return Row(
        measure=measure,
        tasks=len(pairs),
        is_share=False,
        without_wiki=_mean(plain),
        with_wiki=_mean(helped),
        difference=_mean([new - old for old, new in zip(plain, helped, strict=True)]),
    )


def _mean(values: Sequence[float]) -> Estimate:
    if len(values) < 2:
        return Estimate(value=fmean(values), low=None, high=None)
    draw = random.Random(0)
    cuts = quantiles((fmean(draw.choices(values, k=len(values))) for _ in range(RESAMPLES)), n=40)
    return Estimate(value=fmean(values), low=cuts[0], high=cuts[-1])


def table(report: Report) -> Table:
    caption = f"{report.model}; the agent cost ${report.cost_usd:.4f}; 95% intervals in brackets"
    shown = Table("", "Tasks", "Without wiki", "With wiki", "Difference", caption=Text(caption))
    for row in report.rows:
        style = ".0%" if row.is_share else ",.0f" if row.with_wiki.value >= 100 else ".1f"
        shown.add_row(
            Text(row.measure),
            str(row.tasks),
            _cell(row.without_wiki, style),
            _cell(row.with_wiki, style),
            _cell(row.difference, f"+{style}"),
        )
    return shown


def _cell(estimate: Estimate | None, style: str) -> str:
    if estimate is None:
        return ""
    value = f"{estimate.value:{style}}"
    if estimate.low is None:
        return value
    return f"{value}\n({estimate.low:{style}} to {estimate.high:{style}})"


class Experiment:
    def __init__(
        self, settings: JudgeSettings, files: Mapping[str, str], max_steps: int, max_usd: float
    ) -> None:
        self._files = files
        self._max_usd = max_usd
        self._costs = RunCosts()
        capped = settings.model_copy(update={"daily_cap_usd": max_usd})
        self._agent = Agent(connect(capped, self._costs), max_steps)

    def run(self, client: Client, facts: Sequence[SeedFact], tasks: Iterable[Task]) -> Report:
        """An outage or the budget ends the run early; what was paid for is still reported."""
        pairs: list[Pair] = []
        stopped = None
        try:
            for task in tasks:
                wiki = TrialWiki(client, facts)
                pairs.append((self._trial(task, None), self._trial(task, wiki)))
        except (JudgeUnavailable, Unavailable) as outage:
            spent = self._costs.spent_today() >= self._max_usd
            stopped = f"${self._max_usd:g} is spent; raise --max-usd." if spent else str(outage)
        return Report(
            model=self._agent.caller.rung("agent").model,
            rows=summarize(pairs),
            cost_usd=self._costs.spent_today(),
            stopped=stopped,
            trials=[trial for pair in pairs for trial in pair],
        )

    def _trial(self, task: Task, wiki: TrialWiki | None) -> Trial:
        first_call = len(self._costs.calls)
        workspace = Workspace(self._files)
        ending = self._agent.work(task.prompt, workspace, wiki)
        calls = self._costs.calls[first_call:]
        trial = Trial(
            task=task.id,
            group=task.group,
            wiki=wiki is not None,
            passed=task.passed(ending.answer, workspace.files),
            answer=ending.answer,
            failure=ending.failure,
            steps=ending.steps,
            tokens=sum(call.input_tokens + call.output_tokens for call in calls),
            cost_usd=sum(call.cost_usd for call in calls),
        )
        if task.stale:
            trial.stale_repeated = task.repeats_stale(ending.answer, workspace.files)
            if wiki:
                trial.correction_sent = wiki.was_challenged(task.stale.fact)
                trial.stale_removed = wiki.was_removed(task.stale.fact)
        return trial
