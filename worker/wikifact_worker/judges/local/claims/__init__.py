"""The claim check without a model: rules of grammar over a dictionary of word forms."""

from wikifact_worker.judges.local.claims.check import check_claim

__all__ = ["check_claim"]
