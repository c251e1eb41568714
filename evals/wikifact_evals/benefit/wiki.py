"""The wiki as one trial sees it: freshly seeded, and answering as the MCP tools do."""

import secrets
from collections.abc import Sequence

from wikifact import render
from wikifact.client import Client
from wikifact.domain.inputs import Import, Search, Submission
from wikifact.domain.validation import build
from wikifact.errors import Unavailable
from wikifact_evals.benefit.actions import Submit
from wikifact_evals.benefit.tasks import SeedFact

WAIT_SECONDS = 300


class TrialWiki:
    """Each trial has a wiki of its own, so that one task's correction cannot help the next."""

    def __init__(self, client: Client, facts: Sequence[SeedFact]) -> None:
        self._client = client
        self._name = f"benefit-{secrets.token_hex(6)}"
        batch = build(Import, {"facts": [{"text": f.text, "evidence": f.evidence} for f in facts]})
        seeded = client.import_facts(self._name, batch, wait=WAIT_SECONDS)
        if seeded.status != "done":
            raise Unavailable(f"The wiki could not be seeded: {render.request(seeded)}")
        self._ids = dict(zip((fact.key for fact in facts), seeded.fact_ids, strict=True))
        self._challenged: set[str | None] = set()

    def search(self, query: str) -> str:
        return render.search_result(self._client.search(self._name, build(Search, {"q": query})))

    def submit(self, action: Submit) -> str:
        evidence = {"kind": "file", "ref": action.ref, "text": action.quote}
        submission = build(
            Submission, {"claim": action.claim, "evidence": evidence, "corrects": action.corrects}
        )
        request = self._client.submit(self._name, submission, wait=WAIT_SECONDS)
        if not request.finished:
            raise Unavailable(f"The wiki's judge gave no verdict: {render.request(request)}")
        if request.outcome != "confirmed":
            self._challenged.add(submission.corrects)
        return render.request(request)

    def was_challenged(self, key: str) -> bool:
        """A submission named the fact as wrong, or changed it without naming it."""
        return self._ids[key] in self._challenged or self.was_removed(key)

    def was_removed(self, key: str) -> bool:
        fact = self._client.fact(self._name, self._ids[key])
        return fact.status != "active" or fact.version > 1
