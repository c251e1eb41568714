"""Fetches a wiki's quotes, checks them, and sends back what was found."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.verification import Finding
from wikifact.errors import WikiFactError
from wikifact_cli.verify.report import Report
from wikifact_cli.verify.survey import survey

# JSON spends at most six bytes on a character of the basic plane, and twelve on any other.
_BYTES_A_CHARACTER = 12
_BYTES_A_FINDING = 200


def verify(client: Client, wiki: str, folder: Path, repo: str | None, send: bool) -> Report:
    found = survey(client.quotes(wiki), folder, repo, client.settings.default_branches)
    findings = (finding for case in found.cases if (finding := case.finding()))
    requests = []
    for batch in batches(findings) if send else ():
        request = client.verify(wiki, found.report(batch), math.inf)
        if request.status == "failed":
            raise WikiFactError(
                f"the wiki could not apply the findings ({request.reason});"
                f" see `wikifact show {request.id}`, then verify again"
            )
        requests.append(request.id)
    return Report.of(found, requests)


def batches(findings: Iterable[Finding]) -> Iterator[list[Finding]]:
    """Good news first, so that a fact whose support is replaced is never doubted in between."""
    batch: list[Finding] = []
    size = 0
    for finding in sorted(findings, key=lambda finding: finding.found != "present"):
        texts = (finding.ref, finding.lines, finding.symbol, finding.context, finding.leads)
        characters = sum(len(text or "") for text in texts)
        cost = _BYTES_A_FINDING + _BYTES_A_CHARACTER * characters
        if len(batch) == limits.FINDINGS or size + cost > limits.BULK_BODY_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(finding)
        size += cost
    if batch:
        yield batch
