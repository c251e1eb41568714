"""Choose the judge. Each mode imports only its own libraries, which are slow to load."""

from typing import TYPE_CHECKING

from wikifact.domain.trace import Ledger
from wikifact.settings import Settings
from wikifact_worker.judges.questions import Judge
from wikifact_worker.judges.settings import JudgeSettings

if TYPE_CHECKING:
    from wikifact_worker.judges.remote.judge import ModelJudge


def build_judge(settings: Settings, judge_settings: JudgeSettings, ledger: Ledger) -> Judge:
    """Raises InvalidInput for settings that cannot work. Calls no model."""
    if judge_settings.judge == "local":
        return _local_judge(settings)

    from wikifact_worker.judges.escalation import EscalatingJudge

    model = build_model(judge_settings, ledger)
    if judge_settings.judge == "model":
        return model
    return EscalatingJudge(_local_judge(settings), model)


def build_model(judge_settings: JudgeSettings, ledger: Ledger) -> "ModelJudge":
    from wikifact_worker.judges.remote.connect import connect
    from wikifact_worker.judges.remote.judge import ModelJudge

    return ModelJudge(connect(judge_settings, ledger))


def _local_judge(settings: Settings) -> Judge:
    from wikifact_worker.judges.local.judge import LocalJudge

    return LocalJudge(settings)
