"""Choose the judge. Each mode imports only its own libraries, which are slow to load."""

from typing import TYPE_CHECKING

from wikifact.domain.trace import Costs
from wikifact.settings import Settings
from wikifact_worker.judges.questions import Judge
from wikifact_worker.judges.settings import JudgeSettings

if TYPE_CHECKING:
    from wikifact_worker.judges.remote.judge import ModelJudge


def build_judge(settings: Settings, judge_settings: JudgeSettings, costs: Costs) -> Judge:
    """Raises InvalidInput for settings that cannot work. Calls no model."""
    if judge_settings.judge == "local":
        return _local_judge(settings)

    from wikifact_worker.judges.remote.judge import EscalatingJudge

    model = build_model(judge_settings, costs)
    if judge_settings.judge == "model":
        return model
    return EscalatingJudge(_local_judge(settings), model)


def build_model(judge_settings: JudgeSettings, costs: Costs) -> "ModelJudge":
    from wikifact_worker.judges.remote.connect import connect
    from wikifact_worker.judges.remote.judge import ModelJudge

    return ModelJudge(connect(judge_settings, costs))


def _local_judge(settings: Settings) -> Judge:
    from wikifact_worker.judges.local.judge import LocalJudge

    return LocalJudge(settings)
