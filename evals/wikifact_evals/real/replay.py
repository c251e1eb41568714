"""Takes facts through releases, formatters, moves and real commits, with `verify` after each.

A parser derives each claim (a constant, a default, where a symbol is) and its truth, and ambiguous
ones are left out. Flask goes from 2.2.0 to 3.1.0 and through ruff, ky from 0.33.3 to 2.0.0 and
through prettier, and reqwest from 0.11.27 to 0.13.0 and through rustfmt.
"""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Literal

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Import, ImportedFact, Listing
from wikifact.domain.questions import QuestionListing
from wikifact.errors import Unavailable
from wikifact.settings import as_variables
from wikifact_evals.case_files import sample
from wikifact_evals.real.cases import RelationCase
from wikifact_evals.real.oracle import Definition, Oracle
from wikifact_evals.real.sources import Release, Sources, commit_release
from wikifact_evals.scratch import git, new_wiki, settle

Test = Literal["labelled", "releases", "layout", "history"]
Change = Literal["labelled", "release", "formatter", "move", "rename", "commit"]


@dataclass(frozen=True)
class Repository:
    name: str
    folder: str
    suffix: str
    # The commits of two releases. The newer is also the one that is reformatted and moved.
    old: str
    new: str
    history_ends: str
    # Takes the files as further arguments.
    formatter: tuple[str, ...]

    def oracle(self, checkout: Path) -> Oracle:
        return Oracle(checkout, self.folder, self.suffix)

    def files(self, checkout: Path) -> list[Path]:
        return sorted((checkout / self.folder).rglob(f"*{self.suffix}"))


REPOSITORIES = (
    Repository(
        "pallets/flask",
        "src/flask",
        ".py",
        old="b17bb9ed563ab2857c0db9a07ec4e6407404c7be",  # 2.2.0
        new="ab8149664182b662453a563161aa89013c806dc9",  # 3.1.0
        history_ends="6ab71ed7cf92a2dea7c18ddc9c2b4f3e685ea1fb",
        formatter=(
            *("ruff", "format", "--isolated", "--no-cache", "--line-length=60"),
            "--config=format.quote-style='single'",
        ),
    ),
    Repository(
        "sindresorhus/ky",
        "source",
        ".ts",
        old="53ce279c818998ed372822207b967eb68b92fba6",  # 0.33.3
        new="7d23d68e2614777f240896060f31d77f74f1a0d2",  # 2.0.0
        history_ends="337a1b2cf565d1e327d70377c65ef6c1a6318e70",
        # Its defaults, double quotes and spaces, are not ky's.
        formatter=("prettier", "--write", "--no-config", "--no-editorconfig", "--print-width=60"),
    ),
    Repository(
        "seanmonstar/reqwest",
        "src",
        ".rs",
        old="cf69fd4bfe22855d576497eb94e9eb549e742475",  # 0.11.27
        new="62a80af8fbb743a2c7bfcb64d8896f80a3b9f6fa",  # 0.13.0
        history_ends="e8d89f4fc4e1a30a224682eb95281c1c7200f2cc",
        formatter=("rustfmt", "--edition=2021", "--config=max_width=60,hard_tabs=true"),
    ),
)


@dataclass(frozen=True)
class Claim:
    text: str
    kind: str
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class Outcome:
    """One fact across one change. A truth of None is ambiguous."""

    claim: str
    kind: str
    ref: str
    was_true: bool | None
    is_true: bool | None
    was_active: bool
    is_active: bool
    reason: str | None = None
    # Whether the very text that was first quoted is no longer in its file.
    quote_differs: bool = False


@dataclass
class Step:
    source: str
    change: Change
    commit: str
    outcomes: list[Outcome]
    # Those that this change opened.
    questions: int = 0
    # Of `verify --check`, which is run on a reformat only.
    check_passed: bool | None = None


class Wiki:
    """A wiki of claims that are true of a checkout, which then changes."""

    def __init__(self, client: Client, source: str, checkout: Path, claims: list[Claim]) -> None:
        self._client, self._source, self._checkout = client, source, checkout
        self._name = new_wiki()
        stamp = {"commit": git(checkout, "rev-parse", "HEAD")}
        facts = [
            ImportedFact(text=c.text, evidence=[e.model_copy(update=stamp) for e in c.evidence])
            for c in claims
        ]
        request = client.import_facts(self._name, Import(facts=facts), math.inf)
        if len(request.fact_ids) != len(claims):
            raise Unavailable(f"the claims about {source} were not imported: {request.reason}")
        self._claims = dict(zip(request.fact_ids, claims, strict=True))
        self._truths: Mapping[str, bool | None] = {claim.text: True for claim in claims}
        # An imported quote is anchored by its first check.
        self._verify()
        self._active = {fact.id for fact in client.all_facts(self._name, Listing(status="active"))}
        self._asked = self._questions()

    def step(self, change: Change, truths: Mapping[str, bool | None]) -> Step:
        """Verifies the checkout as it now is. `truths` goes by the claims' texts."""
        passed = self._verify("--check") if change == "formatter" else None
        self._verify()
        facts = {f.id: f for f in self._client.all_facts(self._name, Listing(status="all"))}
        active = {fact.id for fact in facts.values() if fact.status == "active"}
        outcomes = [
            Outcome(
                claim.text,
                claim.kind,
                claim.evidence[0].ref,
                was_true=self._truths[claim.text],
                is_true=truths[claim.text],
                was_active=fact_id in self._active,
                is_active=fact_id in active,
                reason=facts[fact_id].reason,
                quote_differs=not all(map(self._stands, claim.evidence)),
            )
            for fact_id, claim in self._claims.items()
        ]
        opened = self._questions() - self._asked
        self._truths, self._active, self._asked = truths, active, self._asked | opened
        commit = git(self._checkout, "rev-parse", "HEAD")
        return Step(self._source, change, commit, outcomes, len(opened), passed)

    def _stands(self, piece: Evidence) -> bool:
        file = self._checkout / piece.source
        return file.is_file() and piece.text in file.read_text(encoding="utf-8")

    def _verify(self, *options: str) -> bool:
        command = [sys.executable, "-m", "wikifact_cli", "verify", "-w", self._name, *options]
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= as_variables(self._client.settings)
        done = subprocess.run(
            [*command, str(self._checkout)], env=env, capture_output=True, encoding="utf-8"
        )
        if done.returncode and not options:
            raise Unavailable(f"verify failed on {self._source}: {done.stderr.strip()}")
        settle(self._client)
        return done.returncode == 0

    def _questions(self) -> set[str]:
        found, listing = set(), QuestionListing(limit=limits.PAGE_QUESTIONS)
        while True:
            page = self._client.questions(self._name, listing)
            found |= {question.id for question in page.questions}
            if page.next is None:
                return found
            listing.cursor = page.next


@dataclass
class Replay:
    client: Client
    sources: Sources
    # The most claims of each kind from each repository.
    limit: int
    commits: int
    say: Callable[[str], None] = lambda _: None
    # What could not be measured, and why.
    missing: list[str] = field(default_factory=list)

    def run(
        self,
        tests: Collection[str],
        repositories: Sequence[Repository],
        cases: Sequence[RelationCase],
    ) -> list[Step]:
        steps: list[Step] = []
        for (old, new), own in _by_releases(cases if "labelled" in tests else ()).items():
            self.say(f"{old.name}: labelled.")
            steps.append(self._labelled(old, new, own))
        plays = {"releases": self._releases, "layout": self._layout, "history": self._history}
        for repository in repositories:
            for test in (test for test in plays if test in tests):
                self.say(f"{repository.name}: {test}.")
                with self._checkout(repository) as checkout:
                    steps += plays[test](repository, checkout)
        return steps

    def _labelled(self, old: Release, new: Release, cases: list[RelationCase]) -> Step:
        """The cases are contradictions: the newer release makes each existing claim false."""
        claims = {
            case.existing: Claim(
                case.existing, "labelled", tuple(map(self.sources.evidence, case.existing_quote))
            )
            for case in cases
        }
        with tempfile.TemporaryDirectory(prefix="wikifact-") as scratch:
            checkout = Path(scratch, old.name)
            commit_release(checkout, old, self.sources)
            wiki = Wiki(self.client, old.name, checkout, list(claims.values()))
            commit_release(checkout, new, self.sources)
            return wiki.step("labelled", dict.fromkeys(claims, False))

    def _releases(self, repository: Repository, checkout: Path) -> Iterator[Step]:
        later = _arrive(repository, checkout, repository.new)
        claims = _arrive(repository, checkout, repository.old).claims()
        # Few become false, so they are drawn apart. No figure of this test mixes the two.
        drawn = sample(claims, lambda c: f"{c.kind} {later.holds(c)}", (), self.limit)
        wiki = self._wiki(repository, checkout, drawn)
        yield wiki.step("release", _truths(_arrive(repository, checkout, repository.new), drawn))

    def _layout(self, repository: Repository, checkout: Path) -> Iterator[Step]:
        drawn = self._draw(_arrive(repository, checkout, repository.new))
        wiki = self._wiki(repository, checkout, drawn)

        def committed(change: Change) -> Step:
            git(checkout, "add", "--all", "--force")
            git(checkout, "commit", "--message", change)
            return wiki.step(change, _truths(repository.oracle(checkout), drawn))

        if cause := _reformat(repository, checkout):
            self.missing.append(f"The formatter was not measured on {repository.name}: {cause}")
            git(checkout, "reset", "--hard")
        else:
            yield committed("formatter")
        folder = checkout / repository.folder
        for file in repository.files(checkout):
            os.renames(file, folder / "relocated" / file.relative_to(folder))
        yield committed("move")
        for file in repository.files(checkout):
            file.rename(file.with_stem(f"renamed_{file.stem}"))
        yield committed("rename")

    def _history(self, repository: Repository, checkout: Path) -> Iterator[Step]:
        walk = ("--first-parent", "--reverse", f"--max-count={self.commits + 1}")
        listed = git(checkout, "rev-list", *walk, repository.history_ends, "--", repository.folder)
        first, *later = listed.split()
        # Drawn blind to what becomes of them: precision depends on how many turn false.
        drawn = self._draw(_arrive(repository, checkout, first))
        wiki = self._wiki(repository, checkout, drawn)
        for commit in later:
            yield wiki.step("commit", _truths(_arrive(repository, checkout, commit), drawn))

    def _draw(self, oracle: Oracle) -> list[Definition]:
        return sample(oracle.claims(), attrgetter("kind"), (), self.limit)

    def _wiki(self, repository: Repository, checkout: Path, drawn: list[Definition]) -> Wiki:
        claims = []
        for one in drawn:
            lines = (checkout / one.path).read_text(encoding="utf-8").split("\n")
            text = "\n".join(lines[one.start - 1 : one.end])
            quote = Evidence(kind="file", ref=f"{one.path}:{one.start}", text=text)
            claims.append(Claim(one.claim, one.kind, (quote,)))
        return Wiki(self.client, repository.name, checkout, claims)

    @contextmanager
    def _checkout(self, repository: Repository) -> Iterator[Path]:
        """Borrows the clone's commits and none of its branches, so that `main` has no future."""
        clone = self.sources.clone(Release(repository.name, repository.new))
        objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        with tempfile.TemporaryDirectory(prefix="wikifact-") as scratch:
            checkout = Path(scratch, repository.name)
            checkout.mkdir(parents=True)
            git(checkout, "init", "--initial-branch=main")
            (checkout / ".git/objects/info/alternates").write_text(f"{objects}\n", encoding="utf-8")
            yield checkout


def fetch(
    sources: Sources, repositories: Sequence[Repository], cases: Sequence[RelationCase]
) -> None:
    """Refuses a release or a pinned commit that cannot be had, before any stack starts."""
    for release in {release for pair in _by_releases(cases) for release in pair}:
        sources.archive(release)
    for one in repositories:
        for commit in (one.old, one.new, one.history_ends):
            sources.archive(Release(one.name, commit))


def _by_releases(
    cases: Sequence[RelationCase],
) -> dict[tuple[Release, Release], list[RelationCase]]:
    pairs: dict[tuple[Release, Release], list[RelationCase]] = {}
    for case in cases:
        pair = case.existing_quote[0].release, case.incoming_quote[0].release
        pairs.setdefault(pair, []).append(case)
    return pairs


def _arrive(repository: Repository, checkout: Path, commit: str) -> Oracle:
    git(checkout, "reset", "--hard", commit)
    return repository.oracle(checkout)


def _truths(oracle: Oracle, drawn: list[Definition]) -> dict[str, bool | None]:
    return {one.claim: oracle.holds(one) for one in drawn}


def _reformat(repository: Repository, checkout: Path) -> str | None:
    """Returns why it could not."""
    name, *options = repository.formatter
    program = shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)
    if program is None:
        return f"{name} is not on the PATH."
    command = [program, *options, *map(str, repository.files(checkout))]
    done = subprocess.run(command, cwd=checkout, capture_output=True, encoding="utf-8")
    if done.returncode:
        return f"{name} failed: {done.stderr.strip()[-300:]}"
    return None if git(checkout, "status", "--porcelain") else f"{name} changed nothing."
