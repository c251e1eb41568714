"""Checks quotes against a default branch, with its history to say what became of them."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache

from wikifact.domain.verification import Quote
from wikifact_cli.checkout import OUTSIDE, Skip
from wikifact_cli.checkout.branches import UNCOMMITTED
from wikifact_cli.checkout.files import Folder
from wikifact_cli.checkout.moves import Origin, find_origin, follow, guess, is_under
from wikifact_cli.checkout.quotes import Match, masked_spans, spans_differ
from wikifact_cli.checkout.text import Text
from wikifact_cli.verify.checks import (
    NO_SUCH_DOCUMENT,
    Behind,
    QuoteCheck,
    by_file,
    in_place,
    look_elsewhere,
    mark_lost,
    still_open,
    without_twins,
)
from wikifact_cli.verify.elsewhere import Lost, follow_quotes, rarest_clues, worth_seeking
from wikifact_cli.verify.history import History, Tree
from wikifact_cli.verify.other_files import LostDefinition, add_leads, follow_definitions
from wikifact_cli.verify.surroundings import compare, compare_all, copies_to_choose_from

_CONTEXT_LINES = 3
# To ask git what has changed since a commit costs about as much as to read this many files.
_FILES_A_DIFF = 10
# With more words than this, git's search is slower than reading the files.
_WORDS_SOUGHT = 200
_UNMERGED = "it is from a branch that is not merged"
_UNSAVED = "it is only in unsaved work"
UNTRACKED = "git does not track the file"
_BEHIND = "it is from a commit that the default branch does not have here"
_VERIFIED_LATER = "it was verified in a later commit than this clone has; fetch, then verify again"


class BranchCheck:
    def __init__(
        self, branch: Tree, roots: list[str], checks: list[QuoteCheck], base: str | None = None
    ) -> None:
        self.branch, self.roots, self.checks = branch, roots, checks
        quotes = [check.quote for check in checks]
        self._verified_in = Counter(quote.verified_commit for quote in quotes)
        commits = [*self._verified_in, *(quote.commit for quote in quotes)]
        commits += (quote.change.commit for quote in quotes if quote.change)
        self.history = History(branch, filter(None, commits), base)
        folder = Folder(branch.checkout.root / branch.prefix, plain=False)
        self._read = lru_cache(maxsize=8)(branch.read)
        self._read_unsaved = lru_cache(maxsize=8)(
            lambda path: folder.read(path.removeprefix(branch.prefix))
        )
        self._is_ignored = cache(lambda path: branch.checkout.ignores(f"./{path}"))
        self._without_file: list[QuoteCheck] = []
        self._definitions: list[LostDefinition] = []
        self._lost: list[Lost] = []

    def run(self) -> None:
        for check in self.checks:
            try:
                self._name_file(check)
                self._skip_if_behind(check)
            except Skip as skip:
                check.skip(skip)
        # Most quotes are settled by the first pass, and their files' history is never read.
        self._each(self._if_unmoved)
        self.history.trace(
            self.branch.resolve(check.path) for check in self.checks if not check.found
        )
        self._each(self._by_history)
        self._look_elsewhere()
        still_lost = [each for each in self._definitions if each.check.found != "moved"]
        follow_definitions(self.branch, self.history, still_lost)
        self._follow_quotes()
        compare_all(self.checks, self._read, self.history)
        changed = [check for check in self.checks if check.found == "changed"]
        times = self.history.last_changed({self.branch.resolve(check.now_in) for check in changed})
        for check in changed:
            check.changed_at = times.get(self.branch.resolve(check.now_in))
        # A partial clone would have to fetch every file.
        if not self.history.partial:
            add_leads(self.branch, self.checks)
        # Last, so that neither new lines nor leads carry the new secret off.
        for check in self.checks:
            if check.stands and self._has_another_secret(check):
                check.found, check.now_at, check.deleted = "vanished", None, False
                check.change, check.reverted, check.respelt = None, False, None

    def _each(self, step: Callable[[QuoteCheck, Text | None], None]) -> None:
        for text, group in by_file(still_open(self.checks), self._read):
            self.history.forget_texts()
            for check in group:
                try:
                    step(check, text)
                except Skip as skip:
                    check.skip(skip)

    def _name_file(self, check: QuoteCheck) -> None:
        """In a subfolder, a ref may start there or at the repository's root."""
        prefix, entries = self.branch.prefix, self.branch.entries
        check.path, absolute = check.ref.path(self.roots)
        below = posixpath.normpath(prefix + check.path)
        if prefix and not absolute and (below in entries or not check.path.startswith(prefix)):
            check.ambiguous = check.path in entries or below not in entries
            check.path, check.implied = below, prefix

    def _skip_if_behind(self, check: QuoteCheck) -> None:
        quote, ancestry = check.quote, self.history.ancestry(check.quote.verified_commit)
        if self.history.ancestry(quote.commit) == "newer":
            raise Behind(_BEHIND)
        check.follows = ancestry in ("merged", "dropped")
        if check.follows or not quote.verified_commit_at:
            return
        # A commit that is not here is yet to be fetched, or was rewritten. Only time tells which.
        if ancestry == "newer" or self.branch.shared_at <= quote.verified_commit_at:
            check.file_known = check.path in self.branch.entries
            raise Behind(_VERIFIED_LATER)

    def _has_another_secret(self, check: QuoteCheck) -> bool:
        if not check.secrets or check.quote.branch == UNCOMMITTED:
            return False
        then = self.history.at(check.quote.commit, self.branch.resolve(check.path))
        if not then or not (origin := find_origin(check.pattern, check.ref, then, ())):
            return False
        return spans_differ(masked_spans(check.pattern, then, origin.own), check.secrets)

    def _if_unmoved(self, check: QuoteCheck, text: Text | None) -> None:
        if not text or not (match := in_place(check, text)):
            return
        if self._is_as_last_seen(check, text.path):
            check.stands_at(check.path, text, match)
            # So most files are never parsed.
            if not (check.quote.symbol and check.quote.fingerprint):
                compare(check, text, self.history)
            return
        # A twin may have slid into its place, which only the quote's commit or symbol can show.
        then = self.history.at(check.quote.commit, text.path)
        around = slice(max(match.first - _CONTEXT_LINES, 0), match.last + 1)
        if then and then.raw == text.raw:
            is_own = True
        elif then and in_place(check, then):
            is_own = then.lines[around] == text.lines[around]
        else:
            is_own = is_under(check.quote.symbol, text, match)
        if is_own:
            check.stands_at(check.path, text, match)
            compare(check, text, self.history)

    def _is_as_last_seen(self, check: QuoteCheck, path: str) -> bool:
        """Whether the last look found the quote in the very same file."""
        quote, commit = check.quote, check.quote.verified_commit
        if not (commit and check.follows and quote.checked and quote.anchored):
            return False
        if quote.vanished or quote.past or self._verified_in[commit] < _FILES_A_DIFF:
            return False
        return path not in self.history.touched_since(commit)

    def _by_history(self, check: QuoteCheck, text: Text | None) -> None:
        path, history = self.branch.resolve(check.path), self.history
        check.tracked = path in self.branch.entries or history.has_merged(path)
        check.file_known |= history.knows(path) or os.path.lexists(self.branch.checkout.root / path)
        origin = check.origin = self._origin(check, path)
        successors = [(check.path, text)] if text else []
        for name in history.renamed_to(path):
            if text and not name.startswith(self.branch.prefix):
                continue
            successors += [(name, renamed)] if (renamed := self._read(name)) else []
        for name, now in successors:
            if match := self._match(check, origin, now):
                check.stands_at(name, now, match)
                compare(check, now, history)
                return
        self._judge_absence(check, path, origin)
        # All that a shallow clone has may be the present version, with a copy of the quote in it.
        if origin and text and origin.text.raw == text.raw and not history.complete:
            origin = check.origin = None
        if check.found == "vanished" and successors:
            mark_lost(check, *successors[0], origin)
        if not successors:
            self._without_file.append(check)
        if check.found != "unanchored":
            left = successors[0][1] if successors else None
            self._lost.append(Lost.of(check, left, self._last_holding(check, path)))
        # Only the quote's own commit shows that the other file did not hold it all along.
        if origin and history.complete and history.ancestry(check.quote.commit) == "merged":
            definition = LostDefinition.of(check, origin, successors[0][1] if successors else None)
            self._definitions += [definition] if definition else []

    def _last_holding(self, check: QuoteCheck, path: str) -> str | None:
        """A commit that had the quote, and whose other files can be read."""
        history, stamp = self.history, check.quote.commit
        if history.partial or not check.origin:
            return None
        if history.ancestry(stamp) == "merged" and _holds(check, history.at(stamp, path)):
            return stamp
        return history.last_holding(path, lambda text: _holds(check, text))

    def _follow_quotes(self) -> None:
        history, lost = self.history, worth_seeking(self._lost)
        paths = {
            path
            for since in {each.since for each in lost}
            if since
            for path in history.touched_since(since)
        }
        if undated := [each for each in lost if not each.since]:
            paths.update(self._files_with(list(rarest_clues(undated))))
        present = [path for path in self.branch.paths if path in paths] if paths else []

        def before(each: Lost, path: str) -> Text | None:
            return history.at(each.since, path)

        follow_quotes(lost, present, self._read, before, self.checks)

    def _files_with(self, words: list[str]) -> list[str]:
        # In a partial clone, the search would stop at the first file that is missing.
        if len(words) > _WORDS_SOUGHT or self.history.partial:
            return self.branch.paths
        search = ("grep", "-lziFI", "--no-color", "--full-name", *(f"-e{word}" for word in words))
        listed = self.branch.checkout.run(*search, self.branch.commit, "--", empty=1)
        return [hit.partition(":")[2] for hit in listed.split("\0")]

    def _origin(self, check: QuoteCheck, path: str) -> Origin | None:
        stamp, history = check.quote.commit, self.history
        if check.quote.branch == UNCOMMITTED:
            # The same words may have stood there long ago, or under another key all along.
            later = (
                text for text in history.versions(path, since=stamp) if _holds_own(check, text)
            )
            return find_origin(check.pattern, check.ref, None, later)
        merged = history.ancestry(stamp) in ("merged", "dropped")
        stamped = history.at(stamp, path) if merged else None
        if (symbol := check.quote.symbol) and not _holds(check, stamped):
            own = find_origin(check.pattern, check.ref, None, history.versions(path), symbol)
            if own:
                return own
        return find_origin(check.pattern, check.ref, stamped, history.versions(path))

    def _match(self, check: QuoteCheck, origin: Origin | None, text: Text) -> Match | None:
        # A shallow clone's oldest version need not be the one that was quoted.
        if origin and (self.history.complete or origin.text.raw != text.raw):
            return follow(origin, text, check.pattern.find(text), check.ref)
        return guess(check.pattern, text, copies_to_choose_from(check, text), check.ref)

    def _judge_absence(self, check: QuoteCheck, path: str, origin: Origin | None) -> None:
        quote, history = check.quote, self.history
        if quote.branch == UNCOMMITTED:
            if origin is None:
                raise Skip(_UNSAVED)
            check.found = "vanished"
            return
        ancestry = history.ancestry(quote.commit)
        on_default = quote.branch in self.branch.default_names
        if ancestry == "unknown" and self._may_be_yet_to_come(check, origin):
            raise Behind(_BEHIND)
        if origin is None:
            if check.ambiguous:
                raise Skip(OUTSIDE)
            if quote.kind == "document" and not check.file_known:
                raise Skip(NO_SUCH_DOCUMENT)
            if any(_holds(check, text) for text in history.unmerged_versions(path)):
                raise Skip(_UNMERGED)
            if (quote.branch and not on_default) or ancestry == "unmerged":
                raise Skip(_UNMERGED)
            if not check.tracked and (check.file_known or self._is_ignored(path)):
                raise Skip(UNTRACKED)
        # Unsaved work can also bring back words that the file had long ago.
        then = history.at(quote.commit, path)
        uncommitted = origin is None or (then and not _holds(check, then))
        if (
            uncommitted
            and _holds(check, self._unsaved(path))
            and not _holds(check, self._read(path))
        ):
            raise Skip(_UNSAVED)
        check.found = "unanchored" if origin is None and history.complete else "vanished"

    def _may_be_yet_to_come(self, check: QuoteCheck, origin: Origin | None) -> bool:
        """For a quote whose commit this clone lacks: a rebase or a squash may have replaced it."""
        quote = check.quote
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
        for path in self.branch.paths if self._without_file else ():
            named[posixpath.basename(path)].append(path)
        sought: dict[str, list[QuoteCheck]] = defaultdict(list)
        for check in self._without_file:
            paths = self.history.added_in_place_of(check.path)
            if not check.file_known:
                tail = "/" + check.path.removeprefix(check.implied)
                paths = [path for path in named[posixpath.basename(tail)] if path.endswith(tail)]
            for path in dict.fromkeys(paths):
                sought[path].append(check)
        look_elsewhere(sought, self._read, self.checks)


def lacks_a_loss(branch: Tree, quotes: Iterable[Quote]) -> bool:
    """Whether one of the quotes was lost in a commit that this clone has yet to fetch."""
    later = {
        quote.verified_commit
        for quote in quotes
        if quote.verified_commit and quote.verified_commit_at
        if branch.shared_at <= quote.verified_commit_at
    }
    if not later:
        return False
    history = History(branch, later)
    return any(history.ancestry(commit) not in ("merged", "dropped") for commit in later)


def _holds_own(check: QuoteCheck, text: Text) -> bool:
    return bool(without_twins(check, text))


def _holds(check: QuoteCheck, text: Text | None) -> bool:
    return text is not None and bool(check.pattern.find(text))
