"""The model as the questions use it: a pair that was read lately is not read again."""

from functools import lru_cache

from wikifact_worker.judges.local.heads import summary
from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.model.nli import MAX_TOKENS, Nli

JUDGE = "local"
COULD_NOT_TELL = "The local judge could not tell"
UNREADABLE = f"{COULD_NOT_TELL}: it reads only English and code."
# 16 KB each.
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
