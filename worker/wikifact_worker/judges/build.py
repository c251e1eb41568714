"""Choose the judge. Each mode imports only its own libraries, which are slow to load."""

from wikifact.domain.spending import Ledger
from wikifact.settings import Settings
from wikifact_worker.judges.questions import Judge
from wikifact_worker.judges.settings import JudgeSettings


def build_judge(settings: Settings, judge_settings: JudgeSettings, ledger: Ledger) -> Judge:
    """Raises InvalidInput for settings that cannot work. Calls no model."""
    if judge_settings.judge == "local":
        return _local_judge(settings)

    from wikifact_worker.judges.escalation import EscalatingJudge
    from wikifact_worker.judges.remote.connect import connect
    from wikifact_worker.judges.remote.judge import ModelJudge

    model = ModelJudge(connect(judge_settings, ledger))
    if judge_settings.judge == "model":
        return model
    return EscalatingJudge(_local_judge(settings), model)


def _local_judge(settings: Settings) -> Judge:
    from wikifact_worker.judges.local import LocalJudge

    return LocalJudge(settings)
