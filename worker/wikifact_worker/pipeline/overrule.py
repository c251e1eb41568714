from wikifact.domain.requests import Verdict
from wikifact_worker.pipeline.case import Case


def retract(case: Case) -> Verdict:
    raise NotImplementedError


def revert(case: Case) -> Verdict:
    raise NotImplementedError
