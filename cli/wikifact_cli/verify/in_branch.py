"""Checks quotes against a default branch, with its history to say what became of them."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

from wikifact_cli.checkout.branches import UNCOMMITTED
from wikifact_cli.verify import checks
from wikifact_cli.verify.branch import Branch
from wikifact_cli.verify.cases import Case
from wikifact_cli.verify.folder import Folder
from wikifact_cli.verify.following import Origin, find_origin, follow, guess, is_under
from wikifact_cli.verify.history import History
from wikifact_cli.verify.leads import add_leads
from wikifact_cli.verify.masked_spans import differ, masked_spans
from wikifact_cli.verify.matching import Match
from wikifact_cli.verify.other_files import Departure, follow_departures
from wikifact_cli.verify.refs import OUTSIDE
from wikifact_cli.verify.text import Skip, Text

_CONTEXT_LINES = 3
_UNMERGED = "it is from a branch that is not merged"
_UNSAVED = "it is only in unsaved work"
UNTRACKED = "git does not track the file"
_BEHIND = "it is from a commit that the default branch does not have here"
_VERIFIED_LATER = "it was verified in a later commit than this clone has; fetch, then verify again"


class BranchCheck:
    def __init__(self, branch: Branch, roots: list[str], cases: list[Case]) -> None:
        self.branch, self.roots, self.cases = branch, roots, cases
        commits = (c for case in cases for c in (case.quote.commit, case.quote.verified_commit))
        self.history = History(branch, filter(None, commits))
        folder = Folder(branch.checkout.root / branch.prefix, plain=False)
        self._read = lru_cache(maxsize=8)(branch.read)
        self._read_unsaved = lru_cache(maxsize=8)(
            lambda path: folder.read(path.removeprefix(branch.prefix))
        )
        self._is_ignored = cache(lambda path: branch.checkout.ask("check-ignore", f"./{path}"))
        self._homeless: list[Case] = []
        self._departures: list[Departure] = []

    def run(self) -> None:
        for case in self.cases:
            try:
                self._name_file(case)
                self._skip_if_behind(case)
            except Skip as skip:
                case.skip(skip)
        # Most quotes are settled by the first pass, and their files' history is never read.
        self._each(self._if_unmoved)
        self.history.trace(self.branch.resolve(case.path) for case in self.cases if not case.found)
        self._each(self._by_history)
        self._look_elsewhere()
        still_lost = [each for each in self._departures if each.case.found != "moved"]
        follow_departures(self.branch, self.history, still_lost)
        # A partial clone would have to fetch every file.
        if not self.history.partial:
            add_leads(self.branch, self.cases)
        # Last, so that neither new lines nor leads carry the new secret off.
        for case in self.cases:
            if case.found in ("present", "moved") and self._has_another_secret(case):
                case.found, case.now_at = "vanished", None

    def _each(self, check: Callable[[Case, Text | None], None]) -> None:
        for text, group in checks.by_file(self.cases, self._read):
            self.history.forget_texts()
            for case in group:
                try:
                    check(case, text)
                except Skip as skip:
                    case.skip(skip)

    def _name_file(self, case: Case) -> None:
        """In a subfolder, a ref may start there or at the repository's root."""
        prefix, entries = self.branch.prefix, self.branch.entries
        case.path, absolute = case.ref.path(self.roots)
        below = posixpath.normpath(prefix + case.path)
        if prefix and not absolute and (below in entries or not case.path.startswith(prefix)):
            case.ambiguous = case.path in entries or below not in entries
            case.path, case.implied = below, prefix

    def _skip_if_behind(self, case: Case) -> None:
        quote, standing = case.quote, self.history.standing(case.quote.verified_commit)
        if self.history.standing(quote.commit) == "newer":
            raise Skip(_BEHIND)
        case.follows = standing in ("merged", "dropped")
        if case.follows or not quote.verified_commit_at:
            return
        # A commit that is not here is yet to be fetched, or was rewritten. Only time tells which.
        if standing == "newer" or self.branch.committed_at <= quote.verified_commit_at:
            case.at_home = case.path in self.branch.entries
            raise Skip(_VERIFIED_LATER)

    def _has_another_secret(self, case: Case) -> bool:
        if not case.secrets or case.quote.branch == UNCOMMITTED:
            return False
        then = self.history.at(case.quote.commit, self.branch.resolve(case.path))
        if not then or not (origin := find_origin(case.pattern, case.ref, then, ())):
            return False
        return differ(masked_spans(case.pattern, then, origin.own), case.secrets)

    def _if_unmoved(self, case: Case, text: Text | None) -> None:
        if not text or not (match := checks.in_place(case, text)):
            return
        # A twin may have slid into its place, which only the quote's commit or symbol can show.
        then = self.history.at(case.quote.commit, text.path)
        around = slice(max(match.first - _CONTEXT_LINES, 0), match.last + 1)
        if then and checks.in_place(case, then):
            is_own = then.lines[around] == text.lines[around]
        else:
            is_own = is_under(case.quote.symbol, text, match)
        if is_own:
            case.stands_at(case.path, text, match)

    def _by_history(self, case: Case, text: Text | None) -> None:
        path, history = self.branch.resolve(case.path), self.history
        case.tracked = path in self.branch.entries or history.has_merged(path)
        case.at_home |= history.knows(path) or os.path.lexists(self.branch.checkout.root / path)
        origin = self._origin(case, path)
        heirs = [(case.path, text)] if text else []
        for name in history.renamed_to(path):
            if text and not name.startswith(self.branch.prefix):
                continue
            heirs += [(name, renamed)] if (renamed := self._read(name)) else []
        for name, now in heirs:
            if match := self._match(case, origin, now):
                case.stands_at(name, now, match)
                return
        self._judge_absence(case, path, origin)
        if case.found == "vanished" and heirs:
            checks.lose(case, *heirs[0], origin)
        if not heirs:
            self._homeless.append(case)
        # Only the quote's own commit shows that the other file did not hold it all along.
        if origin and history.complete and history.standing(case.quote.commit) == "merged":
            departure = Departure.of(case, origin, heirs[0][1] if heirs else None)
            self._departures += [departure] if departure else []

    def _origin(self, case: Case, path: str) -> Origin | None:
        stamp, history = case.quote.commit, self.history
        if case.quote.branch == UNCOMMITTED:
            # The same words may have stood there long ago, or under another key all along.
            later = (text for text in history.versions(path, since=stamp) if _holds_own(case, text))
            return find_origin(case.pattern, case.ref, None, later)
        merged = history.standing(stamp) in ("merged", "dropped")
        stamped = history.at(stamp, path) if merged else None
        if (symbol := case.quote.symbol) and not _holds(case, stamped):
            own = find_origin(case.pattern, case.ref, None, history.versions(path), symbol)
            if own:
                return own
        return find_origin(case.pattern, case.ref, stamped, history.versions(path))

    def _match(self, case: Case, origin: Origin | None, text: Text) -> Match | None:
        # A shallow clone's oldest version need not be the one that was quoted.
        if origin and (self.history.complete or origin.text.raw != text.raw):
            return follow(origin, text, case.pattern.find(text), case.ref)
        return guess(case.pattern, text, checks.without_twins(case, text), case.ref)

    def _judge_absence(self, case: Case, path: str, origin: Origin | None) -> None:
        quote, history = case.quote, self.history
        if quote.branch == UNCOMMITTED:
            if origin is None:
                raise Skip(_UNSAVED)
            case.found = "vanished"
            return
        standing = history.standing(quote.commit)
        on_default = quote.branch in self.branch.default_names
        if standing == "unknown" and self._may_be_yet_to_come(case, origin):
            raise Skip(_BEHIND)
        if origin is None:
            if case.ambiguous:
                raise Skip(OUTSIDE)
            if quote.kind == "document" and not case.at_home:
                raise Skip(checks.NO_SUCH_DOCUMENT)
            if any(_holds(case, text) for text in history.unmerged_versions(path)):
                raise Skip(_UNMERGED)
            if (quote.branch and not on_default) or standing == "unmerged":
                raise Skip(_UNMERGED)
            if not case.tracked and (case.at_home or self._is_ignored(path)):
                raise Skip(UNTRACKED)
        # Unsaved work can also bring back words that the file had long ago.
        then = history.at(quote.commit, path)
        uncommitted = origin is None or (then and not _holds(case, then))
        if uncommitted and _holds(case, self._unsaved(path)) and not _holds(case, self._read(path)):
            raise Skip(_UNSAVED)
        case.found = "unanchored" if origin is None and history.complete else "vanished"

    def _may_be_yet_to_come(self, case: Case, origin: Origin | None) -> bool:
        """For a quote whose commit this clone lacks: a rebase or a squash may have replaced it."""
        quote = case.quote
        if origin is None and not self.history.shallow:
            return True
        if quote.branch and quote.branch not in self.branch.default_names:
            return False
        # A commit that was made after the quote was taken is no ancestor of the quote's own.
        return quote.observed_at is not None and self.branch.committed_at <= quote.observed_at

    def _unsaved(self, path: str) -> Text | None:
        """The working tree is read only to leave alone a quote that is from it."""
        with suppress(Skip):
            return self._read_unsaved(path)
        return None

    def _look_elsewhere(self) -> None:
        """Among the files added when its own was deleted, or those whose path ends in its ref."""
        named: dict[str, list[str]] = defaultdict(list)
        for path in self.branch.paths if self._homeless else ():
            named[posixpath.basename(path)].append(path)
        sought: dict[str, list[Case]] = defaultdict(list)
        for case in self._homeless:
            paths = self.history.added_in_place_of(case.path)
            if not case.at_home:
                tail = "/" + case.path.removeprefix(case.implied)
                paths = [path for path in named[posixpath.basename(tail)] if path.endswith(tail)]
            for path in dict.fromkeys(paths):
                sought[path].append(case)
        checks.look_elsewhere(sought, self._read, self.cases)


def _holds_own(case: Case, text: Text) -> bool:
    return bool(checks.without_twins(case, text))


def _holds(case: Case, text: Text | None) -> bool:
    return text is not None and bool(case.pattern.find(text))
