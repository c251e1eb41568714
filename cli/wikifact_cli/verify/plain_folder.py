"""Checks quotes against a plain folder, which has no history to ask."""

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
    without_twins,
)


def check_folder(folder: Folder, roots: list[str], checks: list[QuoteCheck]) -> None:
    for check in checks:
        try:
            check.path = check.ref.path(roots)[0]
        except Skip as skip:
            check.skip(skip)
    without_file: list[QuoteCheck] = []
    for text, group in by_file(checks, folder.read):
        for check in group:
            if text is None and check.quote.kind == "document" and not check.quote.repo:
                check.skip(NO_SUCH_DOCUMENT)
            elif text is None:
                without_file.append(check)
            elif match := _match(check, text):
                check.stands_at(check.path, text, match)
            else:
                mark_lost(check, check.path, text, None)
    if without_file:
        look_elsewhere(dict.fromkeys(folder.paths, without_file), folder.read, checks)
    for check in without_file:
        if not check.found and check.quote.kind == "document":
            check.skip(NO_SUCH_DOCUMENT)
        check.found = check.found or "vanished"


def _match(check: QuoteCheck, text: Text) -> Match | None:
    match = in_place(check, text)
    if match and is_under(check.quote.symbol, text, match):
        return match
    return guess(check.pattern, text, without_twins(check, text), check.ref)
