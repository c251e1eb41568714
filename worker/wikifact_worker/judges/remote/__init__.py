"""A judge that asks a language model: Claude, or any OpenAI-compatible endpoint."""

from wikifact_worker.judges.remote.catalogue import LADDER, Rung

__all__ = ["LADDER", "Rung"]
