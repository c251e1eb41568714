"""Checks quotes against a plain folder, which has no history to ask."""

from wikifact_cli.verify.cases import Case
from wikifact_cli.verify.checks import (
    NO_SUCH_DOCUMENT,
    by_file,
    in_place,
    look_elsewhere,
    lose,
    without_twins,
)
from wikifact_cli.verify.folder import Folder
from wikifact_cli.verify.following import guess, is_under
from wikifact_cli.verify.matching import Match
from wikifact_cli.verify.text import Skip, Text


def check_folder(folder: Folder, roots: list[str], cases: list[Case]) -> None:
    for case in cases:
        try:
            case.path = case.ref.path(roots)[0]
        except Skip as skip:
            case.skip(skip)
    homeless: list[Case] = []
    for text, group in by_file(cases, folder.read):
        for case in group:
            if text is None and case.quote.kind == "document" and not case.quote.repo:
                case.skip(NO_SUCH_DOCUMENT)
            elif text is None:
                homeless.append(case)
            elif match := _match(case, text):
                case.stands_at(case.path, text, match)
            else:
                lose(case, case.path, text, None)
    if homeless:
        look_elsewhere(dict.fromkeys(folder.paths, homeless), folder.read, cases)
    for case in homeless:
        if not case.found and case.quote.kind == "document":
            case.skip(NO_SUCH_DOCUMENT)
        case.found = case.found or "vanished"


def _match(case: Case, text: Text) -> Match | None:
    match = in_place(case, text)
    if match and is_under(case.quote.symbol, text, match):
        return match
    return guess(case.pattern, text, without_twins(case, text), case.ref)
