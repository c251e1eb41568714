"""A purge is filed with its outcome, since a request that waited would have to hold the text."""

from wikifact.domain.requests import Verdict
from wikifact_worker.pipeline.case import Case, Rejected


def purge(_: Case) -> Verdict:
    """Only a record that lost its outcome gets here, as when it is sent back to be judged."""
    raise Rejected("a purge's text is not kept, so it cannot be repeated; run `wikifact purge`")
