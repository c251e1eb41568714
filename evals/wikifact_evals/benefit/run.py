"""Run each task without the wiki and with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from wikifact.client import Client
from wikifact.domain.trace import ModelCall
from wikifact.errors import Unavailable
from wikifact_evals.benefit.agent import Agent
from wikifact_evals.benefit.report import Pair, Report, Trial, summarize
from wikifact_evals.benefit.tasks import SeedFact, Task
from wikifact_evals.benefit.wiki import TrialWiki
from wikifact_evals.benefit.workspace import Workspace
from wikifact_worker.judges.questions import JudgeUnavailable
from wikifact_worker.judges.remote.connect import connect
from wikifact_worker.judges.settings import JudgeSettings


@dataclass
class RunLedger:
    calls: list[ModelCall] = field(default_factory=list)

    def record(self, call: ModelCall) -> None:
        self.calls.append(call)

    def spent_today(self) -> float:
        return sum(call.cost_usd for call in self.calls)


class Experiment:
    def __init__(
        self, settings: JudgeSettings, files: Mapping[str, str], max_steps: int, max_usd: float
    ) -> None:
        self._files = files
        self._max_usd = max_usd
        self._ledger = RunLedger()
        capped = settings.model_copy(update={"daily_cap_usd": max_usd})
        self._agent = Agent(connect(capped, self._ledger), max_steps)

    def run(self, client: Client, facts: Sequence[SeedFact], tasks: Iterable[Task]) -> Report:
        """An outage or the budget ends the run early; what was paid for is still reported."""
        pairs: list[Pair] = []
        stopped = None
        try:
            for task in tasks:
                wiki = TrialWiki(client, facts)
                pairs.append((self._trial(task, None), self._trial(task, wiki)))
        except (JudgeUnavailable, Unavailable) as outage:
            spent = self._ledger.spent_today() >= self._max_usd
            stopped = f"${self._max_usd:g} is spent; raise --max-usd." if spent else str(outage)
        return Report(
            model=self._agent.caller.rung("agent").model,
            rows=summarize(pairs),
            cost_usd=self._ledger.spent_today(),
            stopped=stopped,
            trials=[trial for pair in pairs for trial in pair],
        )

    def _trial(self, task: Task, wiki: TrialWiki | None) -> Trial:
        first_call = len(self._ledger.calls)
        workspace = Workspace(self._files)
        ending = self._agent.work(task.prompt, workspace, wiki)
        calls = self._ledger.calls[first_call:]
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
