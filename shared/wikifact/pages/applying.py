"""Applies changes to pages' sources, in memory."""

from collections.abc import Mapping, Sequence

from wikifact.errors import Conflict, InvalidInput
from wikifact.pages.inputs import PAGE_CHARS, Replacement, Step
from wikifact.pages.names import blob_sha, is_partial, partial_sha
from wikifact.pages.page import parse_page
from wikifact.pages.sections import superseded, with_section


def apply_changes(sources: Mapping[str, str], changes: Sequence[Step]) -> dict[str, str | None]:
    """Each changed page's source afterwards, or None if it is deleted."""
    after: dict[str, str | None] = {}
    for position, change in enumerate(changes):
        place, stored = f"changes.{position} ({change.slug})", sources.get(change.slug)
        if change.sha and stored is None:
            raise Conflict(f"{place}: the sha is stale: no page has this slug now")
        if change.sha:
            _check_sha(change.sha, blob_sha(stored or ""), change, place)
        source = _applied(after.get(change.slug, stored), change, place)
        if source is not None and not source.strip():
            raise InvalidInput(f"{place}: the page would be empty; to remove it, send delete")
        after[change.slug] = source
    return after


def _check_sha(given: str, sha: str, change: Step, place: str) -> None:
    if not (given == partial_sha(sha) if is_partial(given) else sha.startswith(given)):
        raise Conflict(f"{place}: the sha is stale: the page has changed; read it again")
    if is_partial(given) and change.content is not None:
        raise Conflict(
            f"{place}: the page was read only in part, so content would lose the rest; send edits"
        )


def _applied(source: str | None, change: Step, place: str) -> str | None:
    whole = change.content is not None
    if source is not None and not change.sha and (whole or change.delete):
        raise Conflict(f"{place}: the page exists; to overwrite or delete it, send its sha")
    if whole:
        return change.content
    source = change.if_missing if source is None else source
    if source is None:
        raise InvalidInput(f"{place}: no page has this slug; to create it, send content")
    if change.delete:
        return None
    for position, pair in enumerate(change.edits):
        source = _bounded(_replaced(source, pair, f"{place} edits.{position}"), place)
    for section in change.sections:
        source = _bounded(with_section(parse_page(change.slug, source), section), place)
    if change.supersede:
        source = _bounded(superseded(parse_page(change.slug, source), change.supersede), place)
    return source


def _replaced(source: str, pair: Replacement, place: str) -> str:
    first = source.find(pair.find)
    if first < 0:
        raise Conflict(f"{place}: find does not occur; copy it from the page's source exactly")
    # Not str.count, which misses occurrences that overlap.
    if (second := source.find(pair.find, first + 1)) >= 0:
        one, other = (source.count("\n", 0, at) + 1 for at in (first, second))
        raise InvalidInput(
            f"{place}: find occurs more than once (lines {one} and {other}); add words around it"
        )
    return source[:first] + pair.replace + source[first + len(pair.find) :]


def _bounded(source: str, place: str) -> str:
    if len(source) > PAGE_CHARS:
        raise InvalidInput(f"{place}: the page would be over {PAGE_CHARS:,} characters; split it")
    return source
