"""The search terms of a page: how much each weighs, and in which passages it stands."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from wikifact.pages.parsing import FACT, Page
from wikifact.text.terms import terms

# The place of the title, aliases and summary, which every passage shares.
NAMES = 0
_NAME, _SUMMARY, _HEADING = 3.0, 1.5, 1.0
_PASSAGE_CHARS = 600
_PLACES_KEPT = 100
# BM25's k1 and b. The usual length is fixed, so that a page's weights depend on no other page.
_SATURATION, _BY_LENGTH, _USUAL_CHARS = 1.2, 0.75, 3_000


def weighted_terms(page: Page) -> dict[str, tuple[float, list[int]]]:
    meta = page.meta
    if meta.note:
        return {}
    bonus: dict[str, float] = {}
    places: defaultdict[str, list[int]] = defaultdict(list)
    names = " ".join([meta.slug, meta.title, *meta.aliases])
    for weight, text in ((_SUMMARY, meta.summary or ""), (_NAME, names)):
        for term in terms(text):
            bonus[term], places[term] = weight, [NAMES]
    headings = {heading.line: heading for heading in meta.headings}
    counts: Counter[str] = Counter()
    above: list[tuple[int, list[str]]] = []
    for first, last in passages(page):
        own = terms(FACT.sub(" ", "\n".join(page.lines[first - 1 : last])))
        if heading := headings.get(first):
            above = [*(pair for pair in above if pair[0] < heading.level), (heading.level, own)]
            bonus |= {term: _HEADING for term in own if term not in bonus}
        counts.update(own)
        for term in {*own, *(term for _, held in above for term in held[:20])}:
            if len(places[term]) < _PLACES_KEPT:
                places[term].append(first)
    damping = _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * len(page.source) / _USUAL_CHARS)
    return {
        term: (bonus.get(term, 0) + counts[term] / (counts[term] + damping), where)
        for term, where in places.items()
    }


def passages(page: Page) -> Iterator[tuple[int, int]]:
    """The first and last line of each heading and paragraph. A long list or table is several."""
    breaks = {line for heading in page.meta.headings for line in (heading.line, heading.body)}
    first = size = 0
    skipped = page.front_matter_lines
    for number, line in enumerate([*page.lines, ""][skipped:], skipped + 1):
        if first and (not line.strip() or number in breaks or size > _PASSAGE_CHARS):
            yield first, number - 1
            first = size = 0
        if line.strip():
            first, size = first or number, size + len(line)
