"""Files a claim from a checkout, with the facts that it may touch checked against their files."""

import logging
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.documents import Document
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Submission
from wikifact.domain.validation import build
from wikifact.domain.verification import Quote, QuoteListing
from wikifact.domain.views import RequestView
from wikifact.errors import WikiFactError
from wikifact_cli.checkout.branches import as_behind, default_branch
from wikifact_cli.checkout.evidence import EvidenceReader
from wikifact_cli.checkout.files import Files
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.verify.run import batches, check_nearby

log = logging.getLogger(__name__)

Stamped = TypeVar("Stamped", Evidence, Document)


def submit(
    client: Client, wiki: str, folder: Path, given: dict[str, Any], wait: float
) -> RequestView:
    """`given` holds a Submission's fields. A file piece may leave its text to its ref."""
    files = Files(folder)
    submission = build(
        Submission, EvidenceReader(files, client.settings.default_branches).for_submission(given)
    )
    recheck = Recheck(client, wiki, files)
    request = client.submit(wiki, recheck.before(submission), wait)
    recheck.after(request)
    return request


class Recheck:
    """Verifies the few facts that one claim bears on. No failure of it fails the claim."""

    def __init__(self, client: Client, wiki: str, files: Files) -> None:
        self._client, self._wiki, self._files = client, wiki, files
        self._checked: set[str] = set()
        self._is_merged = cache(self._is_on_the_default_branch)

    def before(self, submission: Submission) -> Submission:
        """Files the findings first. The claim is stamped to wait if this clone is behind."""
        pieces = (piece for piece in submission.evidence if piece.kind in ("file", "document"))
        is_behind = self._check(
            paths={path for piece in pieces if (path := Ref.parse(piece.ref).written)},
            facts=filter(None, (submission.corrects, submission.retracts)),
            near=submission.claim[: limits.QUERY_CHARS] or None,
        )
        if not is_behind:
            return submission
        return submission.model_copy(update={"evidence": list(map(_behind, submission.evidence))})

    def before_ingest(self, document: Document) -> Document:
        """No finding is filed: the ingest itself tells what became of the document's quotes."""
        if not (document.commit and self._files.checkout):
            return document
        listing = QuoteListing(path=[document.name], spent=True)
        try:
            # A folder has many documents, and nearly all quotes are from commits that are here.
            quotes = list(filter(self._may_be_later, self._client.quotes(self._wiki, listing)))
            defaults = self._client.settings.default_branches
            if quotes and check_nearby(quotes, self._files.root, defaults).is_behind:
                return _behind(document)
        except (WikiFactError, OSError) as error:
            log.info("The document's facts were not checked: %s", error)
        return document

    def _may_be_later(self, quote: Quote) -> bool:
        commits = filter(None, (quote.commit, quote.verified_commit))
        was_seen = quote.checked or quote.verified_commit is not None
        return was_seen and not all(map(self._is_merged, commits))

    def _is_on_the_default_branch(self, commit: str) -> bool:
        checkout, defaults = self._files.checkout, self._client.settings.default_branches
        if not (checkout and commit.isalnum() and (tip := default_branch(checkout, defaults))):
            return False
        return checkout.ask("rev-list", "--count", "-1", commit, f"^{tip.commit}", "--") == "0"

    def after(self, request: RequestView) -> None:
        nearest = {fact for one in (request, *request.parts) for fact in one.nearest}
        if unchecked := nearest - self._checked:
            self._check(facts=unchecked)

    def _check(
        self, paths: Collection[str] = (), facts: Iterable[str] = (), near: str | None = None
    ) -> bool:
        """Return whether the wiki has seen a later commit of the default branch than this clone."""
        is_behind = False
        if not self._files.is_project:
            return False
        try:
            asked = {"path": sorted(paths), "fact": sorted(facts), "near": near, "spent": True}
            quotes = list(self._client.quotes(self._wiki, build(QuoteListing, asked)))
            if not quotes:
                return False
            self._checked |= {quote.fact_id for quote in quotes}
            found = check_nearby(quotes, self._files.root, self._client.settings.default_branches)
            is_behind = found.is_behind
            news = (
                finding for check in found.checks if check.is_news and (finding := check.finding())
            )
            for batch in batches(news):
                self._client.verify(self._wiki, found.findings(batch, urgent=True))
        except (WikiFactError, OSError) as error:
            log.info("Nearby facts were not checked: %s", error)
        except Exception:
            log.exception("Nearby facts were not checked")
        return is_behind


def _behind(stamped: Stamped) -> Stamped:
    return stamped.model_copy(update=as_behind(stamped.model_dump(include={"branch", "commit"})))
