"""Runs cases through a whole stack, and reads the result from the wiki as a user would.

`--data DIR` adds `support.jsonl`, `relation.jsonl`, `claims.jsonl`, `cascade.jsonl` and
`updates.jsonl`, in the format of `cases/heldout/`. The shipped weights were fitted on MQuAKE's
updates, so a run on those is optimistic.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wikifact.client import Client
from wikifact.domain.inputs import Import, Search, Submission
from wikifact.domain.views import RequestView
from wikifact.errors import Unavailable
from wikifact_evals.accuracy import results
from wikifact_evals.accuracy.results import Result
from wikifact_evals.case_files import Cases, Row, evidence_of, stated
from wikifact_evals.scratch import new_wiki


@dataclass
class Scenarios:
    client: Client
    cases: Cases
    # Every claim that was judged, with the wall time of the queues that they waited in.
    requests: int = 0
    seconds: float = 0

    def support(self) -> Iterator[Result]:
        rows = self.cases.rows("support")
        claims = [(new_wiki(), Submission(claim=r["claim"], evidence=evidence_of(r))) for r in rows]
        for row, (wiki, _), request in zip(rows, claims, self._judge(claims), strict=True):
            statuses = {fact.status for fact in self.client.all_facts(wiki)}
            got = next((s for s in ("active", "doubted") if s in statuses), "rejected")
            # A split claim is active only if all of it is.
            if got == "active" and any(part.outcome != "created" for part in request.parts):
                got = "partly active"
            right = results.is_right_support(row["label"], got)
            yield _result("support", row, row["label"], got, right, row["claim"], request)

    def relation(self) -> Iterator[Result]:
        rows = self.cases.rows("relation")
        claims = [(new_wiki(), stated(row["incoming"])) for row in rows]
        ids = [self._load(w, [r["existing"]])[0] for r, (w, _) in zip(rows, claims, strict=True)]
        for row, (wiki, _), old, request in zip(
            rows, claims, ids, self._judge(claims), strict=True
        ):
            got = self._fate_of_pair(wiki, old, request)
            right = results.is_right_relation(row["label"], got)
            text = f"{row['existing']} → {row['incoming']}"
            yield _result("relation", row, row["label"], got, right, text, request)

    def claim_check(self) -> Iterator[Result]:
        rows = self.cases.rows("claims")
        judged = self._judge([(new_wiki(), stated(row["text"])) for row in rows])
        for row, request in zip(rows, judged, strict=True):
            kind = "compound" if request.outcome == "split" else "fact"
            if request.outcome == "rejected" and len(request.trace) == 1:
                kind = str(request.trace[0].answer["kind"])
            wanted = len(row.get("parts", []))
            right = results.is_right_claim(wanted, row["label"], kind, len(request.parts))
            yield _result("claim_check", row, row["label"], kind, right, row["text"], request)

    def dependents(self) -> Iterator[Result]:
        rows = self.cases.rows("cascade")
        claims = [(new_wiki(), Submission(**row["change"])) for row in rows]
        ids = [self._load(w, row["facts"]) for row, (w, _) in zip(rows, claims, strict=True)]
        for row, (wiki, _), own, _ in zip(rows, claims, ids, self._judge(claims), strict=True):
            now = {fact.id: fact for fact in self.client.all_facts(wiki)}
            shaken = {row["replaced"]}
            for fact, fact_id in zip(row["facts"], own, strict=True):
                if fact["key"] == row["replaced"]:
                    continue
                if shaken.intersection(fact["rests_on"]):
                    shaken.add(fact["key"])
                true = fact["key"] in row["still_true"]
                stands = (now[fact_id].status, now[fact_id].text) == ("active", fact["text"])
                expected = ("stays" if fact["key"] in shaken else "untouched") if true else "falls"
                got, text = (
                    "stays" if stands else "falls",
                    f"{row['change']['claim']} → {fact['text']}",
                )
                yield _result("dependents", row, expected, got, stands == true, text)

    def one_wiki(self) -> Iterator[Result]:
        """All of a source's compatible pairs side by side, and then a cleanup."""
        rows = [row for row in self.cases.rows("relation") if row["label"] == "unrelated"]
        wikis = {row["source"]: new_wiki() for row in rows}
        olds = self._judge([(wikis[row["source"]], stated(row["existing"])) for row in rows])
        self._judge([(wikis[row["source"]], stated(row["incoming"])) for row in rows])
        for wiki in wikis.values():
            self.client.cleanup(wiki, math.inf)
        live = {
            (wiki, fact.text): fact.status
            for wiki in wikis.values()
            for fact in self.client.all_facts(wiki)
            if fact.status != "retired"
        }
        for row, old in zip(rows, olds, strict=True):
            texts = [part.claim for part in old.parts] or [row["existing"]]
            statuses = {live.get((wikis[row["source"]], text or "")) for text in texts}
            got = "lost" if None in statuses else "doubted" if "doubted" in statuses else "active"
            yield _result("one_wiki", row, "kept", got, got != "lost", row["existing"])

    def updates(self) -> Iterator[Result]:
        """MQuAKE: every old fact in one wiki, then every new one, with no hint."""
        rows, wiki = self.cases.rows("updates"), new_wiki()
        # Two edits of one property would undo each other.
        rows = list({(row["group"], row["relation"]): row for row in rows}.values())
        if not rows:
            return
        self._load(wiki, [row["old"] for row in rows])
        judged = self._judge([(wiki, stated(row["new"])) for row in rows])
        live = {fact.text for fact in self.client.all_facts(wiki) if fact.status != "retired"}
        for row, request in zip(rows, judged, strict=True):
            hits = self.client.search(wiki, Search(q=row["question"], limit=1, log=False)).hits
            on_top = bool(hits) and row["new_answer"] in hits[0].text
            got = "old kept" if row["old"] in live else "updated" if on_top else "not on top"
            text = f"{row['old']} → {row['new']}"
            yield _result("updates", row, "updated", got, got == "updated", text, request)

    def _load(self, wiki: str, facts: Iterable[str | Row]) -> list[str]:
        rows = [{"text": fact} if isinstance(fact, str) else fact for fact in facts]
        batch = Import.model_validate({"facts": rows})
        return self.client.import_facts(wiki, batch, math.inf).fact_ids

    def _judge(self, claims: list[tuple[str, Submission]]) -> list[RequestView]:
        filed = [(wiki, self.client.submit(wiki, claim).id) for wiki, claim in claims]
        judged = [self._verdict(wiki, request_id) for wiki, request_id in filed]
        if finished := [request.finished_at for request in judged if request.finished_at]:
            self.requests += len(judged)
            self.seconds += (max(finished) - judged[0].created_at).total_seconds()
        return judged

    def _verdict(self, wiki: str, request_id: str) -> RequestView:
        while not (request := self.client.request(wiki, request_id, _PATIENCE_SECONDS)).finished:
            if request.status == "queued" and request.reason:
                raise Unavailable(f"the judge is paused ({request.reason})")
        return request

    def _fate_of_pair(self, wiki: str, old_id: str, request: RequestView) -> str:
        old = self.client.fact(wiki, old_id)
        live = [fact for fact in self.client.all_facts(wiki) if fact.status != "retired"]
        if old.status == "retired" or old.versions[-1].cause == "corrected":
            return "replaced" if len(live) == 1 else "replaced, and more added"
        if old.version > 1:
            return "refined" if len(live) == 1 else "refined, and more added"
        if len(live) == 1:
            return "rejected" if request.outcome == "rejected" else "confirmed"
        settled = all(fact.status == "active" for fact in live) and not request.questions
        return "both active" if settled else "asked"


SCENARIOS = ("claim_check", "support", "relation", "dependents", "one_wiki", "updates")
_PATIENCE_SECONDS = 300


def _result(
    test: str,
    row: Row,
    expected: str,
    got: str,
    right: bool,
    text: str,
    request: RequestView | None = None,
) -> Result:
    judged = [request, *request.parts] if request else []
    seconds = sum(entry.seconds for one in judged for entry in one.trace)
    cost = request.cost_usd if request else 0
    return Result(test, row["source"], row["id"], expected, got, right, text, seconds, cost)
