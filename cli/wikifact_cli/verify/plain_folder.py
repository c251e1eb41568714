"""Checks quotes against a plain folder, which has no history to ask."""

from datetime import UTC, datetime

from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.files import Folder
from wikifact_cli.checkout.moves import guess, is_under
from wikifact_cli.checkout.quotes import Match
from wikifact_cli.checkout.text import Text
from wikifact_cli.verify.checks import (
    NO_SUCH_DOCUMENT,
    QuoteCheck,
    by_file,
    in_place,
    look_elsewhere,
    mark_lost,
    still_open,
)
from wikifact_cli.verify.elsewhere import Lost, follow_quotes, worth_seeking
from wikifact_cli.verify.surroundings import compare, compare_all, copies_to_choose_from


def check_folder(folder: Folder, roots: list[str], checks: list[QuoteCheck]) -> None:
    for check in checks:
        try:
            check.path = check.ref.path(roots)[0]
        except Skip as skip:
            check.skip(skip)
    without_file: list[QuoteCheck] = []
    lost: list[Lost] = []
    for text, group in by_file(still_open(checks), folder.read):
        for check in group:
            if text is None and check.quote.kind == "document" and not check.quote.repo:
                check.skip(NO_SUCH_DOCUMENT)
            elif text is None:
                without_file.append(check)
            elif match := _match(check, text):
                check.stands_at(check.path, text, match)
                compare(check, text, None)
            else:
                mark_lost(check, check.path, text, None)
                lost.append(Lost.of(check, text))
    if without_file:
        look_elsewhere(dict.fromkeys(folder.paths, without_file), folder.read, checks)
    for check in still_open(without_file):
        if check.quote.kind == "document":
            check.skip(NO_SUCH_DOCUMENT)
        else:
            check.found = "vanished"
            lost.append(Lost.of(check, None))

    def before(each: Lost, path: str) -> Text | None:
        """A file that nothing has touched since the quote was taken is as it was then."""
        seen = each.check.quote.observed_at
        untouched = (
            each.has_file and seen and (folder.root / path).stat().st_ctime < seen.timestamp()
        )
        return folder.read(path) if untouched else None

    if sought := worth_seeking(lost):
        follow_quotes(sought, folder.paths, folder.read, before, checks)
    compare_all(checks, folder.read, None)
    for check in checks:
        if check.found == "changed":
            changed = (folder.root / check.now_in).stat().st_mtime
            check.changed_at = min(datetime.fromtimestamp(changed, UTC), datetime.now(UTC))


def _match(check: QuoteCheck, text: Text) -> Match | None:
    match = in_place(check, text)
    if match and is_under(check.quote.symbol, text, match):
        return match
    return guess(check.pattern, text, copies_to_choose_from(check, text), check.ref)
