"""Checks quotes against a folder, and says what was found. It calls no wiki."""

import os
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

from wikifact.domain import limits
from wikifact.domain.repos import repo_name, same_repo
from wikifact.domain.validation import build
from wikifact.domain.verification import Finding, Findings, Quote
from wikifact.errors import InvalidInput
from wikifact_cli.checkout import Checkout
from wikifact_cli.verify.branch import Branch
from wikifact_cli.verify.cases import Case
from wikifact_cli.verify.folder import Folder
from wikifact_cli.verify.git import Git
from wikifact_cli.verify.in_branch import UNTRACKED, BranchCheck
from wikifact_cli.verify.in_folder import check_folder
from wikifact_cli.verify.readings import is_blank


@dataclass(frozen=True)
class Survey:
    folder: Path
    repo: str
    # These three are None for a plain folder.
    branch: str | None
    commit: str | None
    committed_at: datetime | None
    cases: list[Case]

    def report(self, findings: list[Finding], urgent: bool = False) -> Findings:
        earlier = {case.quote.verified_commit for case in self.cases if case.follows}
        given = {
            "findings": findings,
            "repo": self.repo or None,
            "commit": self.commit,
            "committed_at": self.committed_at,
            "follows": sorted(filter(None, earlier))[: limits.FINDINGS],
            "urgent": urgent,
        }
        return build(Findings, given)


def survey(
    quotes: Iterable[Quote], given: Path, repo: str | None, defaults: Collection[str]
) -> Survey:
    found = _survey(quotes, given, repo, defaults)
    _guard_against_the_wrong_folder(found.folder, found.cases)
    _skip_untracked(found.cases)
    return found


def survey_nearby(quotes: Iterable[Quote], folder: Path, defaults: Collection[str]) -> Survey:
    """For a few quotes, which cannot show whether the folder is the right one."""
    found = _survey(quotes, folder, None, defaults)
    for case in found.cases:
        if not (case.quote.repo or case.at_home):
            case.skip("it names no repository, and its file is not here")
    _skip_untracked(found.cases)
    return found


def _survey(
    quotes: Iterable[Quote], given: Path, repo: str | None, defaults: Collection[str]
) -> Survey:
    if not given.is_dir():
        raise InvalidInput(f"{given} is not a folder; name the one that the quotes are from")
    folder = given.resolve()
    checkout = _checkout_of(folder)
    name = repo_name(repo) if repo else checkout.repo() if checkout else repo_name(str(folder))
    cases = [Case(quote) for quote in quotes]
    ours = _ours(cases, name)
    # An absolute ref may spell the folder through a link, as the caller did.
    spellings = [folder, Path(os.path.normpath(given.absolute()))]
    if checkout is None:
        check_folder(Folder(folder), [path.as_posix() for path in spellings], ours)
        return Survey(folder, name, None, None, None, cases)
    with closing(Git(checkout.root)) as git:
        prefix = Checkout(folder).ask("rev-parse", "--show-prefix") or ""
        branch = Branch(checkout, git, prefix, defaults)
        BranchCheck(branch, _roots(git, spellings, prefix), ours).run()
    return Survey(folder, name, branch.name, branch.commit, branch.committed_at, cases)


def _skip_untracked(cases: list[Case]) -> None:
    """It may be on the submitter's machine only. Until now it was a sign of the wrong folder."""
    for case in cases:
        if case.found == "unanchored" and not case.tracked:
            case.skip(UNTRACKED)


def _checkout_of(folder: Path) -> Checkout | None:
    checkout = Checkout.around(folder)
    if checkout is None and (folder / ".git").exists():
        # Read as a plain folder, its unsaved work would doubt shared facts.
        raise InvalidInput(
            f"git cannot read the checkout {folder}; see what `git status` says there"
        )
    if checkout and checkout.root != folder and Checkout(folder).ask("check-ignore", "."):
        return None
    return checkout


def _ours(cases: list[Case], repo: str) -> list[Case]:
    is_ours = cache(lambda other: same_repo(other, repo))
    for case in cases:
        if case.quote.repo and not is_ours(case.quote.repo):
            case.skip(f"it is from the repository {repo_name(case.quote.repo)}")
        elif is_blank(case.quote.text):
            case.skip("it has no words to look for")
    return [case for case in cases if not case.found]


def _roots(git: Git, spellings: list[Path], prefix: str) -> list[str]:
    """Where an absolute ref may start: in any worktree, the innermost first."""
    listed = git.run("worktree", "list", "--porcelain").split("\n")
    roots = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    folders = (f"{path.as_posix()}/" for path in spellings)
    roots += (path.removesuffix(prefix) for path in folders if path.endswith(prefix))
    return sorted(roots, key=len, reverse=True)


def _guard_against_the_wrong_folder(folder: Path, cases: list[Case]) -> None:
    """Only its file shows that a quote which names no repository belongs here."""
    unnamed = [case for case in cases if not case.quote.repo]
    lost = [case for case in unnamed if case.found != "skipped"]
    if not lost or any(case.at_home for case in unnamed):
        return
    if not any(case.at_home for case in cases):
        raise InvalidInput(
            f"none of the files that the wiki quotes, such as {lost[0].ref.written}, is in"
            f" {folder}, so nothing was changed; name the folder that the quotes are from"
        )
    for case in lost:
        case.skip("it names no repository, and no such quote's file is here")
