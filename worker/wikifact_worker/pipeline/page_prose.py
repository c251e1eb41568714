"""Asks the judge whether pages' prose contradicts an active fact. No fact is changed by it.

The request only lists statements. Its parts judge a few each, behind all other work.
"""

import hashlib
from typing import Any

from wikifact.documents import extract
from wikifact.domain.requests import Part, Verdict
from wikifact.pages.page import FACT, Page, parse_page
from wikifact.pages.sections import SUPERSEDED
from wikifact.pages.showing import shown
from wikifact.search import hybrid
from wikifact.store import page_checks, pages
from wikifact_worker.judges.questions import Candidate, MatchScope, Relate
from wikifact_worker.pipeline.case import Case

STEP = "page_prose"
STATEMENTS_A_REQUEST = 2_000
_PAGES_A_REQUEST = 500
_STATEMENTS_A_PART = 8
_NEIGHBOURS = 3


def check(case: Case) -> Verdict:
    return _list_statements(case) if case.payload["check"] == "all" else _judge_part(case)


def _list_statements(case: Case) -> Verdict:
    db, wiki_id = case.db, case.changes.wiki.id
    state = page_checks.state_of_facts(db, wiki_id)
    parts: list[Part] = []
    silent: list[Page] = []
    listed = 0
    for slug in page_checks.due(db, wiki_id, state)[:_PAGES_A_REQUEST]:
        if listed >= STATEMENTS_A_REQUEST:
            break
        page = parse_page(slug, pages.sources(db, wiki_id, [slug])[slug])
        said = _statements(page)
        listed += len(said)
        silent += [] if said else [page]
        for start in range(0, len(said), _STATEMENTS_A_PART):
            end = start + _STATEMENTS_A_PART
            about = {"check": "part", "slug": slug, "sha": page.card.sha, "state": state}
            parts.append(
                Part("pages", {**about, "said": said[start:end], "last": end >= len(said)})
            )

    def save() -> None:
        # The parts take their place in the queue from this request.
        page_checks.to_background(db, case.request.id)
        for page in silent:
            page_checks.mark_checked(db, wiki_id, page.slug, page.card.sha, state)

    case.changes.also(save)
    reason = f"statements of pages to compare with the facts: {listed}"
    return Verdict("split" if parts else "confirmed", reason, parts=parts)


def _statements(page: Page) -> list[tuple[int, str]]:
    """Each with its line. Shown facts and superseded claims are not the page's own words."""
    body = [
        "" if line.startswith(SUPERSEDED) else FACT.sub("", line)
        for line in page.lines[page.matter_lines :]
    ]
    skipped = next((n for n, line in enumerate(body) if line.strip()), 0)
    bare = parse_page(page.slug, "\n".join(body))
    text = shown(bare, {}, link=lambda _target, _heading, label: label)
    titled = any(heading.level == 1 for heading in page.card.headings)
    top = "" if titled else f"# {page.card.title}\n"
    offset = page.matter_lines + skipped - top.count("\n")
    return [(said.line + offset, said.claim) for said in extract("page.md", top + text)]


def _judge_part(case: Case) -> Verdict:
    db, wiki, part = case.db, case.changes.wiki, case.payload
    where = {"wiki": wiki.id, "slug": part["slug"], "sha": part["sha"]}
    verdicts: list[dict[str, Any]] = []
    vectors = case.embedder.documents([claim for _, claim in part["said"]])
    for (line, claim), vector in zip(part["said"], vectors, strict=True):
        digest = hashlib.sha256(claim.encode()).hexdigest()
        known = page_checks.known(db, wiki.id, part["slug"], digest)
        near = hybrid.neighbours(db, wiki, claim, vector, "live", _NEIGHBOURS)
        near = [found for found in near if found.fact.status == "active"]
        new = [found for found in near if (found.fact.id, found.fact.version) not in known]
        candidates = tuple(Candidate(found.fact.text, found.similarity) for found in new)
        matches = case.ask(STEP, MatchScope(claim, candidates)).matches if new else ()
        for position, found in enumerate(new):
            contradicts = position in matches and _contradicts(case, found.fact.text, claim)
            known[found.fact.id, found.fact.version] = contradicts
        verdicts += [
            {**where, "digest": digest, "line": line, "fact": fact.id, "version": fact.version}
            | {"contradicts": known[fact.id, fact.version]}
            for fact in (found.fact for found in near)
        ]

    def save() -> None:
        page_checks.record(db, verdicts)
        pages.drop_payload(db, case.request.id)
        if part["last"]:
            page_checks.mark_checked(db, wiki.id, part["slug"], part["sha"], part["state"])

    case.changes.also(save)
    # The verdicts are stored. The questions would keep a copy of the page's text.
    case.trace.clear()
    against = sum(verdict["contradicts"] for verdict in verdicts)
    return Verdict("confirmed", f"contradictions in {part['slug']}: {against}")


def _contradicts(case: Case, fact: str, claim: str) -> bool:
    answer = case.ask(STEP, Relate(fact, claim))
    return answer.sure and answer.relation == "contradict"
