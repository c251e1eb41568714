"""Submits the cases as a caller would, release by release, and reads the wikis as a user would.

A package's old release is committed to a scratch repository, and claims go in by reference through
the command line's own code. Then the new release is committed, and the corrections go in with no
hint. Each case has a wiki of its own, unless `--one-wiki` is given. A fact is replaced if its old
wording is no longer live and the correction is.
"""

import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Literal

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.inputs import Listing, Submission
from wikifact.domain.questions import Answer, Answers, Choice, Question, QuestionListing
from wikifact.domain.validation import build
from wikifact.domain.views import FactView, RequestView
from wikifact.errors import InvalidInput, Unavailable
from wikifact_cli.submission import submit
from wikifact_evals.real.cases import RealCases, RelationCase, SupportCase, plain_edits
from wikifact_evals.real.sources import Reference, Release, Sources, commit_release
from wikifact_evals.scratch import new_wiki, settle

Test = Literal["support", "relation", "edits", "typescript"]
# checkout and reader are the same wikis, before and after the scripted reader has answered.
Mode = Literal["checkout", "reader", "http"]
# Best first. gone: it was stored, and no live fact has its wording now. swallowed: it was taken
# for a repeat of another wording. refused: it was rejected, or its request failed.
State = Literal["active", "doubted", "gone", "swallowed", "refused"]
_STATES: tuple[State, ...] = ("active", "doubted", "gone", "swallowed", "refused")
LIVE = ("active", "doubted")

_SUPPORT_CHOICES: dict[str, Choice] = {"refuted": "no", "insufficient": "unclear"}
_RELATION_CHOICES: dict[str, Choice] = {
    "contradict": "replaces",
    "repeat": "same",
    "refine": "refines",
}

_SUBMITTER, _READER = "eval-submitter", "eval-reader"
_PATIENCE_SECONDS = 900
# Enough to keep the worker busy while a caller reads its checkout.
_CALLERS = 3
# An answer can open further questions.
_READER_ROUNDS = 5


@dataclass
class Claim:
    text: str
    references: list[Reference]
    request: RequestView | None = None
    # Why the caller's side or the gateway filed no request.
    refusal: str | None = None
    # As its own request left it.
    at_first: State = "refused"
    # For the request, or each of its parts: the texts under which it may be stored.
    wordings: dict[str, set[str]] = field(default_factory=dict)

    @property
    def release(self) -> Release:
        return self.references[0].release

    @property
    def parts(self) -> list[RequestView]:
        if self.request is None:
            return []
        return [part for part in self.request.parts if part.kind == "claim"] or [self.request]

    def is_worded(self, text: str) -> bool:
        return text == self.text or any(text in texts for texts in self.wordings.values())

    def state(self, facts: list[FactView]) -> State:
        """That of its worst part, so that a split claim is active only if all of it is."""
        states = [self._state_of(part, facts) for part in self.parts]
        return max(states, key=_STATES.index, default="refused")

    def _state_of(self, part: RequestView, facts: list[FactView]) -> State:
        statuses = {fact.status for fact in facts if fact.text in self.wordings[part.id]}
        if "active" in statuses:
            return "active"
        if "doubted" in statuses:
            return "doubted"
        if part.outcome in (None, "rejected"):
            return "refused"
        return "swallowed" if part.outcome == "confirmed" else "gone"


@dataclass
class Asked:
    question: Question
    # The scripted reader's, if the question was still open when it came.
    choice: Choice | None = None


@dataclass
class Trial:
    test: Test
    case: SupportCase | RelationCase
    wiki: str
    # The claim of a support case, or the existing and then the incoming claim of a pair.
    claims: list[Claim]
    # By id: every question seen about its claims, though it may have closed since.
    questions: dict[str, Asked] = field(default_factory=dict)

    @classmethod
    def of(cls, test: Test, case: SupportCase | RelationCase, wiki: str) -> "Trial":
        if isinstance(case, SupportCase):
            return cls(test, case, wiki, [Claim(case.claim, case.quote)])
        existing = Claim(case.existing, case.existing_quote)
        return cls(test, case, wiki, [existing, Claim(case.incoming, case.incoming_quote)])


@dataclass(frozen=True)
class Result:
    """A trial as its wiki stood at one moment."""

    mode: Mode
    trial: Trial
    # One for each claim.
    states: list[State]
    facts: list[FactView]
    questions: Mapping[str, Asked]

    @property
    def at_first(self) -> State:
        return self.trial.claims[0].at_first


def choose(question: Question, trial: Trial) -> Choice:
    """The scripted reader answers by the labels. It measures the mechanism, not an agent."""
    label, first, last = trial.case.label, trial.claims[0], trial.claims[-1]
    if question.kind == "support":
        # Each claim of a pair is shown by its own evidence, even one that has become false.
        return _SUPPORT_CHOICES.get(label, "yes")
    if question.kind == "changed":
        return "false" if label == "contradict" and first.is_worded(question.claim) else "holds"
    is_the_pair = first.is_worded(question.fact or "") and last.is_worded(question.claim)
    return _RELATION_CHOICES.get(label, "both") if is_the_pair else "both"


Send = Callable[[str, Claim], RequestView]


@dataclass
class Plan:
    """The cases to run by package, with what was left out."""

    packages: dict[str, list[tuple[Test, SupportCase | RelationCase]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def make_plan(cases: RealCases, tests: Collection[str], sources: Sources) -> Plan:
    """Cuts every quote, so that a bad case is refused before any stack starts."""
    edits = plain_edits()
    for release, files in edits.files.items():
        sources.add(release, files)
    listed: list[tuple[Test, SupportCase | RelationCase]] = [
        ("typescript" if case.quote[0].repository else "support", case) for case in cases.support()
    ]
    listed += [("relation", case) for case in cases.relation()]
    listed += [("edits", case) for case in cases.choose(edits.cases)]
    plan = Plan()
    for test, case in listed:
        if test in tests:
            plan.packages.setdefault(case.package, []).append((test, case))
    for package, own in list(plan.packages.items()):
        trials = [Trial.of(test, case, wiki="") for test, case in own]
        releases = _oldest_first(trials)
        try:
            for reference in (r for t in trials for claim in t.claims for r in claim.references):
                sources.quote(reference)
        except Unavailable as error:
            if not releases[0].is_repository:
                raise
            del plan.packages[package]
            plan.notes.append(f"Skipped {len(own)} cases; --repos can name a clone. {error}")
    return plan


@dataclass
class Runner:
    client: Client
    sources: Sources
    # Puts all of a package's pairs in one wiki, and ends with a cleanup.
    one_wiki: bool = False
    say: Callable[[str], None] = lambda _: None

    def run(self, plan: Plan, modes: Collection[Mode]) -> Iterator[Result]:
        for package, cases in plan.packages.items():
            if "checkout" in modes or "reader" in modes:
                self.say(f"{package}: {len(cases)} cases from a checkout.")
                trials = self._trials(cases)
                self._in_checkout(package, trials)
                if "checkout" in modes:
                    yield from self._results("checkout", trials)
                if "reader" in modes:
                    self._each_wiki(trials, self._answer)
                    settle(self.client)
                    yield from self._results("reader", trials)
            if "http" in modes:
                self.say(f"{package}: {len(cases)} cases over plain HTTP.")
                trials = self._trials(cases)
                self._play(trials, self._send_quotes, arrive=lambda _: None)
                yield from self._results("http", trials)

    def _trials(self, cases: Sequence[tuple[Test, SupportCase | RelationCase]]) -> list[Trial]:
        shared = new_wiki() if self.one_wiki else None
        return [
            Trial.of(test, case, shared if shared and test == "relation" else new_wiki())
            for test, case in cases
        ]

    def _in_checkout(self, package: str, trials: list[Trial]) -> None:
        with tempfile.TemporaryDirectory(prefix="wikifact-") as scratch:
            folder = Path(scratch, package)
            arrive = partial(commit_release, folder, sources=self.sources)
            self._play(trials, partial(self._send_references, folder), arrive)

    def _play(self, trials: list[Trial], send: Send, arrive: Callable[[Release], None]) -> None:
        for release in _oldest_first(trials):
            arrive(release)
            for position in (0, 1):
                self._each_wiki(trials, partial(self._submit_due, send, release, position))
                settle(self.client)
        if self.one_wiki:
            for wiki in {trial.wiki for trial in trials if trial.test == "relation"}:
                self.client.cleanup(wiki, math.inf)
            settle(self.client)

    def _send_references(self, folder: Path, wiki: str, claim: Claim) -> RequestView:
        evidence = [{"kind": "file", "ref": reference.ref} for reference in claim.references]
        given = {"claim": claim.text, "evidence": evidence, "conversation": _SUBMITTER}
        return submit(self.client, wiki, folder, given, _PATIENCE_SECONDS)

    def _send_quotes(self, wiki: str, claim: Claim) -> RequestView:
        evidence = [self.sources.evidence(reference) for reference in claim.references]
        given = {"claim": claim.text, "evidence": evidence, "conversation": _SUBMITTER}
        return self.client.submit(wiki, build(Submission, given), _PATIENCE_SECONDS)

    def _submit_due(
        self, send: Send, release: Release, position: int, wiki: str, trials: list[Trial]
    ) -> None:
        for claim in (c for t in trials for c in t.claims[position : position + 1]):
            if claim.release != release:
                continue
            try:
                claim.request = _finished(send(wiki, claim))
            except InvalidInput as error:
                claim.refusal = str(error)
                continue
            claim.wordings = {part.id: self._wordings(wiki, part) for part in claim.parts}
            claim.at_first = claim.state(list(self.client.all_facts(wiki)))
            self._open_questions(wiki, trials)

    def _wordings(self, wiki: str, part: RequestView) -> set[str]:
        """A model's judge may store a claim in words of its own."""
        versions = [v for fact in part.fact_ids for v in self.client.fact(wiki, fact).versions]
        return {part.claim or ""} | {v.text for v in versions if v.request_id == part.id}

    def _open_questions(self, wiki: str, trials: list[Trial]) -> list[tuple[Trial, Asked]]:
        """Also records each under the trial whose claim it shows."""
        if not any(claim.request for trial in trials for claim in trial.claims):
            return []
        found, listing = [], QuestionListing(conversation=_READER, limit=limits.PAGE_QUESTIONS)
        while True:
            page = self.client.questions(wiki, listing)
            for question in page.questions:
                trial = _trial_of(question, trials)
                found.append((trial, trial.questions.setdefault(question.id, Asked(question))))
            if page.next is None:
                return found
            listing.cursor = page.next

    def _answer(self, wiki: str, trials: list[Trial]) -> None:
        for _ in range(_READER_ROUNDS):
            answers = []
            for trial, asked in self._open_questions(wiki, trials):
                if asked.choice is None:
                    asked.choice = choose(asked.question, trial)
                    answers.append(Answer(question=asked.question.id, choice=asked.choice))
            if not answers:
                return
            for start in range(0, len(answers), limits.ANSWERS):
                sent = Answers(
                    answers=answers[start : start + limits.ANSWERS], conversation=_READER
                )
                _finished(self.client.answer(wiki, sent, _PATIENCE_SECONDS))

    def _results(self, mode: Mode, trials: list[Trial]) -> Iterator[Result]:
        for wiki, own in _by_wiki(trials).items():
            self._open_questions(wiki, own)
            exists = any(claim.request for trial in own for claim in trial.claims)
            facts = list(self.client.all_facts(wiki, Listing(status="all"))) if exists else []
            for trial in own:
                states = [claim.state(facts) for claim in trial.claims]
                named = {i for c in trial.claims for part in c.parts for i in part.fact_ids}
                touched = [fact for fact in facts if fact.id in named]
                questions = {key: replace(asked) for key, asked in trial.questions.items()}
                yield Result(mode, trial, states, touched, questions)

    def _each_wiki(self, trials: list[Trial], work: Callable[[str, list[Trial]], None]) -> None:
        wikis = _by_wiki(trials)
        with ThreadPoolExecutor(_CALLERS) as callers:
            list(callers.map(work, wikis.keys(), wikis.values()))


def _oldest_first(trials: list[Trial]) -> list[Release]:
    """A pair's existing claim cites the older release."""
    order: TopologicalSorter[Release] = TopologicalSorter()
    for trial in trials:
        older, newer = trial.claims[0].release, trial.claims[-1].release
        order.add(newer, *{older} - {newer})
    try:
        return list(order.static_order())
    except CycleError:
        package = trials[0].case.package
        raise InvalidInput(f"the pairs of {package} disagree on which release is older") from None


def _by_wiki(trials: list[Trial]) -> dict[str, list[Trial]]:
    wikis = defaultdict(list)
    for trial in trials:
        wikis[trial.wiki].append(trial)
    return wikis


def _trial_of(question: Question, trials: list[Trial]) -> Trial:
    shown = (t for t in trials if any(claim.is_worded(question.claim) for claim in t.claims))
    return next(shown, trials[0])


def _finished(request: RequestView) -> RequestView:
    if not request.finished:
        cause = request.reason or "the worker is stuck"
        raise Unavailable(f"no verdict after {_PATIENCE_SECONDS} s: {cause}")
    return request
