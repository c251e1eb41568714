"""Everything that is wrong with a wiki's pages, with what the judge last said of their prose."""

from collections.abc import Iterator

from wikifact.domain.text import one_line
from wikifact.pages import validation
from wikifact.pages.cards import Problem
from wikifact.pages.views import Lint
from wikifact.safety.public import Rules, findings
from wikifact.store import page_checks, page_conflicts, page_index, pages, wiki_options
from wikifact.store.database import Connection

_QUOTED_CHARS = 200


def lint(db: Connection, wiki_id: int) -> Lint:
    cards, rules = page_index.cards(db, wiki_id), wiki_options.rules(db, wiki_id)
    facts = pages.shown_facts(db, wiki_id, {fact.text for card in cards for fact in card.facts})
    found = [*validation.structure(cards, facts), *validation.orphans(cards)]
    for conflict in page_conflicts.listing(db, wiki_id, settled_too=False):
        message = (
            f"{conflict.id} is open: {_quoted(conflict.existing)} or {_quoted(conflict.incoming)}"
        )
        found.append(Problem(kind="conflict", page=conflict.page, message=message))
    for row in page_checks.contradictions(db, wiki_id):
        message = f"the prose disagrees with [{row['fact_id']}] {_quoted(row['text'])}"
        found.append(
            Problem(kind="contradiction", page=row["slug"], line=row["line"], message=message)
        )
    if rules.public:
        found += _unsafe(db, wiki_id, rules)
    return Lint(
        pages=sum(not card.note for card in cards),
        problems=validation.presentable(found, rules),
        unchecked=len(page_checks.due(db, wiki_id, page_checks.state_of_facts(db, wiki_id))),
    )


def _unsafe(db: Connection, wiki_id: int, rules: Rules) -> Iterator[Problem]:
    """What was there before the wiki became public, or before a phrase was denied."""
    for page in pages.every_source(db, wiki_id):
        yield from (problem for problem, _ in validation.unsafe(page.slug, page.source, rules))
    for fact_id, text in page_checks.fact_texts(db, wiki_id):
        for found in findings(text, rules):
            yield Problem(
                kind="unsafe", page=fact_id, message=f"{found} in this fact or its evidence"
            )


def _quoted(text: str) -> str:
    line = one_line(text)
    return f'"{line}"' if len(line) <= _QUOTED_CHARS else f'"{line[:_QUOTED_CHARS]}…"'
