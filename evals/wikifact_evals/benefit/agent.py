"""A small agent loop: one JSON action a step, until it finishes or runs out of steps."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files

from wikifact.errors import InvalidInput, NotFound
from wikifact.safety.secrets import mask
from wikifact_evals.benefit import actions
from wikifact_evals.benefit.wiki import TrialWiki
from wikifact_evals.benefit.workspace import Workspace
from wikifact_worker.judges.questions import JudgeUnavailable
from wikifact_worker.judges.remote.caller import Caller
from wikifact_worker.judges.remote.forms import Block, quote
from wikifact_worker.judges.remote.transport import NoAnswer

# How long one step may wait out rate limits and outages before the run stops.
PATIENCE_SECONDS = 90

Step = actions.PlainStep | actions.WikiStep


@dataclass(frozen=True)
class Ending:
    steps: int
    answer: str = ""
    # Why the agent did not finish.
    failure: str | None = None


@dataclass(frozen=True)
class Agent:
    caller: Caller
    max_steps: int
    sleep: Callable[[float], None] = time.sleep

    def work(self, task: str, workspace: Workspace, wiki: TrialWiki | None) -> Ending:
        history: list[Block] = [("task", task)]
        for number in range(1, self.max_steps + 1):
            try:
                step = self._next_step(history, self.max_steps - number + 1, wiki is not None)
            except NoAnswer as broken:
                return Ending(number, failure=str(broken))
            if isinstance(step.action, actions.Finish):
                return Ending(number, step.action.answer)
            result = mask(_perform(step.action, workspace, wiki))
            history += [(f"step_{number}", step.model_dump_json()), (f"result_{number}", result)]
        return Ending(self.max_steps, failure="It ran out of steps.")

    def _next_step(self, history: list[Block], left: int, has_wiki: bool) -> Step:
        prompts = files(__package__) / "prompts"
        parts = ("agent", "wiki") if has_wiki else ("agent",)
        system = "\n".join((prompts / f"{part}.txt").read_text("utf-8") for part in parts)
        user = f"{quote(history)}\nSteps left, with this one: {left}."
        shape: type[Step] = actions.WikiStep if has_wiki else actions.PlainStep
        waited = 0.0
        while True:
            try:
                return self.caller.ask("agent", system, user, shape, lambda step: step)
            except JudgeUnavailable as outage:
                waited += outage.retry_seconds
                if waited > PATIENCE_SECONDS:
                    raise
                self.sleep(outage.retry_seconds)


def _perform(action: actions.Action, workspace: Workspace, wiki: TrialWiki | None) -> str:
    try:
        match action:
            case actions.ListFiles():
                return workspace.list(action.folder)
            case actions.Grep():
                return workspace.grep(action.text)
            case actions.Read():
                return workspace.read(action.path, action.from_line)
            case actions.Write():
                return workspace.write(action.path, action.content)
            case actions.Edit():
                return workspace.edit(action.path, action.old, action.new)
            case actions.Search() if wiki:
                return wiki.search(action.query)
            case actions.Submit() if wiki:
                return wiki.submit(action)
    except (InvalidInput, NotFound) as refusal:
        return f"Refused: {refusal}"
    raise AssertionError(f"The step's schema does not offer {action.do}.")
