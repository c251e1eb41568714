"""Works out what an edit would do, or refuses it.

The gateway plans an edit to refuse it early, and the worker plans it again to commit it. A plan
reads the text of the pages that change, and only the metas of those that the change can affect.
"""

import difflib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from wikifact.domain.pages import Changed, Edit, EditResult, Problem
from wikifact.domain.slugs import blob_sha
from wikifact.errors import Conflict, InvalidInput
from wikifact.pages import validation
from wikifact.pages.edits import apply_changes
from wikifact.pages.parsing import Page, parse_page
from wikifact.safety.public import Rules, findings, redacted, refuse_unsafe
from wikifact.safety.secrets import mask
from wikifact.store import page_conflicts, page_index, pages, wikis
from wikifact.store.database import Connection

_PROBLEMS_SHOWN = 20
_DIFF_CHARS = 6_000
# Comparing lines takes quadratic time at worst.
_DIFF_LINES = 2_000


@dataclass(frozen=True)
class Plan:
    # The sources of the pages that the edit names and that exist.
    before: dict[str, str]
    # The pages that change. None: it is deleted.
    after: dict[str, Page | None]
    unchanged: list[str]
    warnings: list[Problem]

    def changes(self, diffs: bool = False) -> list[Changed]:
        changed = [
            Changed(
                slug=slug,
                action=("updated" if slug in self.before else "created") if page else "deleted",
                sha=page.meta.sha if page else None,
                diff=_diff(self.before.get(slug, ""), page.source) if diffs and page else None,
            )
            for slug, page in self.after.items()
        ]
        same = {s: blob_sha(self.before[s]) if s in self.before else None for s in self.unchanged}
        return changed + [Changed(slug=s, action="unchanged", sha=sha) for s, sha in same.items()]

    def result(self, masked: bool, diffs: bool = False) -> EditResult:
        changes = self.changes(diffs)
        return EditResult(status="valid", changes=changes, warnings=self.warnings, masked=masked)


def plan(db: Connection, wiki_id: int, edit: Edit) -> Plan:
    rules = wikis.rules(db, wiki_id)
    before = pages.sources(db, wiki_id, {change.slug for change in edit.changes})
    _check_wording(edit, before, rules)
    if edit.settles and not page_conflicts.is_pending(db, wiki_id, edit.settles.id):
        raise Conflict(f"conflict {edit.settles.id} is already settled")
    sources = apply_changes(before, edit.changes)
    _refuse(list(_newly_unsafe(before, sources, rules)), rules)
    sources = {slug: source and mask(source) for slug, source in sources.items()}
    after = {
        slug: None if source is None else parse_page(slug, source)
        for slug, source in sources.items()
        if source != before.get(slug)
    }
    problems = _new_problems(db, wiki_id, after)
    _refuse(
        [p for p in problems if (p.kind == "duplicate_slug" if edit.lenient else p.error)], rules
    )
    unchanged = [slug for slug in sources if slug not in after]
    return Plan(before, after, unchanged, validation.presentable(problems, rules))


def _check_wording(edit: Edit, before: dict[str, str], rules: Rules) -> None:
    slugs = [change.slug for change in edit.changes] + [c.page for c in edit.conflicts]
    for position, slug in enumerate(slugs):
        if mask(slug) != slug:
            raise InvalidInput(f"changes.{position}: the slug holds a secret")
    new_slugs = [{"slug": "" if c.slug in before else c.slug} for c in edit.changes]
    said = edit.model_dump(include={"summary", "title", "conflicts"})
    refuse_unsafe({**said, "changes": new_slugs}, rules)
    # Text that a later change removes again is still stored with the request.
    repeated = {s for s, count in Counter(c.slug for c in edit.changes).items() if count > 1}
    for position, change in enumerate(edit.changes):
        if change.slug in repeated or len(change.edits) > 1:
            held = {found.match for found in findings(before.get(change.slug, ""), rules)}
            wording = change.model_dump(exclude={"slug", "sha"})
            refuse_unsafe({"changes": {position: wording}}, rules, held)


def _newly_unsafe(
    before: dict[str, str], after: dict[str, str | None], rules: Rules
) -> Iterator[Problem]:
    for slug, source in after.items():
        if source is not None and rules.public:
            held = Counter(m for _, m in validation.unsafe(slug, before.get(slug, ""), rules))
            for problem, match in validation.unsafe(slug, source, rules):
                held[match] -= 1
                if held[match] < 0:
                    yield problem


def _new_problems(db: Connection, wiki_id: int, after: dict[str, Page | None]) -> list[Problem]:
    old = page_index.metadata(db, wiki_id, list(after))
    new = [page.meta for page in after.values() if page]
    others = page_index.affected(db, wiki_id, [*old, *new])
    shown = {fact.text for meta in (*old, *new) for fact in meta.facts}
    facts = pages.shown_facts(db, wiki_id, shown)
    # What the others need beyond these pages and facts is missing on both sides, and cancels out.
    return validation.added(
        validation.structure([*others, *old], facts), validation.structure([*others, *new], facts)
    )


def _refuse(problems: list[Problem], rules: Rules) -> None:
    if problems:
        lines = [str(p) for p in validation.presentable(problems[:_PROBLEMS_SHOWN], rules)]
        if len(problems) > _PROBLEMS_SHOWN:
            lines.append(f"and {len(problems) - _PROBLEMS_SHOWN} more")
        raise InvalidInput(redacted("\n".join(["Nothing was changed, because:", *lines]), rules))


def _diff(old: str, new: str) -> str:
    if max(old.count("\n"), new.count("\n")) > _DIFF_LINES:
        return f"(no diff for a page of over {_DIFF_LINES:,} lines)"
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm="")
    text = "\n".join(list(lines)[2:])
    return text if len(text) <= _DIFF_CHARS else text[:_DIFF_CHARS] + "\n(the diff goes on)"
