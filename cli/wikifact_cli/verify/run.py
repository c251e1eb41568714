"""Fetches a wiki's quotes, checks them against a folder, and sends back what was found."""

import math
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.questions import Answer, Answers, Question, QuestionListing
from wikifact.domain.repos import repo_name
from wikifact.domain.verification import Finding, Quote, QuoteListing
from wikifact.domain.views import RequestView
from wikifact.errors import InvalidInput, WikiFactError
from wikifact_cli.checkout.branches import NO_DEFAULT, default_branch, head
from wikifact_cli.checkout.files import Folder
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.identity import Repository, repository_of
from wikifact_cli.checkout.quotes import is_blank
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.verify.checks import QuoteCheck, Verification
from wikifact_cli.verify.default_branch import UNTRACKED, BranchCheck, lacks_a_loss
from wikifact_cli.verify.history import Tree
from wikifact_cli.verify.plain_folder import check_folder
from wikifact_cli.verify.report import Report, affected

# JSON spends at most six bytes on a character of the basic plane, and twelve on any other.
_BYTES_A_CHARACTER = 12
_BYTES_A_FINDING = 300


def verify(client: Client, wiki: str, folder: Path, repo: str | None, send: bool) -> Report:
    quotes = client.quotes(wiki, QuoteListing(spent=True))
    found = check_quotes(quotes, folder, repo, client.settings.default_branches)
    findings = (finding for check in found.checks if (finding := check.finding()))
    requests = []
    for batch in batches(findings) if send else ():
        requests.append(_done(client.verify(wiki, found.findings(batch), math.inf)))
    if not send:
        return Report.of(found, requests)
    ids = list(affected(found))
    pages = (ids[start : start + limits.PATHS] for start in range(0, len(ids), limits.PATHS))
    after = [quote for page in pages for quote in client.quotes(wiki, QuoteListing(fact=page))]
    return Report.of(found, requests, after)


def retire_deleted(client: Client, wiki: str, report: Report, conversation: str | None) -> None:
    """Answer `false` for each fact whose code is deleted, and that has no other evidence."""
    deleted = set(report.deleted)
    asked = {
        question.fact_ids[0]: Answer(question=question.id, choice="false")
        for question in (_changed_questions(client, wiki) if deleted else ())
        if question.fact_ids[0] in deleted and not (question.evidence or question.premises)
    }
    answers, retired = list(asked.values()), set()
    for start in range(0, len(answers), limits.ANSWERS):
        some = Answers(answers=answers[start : start + limits.ANSWERS], conversation=conversation)
        request = client.answer(wiki, some, math.inf)
        report.retirements.append(_done(request))
        retired.update(request.fact_ids)
    report.retired = [fact for fact in report.doubted if fact.fact_id in retired]
    report.doubted = [fact for fact in report.doubted if fact.fact_id not in retired]
    report.deleted = []


def _changed_questions(client: Client, wiki: str) -> Iterator[Question]:
    listing = QuestionListing(kind="changed", limit=limits.PAGE_QUESTIONS)
    while True:
        page = client.questions(wiki, listing)
        yield from page.questions
        if page.next is None:
            return
        listing.cursor = page.next


def _done(request: RequestView) -> str:
    if request.status == "failed":
        raise WikiFactError(
            f"the wiki could not apply the findings ({request.reason});"
            f" see `wikifact show {request.id}`, then verify again"
        )
    return request.id


def batches(findings: Iterable[Finding]) -> Iterator[list[Finding]]:
    """Good news first, so that a fact whose support is replaced is never doubted in between."""
    batch: list[Finding] = []
    size = 0
    for finding in sorted(findings, key=lambda finding: finding.found != "present"):
        texts = (finding.ref, finding.lines, finding.symbol, finding.context, finding.leads)
        asked = finding.change.model_dump_json() if finding.change else None
        characters = sum(
            len(text or "") for text in (*texts, finding.fingerprint, finding.text, asked)
        )
        cost = _BYTES_A_FINDING + _BYTES_A_CHARACTER * characters
        if len(batch) == limits.FINDINGS or size + cost > limits.BULK_BODY_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(finding)
        size += cost
    if batch:
        yield batch


def check_quotes(
    quotes: Iterable[Quote], given: Path, repo: str | None, defaults: Collection[str]
) -> Verification:
    found = _check(quotes, given, repo, defaults)
    settle_strays(found.folder, found.checks)
    return found


def check_nearby(quotes: Iterable[Quote], folder: Path, defaults: Collection[str]) -> Verification:
    """For a few quotes, which cannot show whether the folder is the right one."""
    found = _check(quotes, folder, None, defaults)
    for check in found.checks:
        if not (check.quote.repo or check.file_known):
            check.skip("it names no repository, and its file is not here")
    _skip_untracked(found.checks)
    return found


@dataclass(frozen=True)
class Place:
    """The folder that is verified."""

    folder: Path
    repository: Repository
    checkout: Checkout | None
    # The folder's path in the checkout.
    prefix: str
    # Where an absolute ref may start.
    roots: list[str]

    @classmethod
    def of(cls, given: Path, repo: str | None) -> "Place":
        if not given.is_dir():
            raise InvalidInput(f"{given} is not a folder; name the one that the quotes are from")
        folder = given.resolve()
        checkout = _checkout_of(folder)
        name = repo_name(repo or str(folder))
        repository = repository_of(checkout) if checkout else None
        if repository is None or (repo and not repository.is_named(repo)):
            repository = Repository("", name, [name])
        # An absolute ref may spell the folder through a link, as the caller did.
        spellings = [folder, Path(os.path.normpath(given.absolute()))]
        if checkout is None:
            return cls(folder, repository, None, "", [path.as_posix() for path in spellings])
        prefix = Checkout(folder).ask("rev-parse", "--show-prefix") or ""
        return cls(folder, repository, checkout, prefix, _roots(checkout, spellings, prefix))

    def ours(self, checks: list[QuoteCheck]) -> list[QuoteCheck]:
        return _ours(checks, self.repository)

    @property
    def repo(self) -> str:
        return self.repository.repo


def _check(
    quotes: Iterable[Quote], given: Path, repo: str | None, defaults: Collection[str]
) -> Verification:
    place = Place.of(given, repo)
    quotes = list(quotes)
    checks = [QuoteCheck(quote) for quote in quotes if not quote.spent]
    ours = place.ours(checks)
    without_commit = Verification(place.folder, place.repo, None, None, None, checks)
    if place.checkout is None:
        check_folder(Folder(place.folder), place.roots, ours)
        return without_commit
    if default_branch(place.checkout, defaults) is None and head(place.checkout):
        for check in ours:
            check.skip(NO_DEFAULT)
        return without_commit
    tree = Tree(place.checkout, place.prefix, defaults)
    with closing(tree.objects):
        BranchCheck(tree, place.roots, ours).run()
        is_behind = lacks_a_loss(tree, _lost_here(quotes, place.repository, tree))
    found = Verification(
        place.folder, place.repo, tree.name, tree.commit, tree.committed_at, checks, is_behind
    )
    _leave_waiting(ours, found.is_behind)
    return found


def _lost_here(quotes: list[Quote], repository: Repository, tree: Tree) -> Iterator[Quote]:
    """Only its file shows that a quote which names no repository belongs here."""
    is_ours = cache(repository.is_named)
    for quote in quotes:
        is_lost = quote.spent or quote.past or quote.vanished
        if is_lost and (
            is_ours(quote.repo) if quote.repo else Ref.parse(quote.ref).written in tree.entries
        ):
            yield quote


def _leave_waiting(checks: list[QuoteCheck], is_behind: bool) -> None:
    """A waiting quote is missed nowhere. An old commit may hold it, though the branch does not."""
    for check in checks:
        has_landed = check.found in ("present", "moved") and not is_behind
        if check.quote.waiting and not has_landed:
            check.skip("it waits for its branch to be merged")


def settle_strays(folder: Path, checks: list[QuoteCheck]) -> None:
    """Of a whole wiki's quotes, those whose file is not here may be another folder's."""
    _guard_against_the_wrong_folder(folder, checks)
    _skip_untracked(checks)


def _skip_untracked(checks: list[QuoteCheck]) -> None:
    """It may be on the submitter's machine only. Until now it was a sign of the wrong folder."""
    for check in checks:
        if check.found == "unanchored" and not check.tracked:
            check.skip(UNTRACKED)


def _checkout_of(folder: Path) -> Checkout | None:
    checkout = Checkout.around(folder)
    if checkout is None and (folder / ".git").exists():
        # Read as a plain folder, its unsaved work would doubt shared facts.
        raise InvalidInput(
            f"git cannot read the checkout {folder}; see what `git status` says there"
        )
    if checkout and checkout.root != folder and Checkout(folder).ignores("."):
        return None
    return checkout


def _ours(checks: list[QuoteCheck], repository: Repository) -> list[QuoteCheck]:
    is_ours = cache(repository.is_named)
    for check in checks:
        if check.quote.repo and not is_ours(check.quote.repo):
            check.skip(f"it is from the repository {repo_name(check.quote.repo)}")
        elif is_blank(check.quote.text):
            check.skip("it has no words to look for")
    return [check for check in checks if not check.found]


def _roots(checkout: Checkout, spellings: list[Path], prefix: str) -> list[str]:
    """Where an absolute ref may start: in any worktree, the innermost first."""
    listed = checkout.run("worktree", "list", "--porcelain").split("\n")
    roots = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    folders = (f"{path.as_posix()}/" for path in spellings)
    roots += (path.removesuffix(prefix) for path in folders if path.endswith(prefix))
    return sorted(roots, key=len, reverse=True)


def _guard_against_the_wrong_folder(folder: Path, checks: list[QuoteCheck]) -> None:
    """Only its file shows that a quote which names no repository belongs here."""
    unnamed = [check for check in checks if not check.quote.repo]
    lost = [check for check in unnamed if check.found != "skipped"]
    if not lost or any(check.file_known for check in unnamed):
        return
    if not any(check.file_known for check in checks):
        raise InvalidInput(
            f"none of the files that the wiki quotes, such as {lost[0].ref.written}, is in"
            f" {folder}, so nothing was changed; name the folder that the quotes are from"
        )
    for check in lost:
        check.skip("it names no repository, and no such quote's file is here")
