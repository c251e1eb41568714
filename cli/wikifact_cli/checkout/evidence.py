"""Reads the files that evidence cites, before it is sent. The CLI, stdio and hooks share it.

Arguments are taken as an agent sent them. What is malformed passes, for validation to explain.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from wikifact.domain import limits
from wikifact.domain.repos import repo_name, same_repo
from wikifact.errors import InvalidInput
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.anchors import Anchor
from wikifact_cli.checkout.branches import Stamp, Stamps, is_merged
from wikifact_cli.checkout.command_output import printed_lines
from wikifact_cli.checkout.files import IGNORED, File, Files
from wikifact_cli.checkout.git import Checkout, Objects
from wikifact_cli.checkout.identity import repository_of
from wikifact_cli.checkout.moves import Origin, follow
from wikifact_cli.checkout.quotes import Match, Pattern, is_blank
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.checkout.text import Text, normal

Fields = dict[str, Any]

_FOUND_BY_READING = ("checked", "symbol", "context")
_STAMPED = ("repo", "branch", "commit")
_ONE_RANGE = re.compile(r"\D*(\d+)(?:[-–]L?(\d+)|[:C]\d+)?[:)]?")
# Past this, a line is minified code or data, and no reader is helped by the rest of it.
_WIDENED_CHARS = 2_000


@dataclass(frozen=True)
class _Quote:
    """Words, and the lines of a file's version on which they stand."""

    words: str
    text: Text
    lines: range

    @property
    def anchor(self) -> Anchor:
        return self.text.outline.anchor(self.lines)

    @property
    def ref(self) -> str:
        last = f"-{self.lines.stop}" if len(self.lines) > 1 else ""
        return f"{self.text.path}:{self.lines.start + 1}{last}"

    def within(self, other: Text) -> "_Quote | None":
        """The same lines in another version. A copy of them under another key does not count."""
        if other.raw == self.text.raw:
            return self
        pattern, ref = Pattern(self.words), Ref(self.text.path, self.lines)
        if not (matches := pattern.find(self.text)):
            return None
        symbol, theirs = self.anchor.symbol, other.outline
        candidates = [
            match
            for match in pattern.find(other)
            if not (symbol and theirs.definitions) or theirs.anchor(match.lines).symbol == symbol
        ]
        origin = Origin(self.text, min(matches, key=ref.distance), matches)
        match = follow(origin, other, candidates, ref)
        return _Quote(self.words, other, match.lines) if match else None


class EvidenceReader:
    """It remembers what git said, so make one for each call."""

    def __init__(self, files: Files, default_branches: Collection[str]) -> None:
        self._files = files
        self._stamps = cache(lambda checkout: Stamps(checkout, default_branches))

    def for_tool(self, tool: str, given: Fields) -> Fields:
        return self.for_document(given) if tool == "ingest" else self.for_submission(given)

    def for_submission(self, given: Fields) -> Fields:
        """Raises InvalidInput for a quote that is not in its file, or lines that cannot be read."""
        pieces = _pieces(given.get("evidence"))
        if len(pieces) > limits.EVIDENCE_ITEMS:
            raise InvalidInput(f"evidence is over the limit of {limits.EVIDENCE_ITEMS} items")
        seen: list[object] = []
        for place, piece in enumerate(pieces, 1):
            if isinstance(piece, dict):
                room = limits.EVIDENCE_ITEMS - len(seen) - (len(pieces) - place)
                seen += self._as_file_quotes(piece, room) or [self._piece(piece)]
            else:
                seen.append(piece)
        if (scope := given.get("scope")) and (rooted := self._from_the_root(scope)) != scope:
            given = given | {"scope": rooted}
        return given if seen == pieces else given | {"evidence": seen}

    def _from_the_root(self, scope: object) -> object:
        """An agent knows its files by their absolute paths, and a teammate has other ones."""
        if isinstance(scope, list):
            return list(map(self._from_the_root, scope))
        root = f"{self._files.root.as_posix()}/"
        if isinstance(scope, str) and f"{scope}/".replace("\\", "/").startswith(root):
            return scope[len(root) - 1 :] or "/"
        return scope

    def for_document(self, given: Fields) -> Fields:
        """It is `checked` if its text is that of the file that it is named after.

        With no text, that file is read. Raises InvalidInput if it cannot be.
        """
        document = _without(given, ("checked",))
        name, words = given.get("name"), given.get("text")
        if not (isinstance(name, str) and _is_path(name)):
            return document
        files = self._files.named(name.strip(), root_first=True)
        own = self._of_its_repo(document, files)
        if words is None:
            if not (own and own[0].text):
                why = own[0].unread if own else "it names another repository"
                raise InvalidInput(f"{name} was not read: {why}. Send its text with its name")
            words = own[0].text.raw
            document = {"complete": True} | document | {"text": words}
        for file in own:
            if (
                file.text
                and isinstance(words, str)
                and normal(words).strip() == file.text.raw.strip()
            ):
                stamp, stands = self._stamp_of_whole(file.checkout, file.text)
                found = {"name": file.path} | ({"checked": True} if stands else {})
                return _restamped(document, stamp) | found
        # A text that is no file of the checkout is on no branch, and could never reach another.
        return self._unchecked(document, files[0].checkout, on_a_branch=bool(files[0].text))

    def _as_file_quotes(self, given: Fields, room: int) -> list[Fields]:
        """What `grep` or `cat` printed can be checked again, once it is known as a file's lines."""
        command, output = given.get("ref"), given.get("text")
        if not _is_command(given):
            return []
        if not (isinstance(command, str) and isinstance(output, str)):
            return []
        if len(command) > limits.REF_CHARS or len(output) > limits.QUOTE_CHARS:
            return []
        printed = printed_lines(self._files, command.strip(), output)
        files = [file for file, _ in printed]
        if len(printed) > room or self._of_its_repo(given, files) != files:
            return []
        piece = _without(given, _FOUND_BY_READING) | {"kind": "file"}
        quotes = [(file, _whole_lines(file.text, lines)) for file, lines in printed if file.text]
        if sum(len(quote.words) for _, quote in quotes) > limits.QUOTE_CHARS:
            return []
        return [self._checked(piece, file, quote) for file, quote in quotes]

    def _piece(self, given: Fields) -> Fields:
        piece = _without(given, _FOUND_BY_READING)
        ref, words = piece.get("ref"), piece.get("text")
        by_reference = words is None or (isinstance(words, str) and not words.strip())
        kind = str(piece.get("kind", "file" if by_reference else None)).strip().lower()
        if kind == "command":
            return self._unchecked(piece, self._files.checkout)
        if kind not in ("file", "document") or not isinstance(ref, str) or not _is_path(ref):
            return piece
        place = Ref.parse(ref.strip())
        # An earlier reading has made the path start at the root.
        named = self._files.named(place.written, root_first=bool(given.get("checked")))
        files = self._of_its_repo(piece, named)
        if by_reference and kind == "file":
            if not files:
                raise _needs_a_quote(ref, "it names another repository")
            return {"kind": kind} | self._checked(piece, files[0], _cited(files[0], ref, place))
        if not files or not isinstance(words, str) or len(words) > limits.QUOTE_CHARS:
            return piece
        for file in files:
            if file.text and (quote := _found(file.text, words, place)):
                return self._checked(piece, file, quote)
        file = files[0]
        if kind == "file" and file.text and not self._may_be_from_elsewhere(piece, file):
            raise InvalidInput(
                f"the quote is not in {file.path}, so nothing was sent. Read the file again, then"
                f" cite its lines as {file.path}:FIRST-LAST with no quote, or quote them exactly"
            )
        suffix = ref.strip().removeprefix(place.written)
        piece |= {"ref": file.path + suffix}
        return self._unchecked(piece, file.checkout, on_a_branch=file.unread != IGNORED)

    def _of_its_repo(self, given: Fields, files: list[File]) -> list[File]:
        repo = given.get("repo")
        return [f for f in files if not repo or self._is_named(f.checkout, str(repo))]

    def _is_named(self, checkout: Checkout | None, repo: str) -> bool:
        """A checkout also goes by its upstream's name, and by those that it had before."""
        if same_repo(repo, self._repo(checkout)):
            return True
        return checkout is not None and repository_of(checkout).is_named(repo)

    def _repo(self, checkout: Checkout | None) -> str:
        """A plain folder is named as verify names it, or a check in another would doubt it."""
        return self._stamps(checkout).repo if checkout else repo_name(str(self._files.root))

    def _checked(self, piece: Fields, file: File, quote: _Quote) -> Fields:
        stamp, quote = self._where_it_stands(file.checkout, quote)
        anchor = quote.anchor
        found = {"symbol": anchor.symbol, "context": anchor.context, "checked": True}
        seen = {"ref": quote.ref, "text": quote.words, **found}
        return _restamped(piece, stamp) | {field: value for field, value in seen.items() if value}

    def _where_it_stands(self, checkout: Checkout | None, quote: _Quote) -> tuple[Stamp, _Quote]:
        """The quote's lines are counted in the commit that the stamp names."""
        if checkout is None:
            return {"repo": self._repo(None)}, quote
        for committed, stamp, _ in self._versions(checkout, quote.text.path):
            if there := quote.within(committed):
                return stamp, there
        return self._stamps(checkout).uncommitted(), quote

    def _stamp_of_whole(self, checkout: Checkout | None, text: Text) -> tuple[Stamp, bool]:
        """And whether the default branch has the file as it is."""
        if checkout is None:
            return {}, True
        for committed, stamp, stands in self._versions(checkout, text.path):
            if committed.raw == text.raw:
                return stamp, stands
        return self._stamps(checkout).uncommitted(), False

    def _versions(self, checkout: Checkout, path: str) -> Iterator[tuple[Text, Stamp, bool]]:
        """The file on the default branch and then at HEAD, its stamp, and whether it is merged."""
        stamps = self._stamps(checkout)
        for tip, stamp in ((stamps.default, stamps.merged), (stamps.head, stamps.unmerged)):
            if tip and (committed := _committed(checkout, tip.commit, path)):
                yield committed, stamp(tip), tip is stamps.default

    def _may_be_from_elsewhere(self, piece: Fields, file: File) -> bool:
        """Whether it names a commit or branch that holds the quote, or that cannot be read here."""
        if is_blank(piece["text"]):
            return True
        revision = str(piece.get("commit") or piece.get("branch") or "")
        if not (revision and revision.isprintable() and file.checkout):
            return False
        with closing(Objects(file.checkout)) as objects:
            if not (commit := objects.commit(revision)):
                return True
        then = _committed(file.checkout, commit, file.path)
        return bool(then and Pattern(piece["text"]).find(then))

    def _unchecked(
        self, given: Fields, checkout: Checkout | None, on_a_branch: bool = True
    ) -> Fields:
        """What the agent gave is kept, and is not mixed with a stamp that disagrees."""
        if checkout is None:
            return given
        stamps = self._stamps(checkout)
        stamp = stamps.of_output() if _is_command(given) else stamps.checked_out()
        if not (on_a_branch or is_merged(stamp)):
            stamp = {"repo": stamp["repo"]}
        if given.get("repo") and not self._is_named(checkout, str(given["repo"])):
            return given
        if given.get("branch") and given["branch"] != stamp.get("branch"):
            stamp = {"repo": stamp["repo"]}
        return given | {field: value for field, value in stamp.items() if not given.get(field)}


def _pieces(evidence: object) -> list[object]:
    """A list, one bare piece, or either as JSON."""
    if isinstance(evidence, str):
        try:
            evidence = json.loads(evidence)
        except (ValueError, RecursionError):
            return []
    return evidence if isinstance(evidence, list) else [evidence]


def _is_command(piece: Fields) -> bool:
    return str(piece.get("kind")).strip().lower() == "command"


def _is_path(ref: str) -> bool:
    ref = ref.strip().removeprefix("file://")
    return 0 < len(ref) <= limits.REF_CHARS and "://" not in ref and ref.isprintable()


def _without(given: Fields, fields: Collection[str]) -> Fields:
    return {field: value for field, value in given.items() if field not in fields}


def _restamped(given: Fields, stamp: Stamp) -> Fields:
    return _without(given, _STAMPED) | stamp


def _needs_a_quote(ref: str, why: str) -> InvalidInput:
    return InvalidInput(
        f"{ref} was not read: {why}. Cite a file of this project by its path from the root,"
        " or send the exact quote with the ref"
    )


def _cited(file: File, ref: str, place: Ref) -> _Quote:
    if not (text := file.text):
        raise _needs_a_quote(ref, file.unread)
    numbers = _ONE_RANGE.fullmatch(ref.strip().removeprefix(place.written))
    if not (place.lines and numbers) or int(numbers[2] or numbers[1]) < int(numbers[1]):
        raise InvalidInput(
            f"{ref} names no range of lines; cite one as {file.path}:FIRST-LAST, counted from 1,"
            " and each further range as a ref of its own"
        )
    if place.lines.stop > len(text.lines):
        raise InvalidInput(
            f"{ref} goes past the end of the file, whose last line is {len(text.lines)};"
            " read it again, and cite the lines as they are now"
        )
    if not (written := [n for n in place.lines if text.lines[n].strip()]):
        raise InvalidInput(f"{ref} is blank; cite the lines that show the claim")
    quote = _whole_lines(text, range(written[0], written[-1] + 1))
    if len(quote.words) > limits.QUOTE_CHARS:
        raise InvalidInput(
            f"{ref} is over the limit of {limits.QUOTE_CHARS:,} characters; cite fewer lines,"
            " or send the part that shows the claim as a quote"
        )
    return quote


def _found(text: Text, words: str, place: Ref) -> _Quote | None:
    pattern = Pattern(words)
    match: Match | None = min(pattern.find(text), key=place.distance, default=None)
    if match is None:
        return None
    # `timeout = 30` would mislead the judge, where the line is `# timeout = 30` or goes on `* 60`.
    if match.flaw == "fragment" or (match.flaw == "comment" and not pattern.is_prose):
        whole = _whole_lines(text, match.lines)
        if len(whole.words) <= min(len(words) + _WIDENED_CHARS, limits.QUOTE_CHARS):
            return whole
    return _Quote(words, text, match.lines)


def _whole_lines(text: Text, lines: range) -> _Quote:
    return _Quote("\n".join(text.lines[lines.start : lines.stop]), text, lines)


def _committed(checkout: Checkout, commit: str, path: str) -> Text | None:
    with suppress(Skip), closing(Objects(checkout)) as objects:
        if path.isprintable() and (found := objects.blob(f"{commit}:{path}")):
            return Text.decode(found[1], path)
    return None
