"""The rows of an archive, format 2. Each field is a column of the row's table.

Every later release must read these, so a field that is added needs a default. The comments
and docstrings are the text of docs/reference/archive-tables.md.
"""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from wikifact.domain import limits, wikis
from wikifact.domain.evidence import Kind
from wikifact.domain.facts import Cause, Doubt, OpenChange, ReferenceState, Status
from wikifact.domain.fields import storable
from wikifact.domain.masks import Masked
from wikifact.domain.overview import Route
from wikifact.domain.questions import Choice, QuestionKind
from wikifact.domain.requests import Outcome, RequestKind, RequestStatus
from wikifact.domain.slugs import Slug
from wikifact.domain.trace import TraceEntry
from wikifact.domain.undo import Overwritten
from wikifact.store.sources import Filed
from wikifact.store.undo import Aside

Id = Annotated[str, Field(pattern=r"^[a-z]_[0-9a-z]{12}$")]
Digest = Annotated[str, Field(pattern=r"^\\x([0-9a-f]{2}){0,64}$")]
Label = Annotated[str, Field(pattern=r"\S", max_length=limits.LABEL_CHARS)]

PageSource = Annotated[str, AfterValidator(storable)]


class Row(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Fact(Row):
    """A fact as it is now. Its `status` is one of:

    - `active`: its evidence supports it.
    - `doubted`: it is kept and found, but not trusted. `doubts` says why.
    - `retired`: it is false, withdrawn, or merged into another.

    The keys of `doubts` are:

    - `unverified`: nothing has confirmed it.
    - `disputed`: it conflicts with another fact.
    - `premise`: a fact that it rests on has changed, or is in doubt.
    - `source`: its quote is not in its source.
    - `waiting`: its quote has not reached the default branch.
    """

    # Starts with `f_`.
    id: Id
    # The number of its present wording, from 1.
    version: int
    # Its present wording.
    text: str
    # Whether it is trusted; see above.
    status: Status
    # Why it is doubted or retired, or what is asked about it.
    reason: str | None
    # The ref of its main quote, or `derived` or `imported`.
    source: str
    # How well its evidence or premises show it, 0 to 1.
    support: float
    # How well it is backed in all, 0 to 0.99.
    confidence: float
    # Each kind of doubt, with its explanation.
    doubts: dict[Doubt, str]
    # Facts with which a relation question is open.
    rivals: list[Id]
    # The fact that took its place.
    replaced_by: Id | None
    # It was retired as a duplicate of `replaced_by`.
    merged: bool
    # When it was last found to hold.
    checked_at: AwareDatetime
    # Its place in line to be re-checked against its premises.
    recheck: int | None
    # It was judged without vectors, and may repeat a fact.
    rematch: bool
    # The last version that was given to cleanup.
    cleaned_version: int
    # Those that sent this wording, and so may not approve it.
    conversations: list[str] = []
    # A change that is asked about while it stays active.
    open_change: str | None = None
    # The folders or globs where it holds; empty is everywhere.
    scope: list[Label] = []


class Version(Row):
    """One wording of a fact. Its `cause` is one of:

    - `created`: a claim became a new fact.
    - `imported`: it was stored without the judge.
    - `refined`: it adds detail, and the wording before was not wrong.
    - `corrected`: it replaces a wording that no longer holds.
    - `restored`: an earlier wording, or a retired fact, was brought back.
    """

    # The fact's id.
    fact_id: Id
    # Counted from 1.
    version: int
    # The wording.
    text: str
    # Why it was written; see above.
    cause: Cause
    # The request that wrote it.
    request_id: Id
    # The conversation that it was learned from.
    learned_from: str | None
    # When it was written.
    created_at: AwareDatetime
    # The version that an undo gave back with this one.
    restores: int | None = None


class State(Row):
    """How a fact stood after one change. A search `as_of` a past time reads these."""

    # The fact's id.
    fact_id: Id
    # The wording that it then had.
    version: int
    # Its status then, as in `facts`.
    status: Status
    # Its reason then.
    reason: str | None
    # Its source then.
    source: str
    # Its confidence then.
    confidence: float
    # The fact that had taken its place.
    replaced_by: Id | None
    # When it had last been found to hold.
    checked_at: AwareDatetime
    # The request that made the change.
    request_id: Id
    # When the change was made.
    since: AwareDatetime
    # The values that the change overwrote, for `undo`.
    before: Overwritten | None = None


class Evidence(Row):
    """One quote of a fact. Its `state` is one of:

    - `current`: it backs what the fact says now.
    - `vanished`: a look at its file found it gone.
    - `withdrawn`: its document no longer states it, though the words may remain.
    - `replaced`: its wording or fact was replaced, or it vanished and the fact stands without it.
    - `retracted`: it backed a fact that has been retracted.
    - `against`: it is the evidence on which the fact was retracted.
    - `undone`: its request was undone, or it waited in vain. It counts for nothing.
    """

    # The fact's id.
    fact_id: Id
    # Its place among the fact's quotes, from 0.
    position: int
    # The fact's version that it was cited for.
    version: int
    # Whether it still counts; see above.
    state: ReferenceState
    # The kind of source.
    kind: Kind
    # `path:line`, the command, the URL, or where it was said.
    ref: str = Field(pattern=r"\S", max_length=limits.REF_CHARS)
    # The exact quote.
    text: str = Field(pattern=r"\S", max_length=limits.QUOTE_CHARS)
    # How well it shows the fact, 0 to 1.
    support: float
    # When it was seen.
    observed_at: AwareDatetime
    # The repository that it was seen in.
    repo: Label | None
    # The branch that it was seen on.
    branch: Label | None
    # The commit that it was seen at.
    commit: Label | None
    # False if it was never in its file's history.
    anchored: bool
    # The lines that stand in a vanished quote's place.
    now_reads: str | None
    # The ref of those lines.
    now_at: str | None = None
    # When their file last changed.
    now_since: AwareDatetime | None = None
    # Of its surroundings at the last look.
    fingerprint: str | None = None
    # A change near it that is asked about.
    change: OpenChange | None = None
    # Where the names in a lost quote are now.
    leads: str | None = None
    # The commit that `verify` last read it in.
    verified_commit: Label | None = None
    # That commit's time.
    verified_commit_at: AwareDatetime | None = None
    # A look found it on the default branch.
    checked: bool = False
    # The enclosing key or definition, dotted.
    symbol: Label | None = None
    # The enclosing headers, outermost first.
    context: str | None = Field(None, pattern=r"\S", max_length=limits.CONTEXT_CHARS)


class Dependency(Row):
    # The fact that rests on the premise.
    fact_id: Id
    # The fact that it follows from.
    premise_id: Id
    # The premise's wording when it was last found to follow.
    premise_text: str


class Alias(Row):
    # The fact's id.
    fact_id: Id
    # A query that also finds it.
    text: str


class DistinctPair(Row):
    """Two facts that were judged to be about different things. A pair has a row each way round."""

    # One fact.
    fact_id: Id
    # Its version that was compared.
    version: int
    # The other fact.
    other_id: Id
    # The other's version that was compared.
    other_version: int


class ServedFact(Row):
    # The fact's id.
    fact_id: Id
    # How many times it reached an agent.
    served: int = Field(ge=1, lt=10**15)


class ServedDay(Row):
    # The day that is counted.
    day: date
    # The way by which the facts were delivered.
    route: Route
    # How many times a fact reached an agent.
    served: int = Field(ge=1, lt=10**15)
    # Delivered with them, at four characters a token.
    tokens: int = Field(ge=0, lt=10**15)


class Request(Row):
    """A request, or one part of one. Its `status` is `queued` while it is in line, `judging` while
    the worker has it, and at last `done`, or `failed` if it was given up. Its `outcome` is one
    of:

    - `created`: it made a new fact.
    - `confirmed`: it backed what the wiki already said.
    - `refined`: it added detail to a fact.
    - `corrected`: it replaced what a fact said.
    - `retired`: it retired a fact.
    - `doubted`: it left a fact in doubt.
    - `rejected`: it was refused, for its `reason`.
    - `split`: it was divided into parts, which have outcomes of their own.
    """

    # Starts with `r_`.
    id: Id
    # What was asked for.
    kind: RequestKind
    # Its token's name: `local` for the owner's, or `worker`.
    actor: str
    # What was sent, with secrets masked; its fields depend on `kind`.
    payload: dict[str, Any]
    # Of the `key` that makes a retry safe.
    key_digest: Digest | None
    # The request that it is a part of.
    parent_id: Id | None
    # It gives way to requests that are not in the background.
    background: bool
    # Its place among its parent's parts.
    position: int | None
    # How far it has come; see above.
    status: RequestStatus
    # How many tries count towards giving it up.
    attempts: int
    # What became of it; see above.
    outcome: Outcome | None
    # Why it has this outcome, or what it waits for.
    reason: str | None
    # The facts that its verdict names.
    fact_ids: list[Id]
    # When it arrived.
    created_at: AwareDatetime
    # When it was done, or given up.
    finished_at: AwareDatetime | None
    # The facts nearest to its claim.
    nearest: list[Id] = []
    # The `field` and `key` of each secret that was taken out.
    masked: list[Masked] = []
    # The undo that took it back.
    undone_by: Id | None = None
    # What it overwrote outside facts and pages, for `undo`.
    before: Aside | None = None


class Question(Row):
    """What the wiki asks a reader. Its `status` is `open` until it is `answered`, or `closed` when
    it no longer arises. Each `kind` has its own choices:

    - `support`: does the evidence show the claim? `yes`, `no` or `unclear`.
    - `relation`: how does the newer fact stand to the older? It `replaces` it, `refines` it or says
      the `same`, or `both` hold.
    - `changed`: is the fact true after a change? It `holds`, is `false`, or needs a `reword`.
    """

    # Starts with `q_`.
    id: Id
    # What is asked; see above.
    kind: QuestionKind
    # The fact in question; in a relation, the older.
    fact_id: Id
    # Its version that is asked about.
    version: int
    # In a relation, the newer fact.
    other_id: Id | None
    # That fact's version.
    other_version: int | None
    # Whether it awaits an answer; see above.
    status: Literal["open", "answered", "closed"]
    # It has been put to a language model.
    put_to_model: bool
    # The answer; see above.
    choice: Choice | None
    # Who gave the answer.
    answered_by: str | None
    # The request that brought the answer.
    request_id: Id | None
    # How many quotes the fact had at the answer.
    evidence_count: int | None
    # The question as its reader saw it.
    shown: dict[str, Any] | None
    # When it was opened.
    created_at: AwareDatetime
    # When it was answered or closed.
    closed_at: AwareDatetime | None


class Trace(Row):
    # The request that was judged.
    request_id: Id
    # One step of its judging.
    entry: TraceEntry


class ModelCall(Row):
    # The request that it was made for.
    request_id: Id
    # The model's name.
    model: str
    # The kind of question that it was asked.
    question: str
    # Tokens sent.
    input_tokens: int
    # Tokens received.
    output_tokens: int
    # Its cost in US dollars.
    cost_usd: float = Field(ge=0)
    # When it was made.
    called_at: AwareDatetime


class Document(Row):
    # A digest of its repository and name.
    identity: Digest
    # Its path or name, as it was ingested.
    name: str
    # Shared by documents that were ingested together.
    batch: str | None
    # SHA-256 of its text at the last ingest.
    digest: Digest
    # When it was last changed.
    observed_at: AwareDatetime | None
    # Each `claim` in it, with its `quote`, `line` and `request_id`.
    statements: list[Filed]


class SyncedFile(Row):
    # The repository that holds the file.
    repo: str
    # Its name in `.wikifact/facts/`, without `.md`.
    name: str
    # The fact that it stands for.
    fact_id: Id
    # Its text as last taken in; null if it is not on the default branch.
    taken: str | None
    # What syncs have written since, oldest first; empty text is a deletion.
    written: list[str]
    # The default branch's tip when it was taken in, or first written.
    commit: str
    # That commit's time.
    committed_at: AwareDatetime
    # The fact came from the file.
    brought: bool


class Gap(Row):
    """A search that found nothing relevant. Its `status` is `open` until it is closed: as
    `answered` by a fact or a page, or as `dismissed`.
    """

    # Starts with `g_`.
    id: Id
    # Its first wording.
    query: str
    # Later wordings of the same question.
    rewordings: list[str]
    # How many times it was asked.
    count: int
    # Someone added it, and not only a search.
    by_hand: bool
    # Whether it awaits an answer; see above.
    status: Literal["open", "answered", "dismissed"]
    # The fact that answered it.
    closed_with: Id | None
    # The slug of the page that answered it.
    closed_with_page: str | None
    # The name of the token that closed it.
    closed_by: str | None
    # When it was first asked.
    first_asked_at: AwareDatetime
    # When it was last asked.
    last_asked_at: AwareDatetime


class Draft(Row):
    """A correction from a chat. Its `target` is `wiki` for a fact, `note` for the notes file,
    `page` for a page, or `noise` if it is not worth keeping.
    """

    # Starts with `d_`.
    id: Id
    # Of the user's words, so that they are drafted once.
    digest: Digest
    # Where it would go; see above.
    target: Literal["wiki", "note", "page", "noise"]
    # For the target `page`, its slug.
    page: str | None
    # The wording that would land.
    text: str
    # The user's own words.
    quote: str
    # The conversation and the message.
    learned_from: str
    # When it was said.
    observed_at: AwareDatetime
    # What a person did with it; null until then.
    decision: Literal["applied", "dismissed"] | None
    # When that was decided.
    decided_at: AwareDatetime | None
    # The name of the token that decided.
    decided_by: str | None
    # The request that applying it made.
    request_id: Id | None
    # When it was drafted.
    created_at: AwareDatetime


class Options(Row):
    """A wiki with no row has the defaults."""

    # The wiki refuses private details.
    public: bool
    # For the digests in `denied`.
    salt: str
    # The deny-list: hex SHA-256 of the salt and each phrase.
    denied: list[str]
    # Who turns KiroGraph's sources into pages.
    synthesis: Literal["agent", "local"]
    # The newer claim of a page conflict wins.
    auto_resolve: bool
    # The GitHub repository for its pages, as `owner/name`.
    repository: str | None = Field(pattern=r"^\w[\w-]*/[\w.-]+$")
    # The folder there that holds the pages.
    folder: Slug


class Checkout(Row):
    """What a repository is recognised by. Each origin, fork or renaming that was seen has a row."""

    # The name that its evidence is stamped with.
    repo: str
    # The names that it goes by.
    names: list[str]
    # Digests of its remotes, the origin first.
    remotes: list[wikis.Digest]
    # A digest of its machine and path.
    place: wikis.Digest
    # A digest of its origin, or place, at an earlier use.
    earlier: wikis.Digest | None
    # Its root commits.
    roots: list[wikis.Commit]
    # Its address on a public host, as in `github.com/acme/shop`.
    web: str | None = None


class PageRow(Row):
    """A page as it is now. A deleted page has only its versions."""

    # Its path, without `.md`.
    slug: Slug
    # The number of its present version, from 1.
    version: int
    # Its Markdown, with the front matter.
    source: PageSource
    # Who wrote this version.
    actor: str
    # When it was created.
    created_at: AwareDatetime
    # When it last changed.
    updated_at: AwareDatetime


class PageVersion(Row):
    # The page's path, without `.md`.
    slug: Slug
    # Counted from 1.
    version: int
    # Its Markdown; null if this version deleted the page.
    source: PageSource | None
    # The title of the edit, not of the page.
    title: str | None
    # What the edit was for.
    summary: str
    # Who made the edit.
    actor: str
    # The request that made the edit.
    request_id: Id
    # When it was made.
    created_at: AwareDatetime


class Conflict(Row):
    """Two claims about one section of a page, for a person to settle."""

    # Starts with `c_`.
    id: Id
    # The page's slug; the page need not exist.
    page: Slug
    # The section's heading.
    section: str | None
    # What the page said.
    existing: str
    # What the new source says.
    incoming: str
    # That source's name.
    source: str | None
    # The date of the existing claim.
    existing_date: AwareDatetime | None
    # The date of the incoming claim.
    incoming_date: AwareDatetime | None
    # Which claim was kept; null while it is pending.
    kept: Literal["existing", "incoming", "both"] | None
    # Who reported it.
    actor: str
    # Who settled it.
    settled_by: str | None
    # When it was reported.
    created_at: AwareDatetime
    # When it was settled.
    settled_at: AwareDatetime | None


class Source(Row):
    """A source that was ingested in local synthesis mode, and whose facts are to become pages."""

    # The source's name.
    name: str
    # The request that ingested it.
    request_id: Id
    # When it was queued.
    queued_at: AwareDatetime
    # When it became pages; null while it is queued.
    synthesized_at: AwareDatetime | None
