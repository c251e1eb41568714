"""Files a claim from a checkout, with the facts that it may touch checked against their files."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.inputs import Submission
from wikifact.domain.validation import build
from wikifact.domain.verification import QuoteListing
from wikifact.domain.views import RequestView
from wikifact.errors import WikiFactError
from wikifact_cli.checkout.evidence import EvidenceReader
from wikifact_cli.checkout.files import Files
from wikifact_cli.checkout.quotes import Ref
from wikifact_cli.verify.run import batches, check_nearby

log = logging.getLogger(__name__)


def submit(
    client: Client, wiki: str, folder: Path, given: dict[str, Any], wait: float
) -> RequestView:
    """`given` holds a Submission's fields. A file piece may leave its text to its ref."""
    files = Files(folder)
    submission = build(
        Submission, EvidenceReader(files, client.settings.default_branches).for_submission(given)
    )
    recheck = Recheck(client, wiki, files)
    recheck.before(submission)
    request = client.submit(wiki, submission, wait)
    recheck.after(request)
    return request


class Recheck:
    """Verifies the few facts that one claim bears on. No failure of it fails the claim."""

    def __init__(self, client: Client, wiki: str, files: Files) -> None:
        self._client, self._wiki, self._files = client, wiki, files
        self._checked: set[str] = set()

    def before(self, submission: Submission) -> None:
        """The findings are filed first, so the claim is judged with them."""
        pieces = (piece for piece in submission.evidence if piece.kind in ("file", "document"))
        self._check(
            paths={path for piece in pieces if (path := Ref.parse(piece.ref).written)},
            facts=filter(None, (submission.corrects, submission.retracts)),
            near=submission.claim[: limits.QUERY_CHARS] or None,
        )

    def after(self, request: RequestView) -> None:
        nearest = {fact for one in (request, *request.parts) for fact in one.nearest}
        if unchecked := nearest - self._checked:
            self._check(facts=unchecked)

    def _check(
        self, paths: Collection[str] = (), facts: Iterable[str] = (), near: str | None = None
    ) -> None:
        if not self._files.is_project:
            return
        try:
            asked = {"path": sorted(paths), "fact": sorted(facts), "near": near}
            quotes = list(self._client.quotes(self._wiki, build(QuoteListing, asked)))
            if not quotes:
                return
            self._checked |= {quote.fact_id for quote in quotes}
            found = check_nearby(quotes, self._files.root, self._client.settings.default_branches)
            news = (
                finding for check in found.checks if check.is_news and (finding := check.finding())
            )
            for batch in batches(news):
                self._client.verify(self._wiki, found.findings(batch, urgent=True))
        except (WikiFactError, OSError) as error:
            log.info("Nearby facts were not checked: %s", error)
        except Exception:
            log.exception("Nearby facts were not checked")
