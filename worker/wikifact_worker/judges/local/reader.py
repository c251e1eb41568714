"""The model as the questions use it: a pair that was read lately is not read again."""

from functools import lru_cache

from wikifact_worker.judges.local.heads import summary
from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.model.nli import MAX_TOKENS, Nli

JUDGE = "local"
UNREADABLE = "The local judge reads only English and code."
# 12 KB each.
_REMEMBERED_PASSES = 1_024


class Reader:
    def __init__(self, nli: Nli) -> None:
        self._nli = nli
        self.count = nli.count
        self.read = lru_cache(_REMEMBERED_PASSES)(self._read)

    def fits(self, premise: str, hypothesis: str) -> bool:
        """Would one pass read all of both, beside its three markers?"""
        return self.count(premise) + self.count(hypothesis) + 3 <= MAX_TOKENS

    def _read(self, premise: str, hypothesis: str) -> Floats:
        return summary(self._nli.read(premise, hypothesis))
