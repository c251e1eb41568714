"""The claim check without a model: it splits and refuses only where the form leaves no doubt."""

from wikifact_worker.judges.local.claims.check import check_claim

__all__ = ["check_claim"]
