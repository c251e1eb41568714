"""The default judge: code checks and a small inference model, joined by fitted heads."""

from wikifact_worker.judges.local.judge import LocalJudge
from wikifact_worker.judges.local.model.nli import Nli

__all__ = ["LocalJudge", "Nli"]
