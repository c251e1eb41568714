from wikifact.domain.requests import Verdict
from wikifact_worker.pipeline.case import Case


def purge(case: Case) -> Verdict:
    raise NotImplementedError
