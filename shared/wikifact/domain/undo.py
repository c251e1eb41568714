"""What a change to a fact overwrote, and how that is given back without losing later changes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from pydantic import AwareDatetime, ConfigDict, with_config
from typing_extensions import TypedDict

from wikifact.domain import precedence, rewrites
from wikifact.domain.access import Caller
from wikifact.domain.evidence import Kind
from wikifact.domain.facts import Doubt, Fact, OpenChange, Reference, ReferenceState
from wikifact.domain.requests import RequestKind
from wikifact.errors import Forbidden

K = TypeVar("K")
V = TypeVar("V")

# With more changes of facts than this, a request is undone part by part, behind claims.
CHANGES_A_COMMIT = 1_000
_A_WRITERS_OWN: tuple[RequestKind, ...] = ("claim", "answers", "ingest")
_PLAIN = (
    *("retirement", "replaced_by", "merged", "support", "checked_at", "recheck"),
    *("conversations", "open_change"),
)
# One look sets these together.
_FINDING = ("state", "now_reads", "now_at", "now_since", "leads")
_LOOK = ("verified_commit", "verified_commit_at")
_STRICT = ConfigDict(extra="forbid")


@with_config(_STRICT)
class _Positioned(TypedDict):
    position: int


@with_config(_STRICT)
class Piece(_Positioned, total=False):
    version: int
    state: ReferenceState
    kind: Kind
    ref: str
    text: str
    support: float
    observed_at: AwareDatetime
    repo: str | None
    branch: str | None
    commit: str | None
    checked: bool
    anchored: bool
    symbol: str | None
    context: str | None
    now_reads: str | None
    now_at: str | None
    now_since: AwareDatetime | None
    fingerprint: str | None
    change: OpenChange | None
    leads: str | None
    verified_commit: str | None
    verified_commit_at: AwareDatetime | None


@with_config(_STRICT)
class Premise(TypedDict):
    id: str
    # None: it was no premise.
    text: str | None


@with_config(_STRICT)
class Overwritten(TypedDict, total=False):
    """The earlier values of what one commit changed in one fact. sql/undo.sql reads the keys.

    Ids are never keys, since an archive's import renames only values.
    """

    version: int
    # How many pieces of evidence it had, if it gained some.
    cited: int
    evidence: list[Piece]
    premises: list[Premise]
    doubts: dict[Doubt, str | None]
    rivals: list[str]
    aliases: list[str]
    retirement: str | None
    replaced_by: str | None
    merged: bool
    support: float
    checked_at: AwareDatetime
    recheck: int | None
    conversations: list[str]
    open_change: str | None


@dataclass(frozen=True)
class Change:
    """One commit's change to one fact."""

    # None: it created the fact.
    before: Overwritten | None
    # It is among those that are being undone.
    own: bool
    # It is another request's, and still in force.
    foreign: bool


def check_caller(caller: Caller, kind: RequestKind, actor: str) -> None:
    """For a part, give the kind of the request that it belongs to."""
    if not caller.may("admin") and (kind not in _A_WRITERS_OWN or actor != caller.name):
        raise Forbidden(
            "a token with the write role undoes only its own claims, answers and ingests;"
            " this needs the admin role"
        )


def overwritten(old: Fact, new: Fact) -> Overwritten:
    was: dict[str, Any] = {
        name: getattr(old, name)
        for name in ("version", "aliases", *_PLAIN)
        if getattr(old, name) != getattr(new, name)
    }
    if old.rivals != new.rivals:
        was["rivals"] = sorted(old.rivals)
    if len(old.evidence) < len(new.evidence):
        was["cited"] = len(old.evidence)
    premises = _differences(old.premises, new.premises)
    parts = {
        "doubts": _differences(old.doubts, new.doubts),
        "premises": [{"id": premise, "text": text} for premise, text in premises.items()],
        "evidence": [
            {"position": position, **_differences(vars(one), vars(other))}
            for position, (one, other) in enumerate(zip(old.evidence, new.evidence, strict=False))
            if one != other
        ],
    }
    return cast(Overwritten, was | {name: part for name, part in parts.items() if part})


def rewound(fact: Fact, was: Overwritten) -> Fact:
    """The fact as it stood before the change that led to this state of it."""
    old = fact.copy()
    for name, value in was.items():
        if name in ("aliases", *_PLAIN):
            setattr(old, name, value)
    old.rivals = set(was.get("rivals", old.rivals))
    del old.versions[was.get("version", old.version) :]
    del old.evidence[was.get("cited", len(old.evidence)) :]
    for piece in was.get("evidence", []):
        values = {name: value for name, value in piece.items() if name != "position"}
        old.amend_quote(piece["position"], **values)
    old.doubts = _present({**old.doubts, **was.get("doubts", {})})
    premises = {premise["id"]: premise["text"] for premise in was.get("premises", [])}
    old.premises = _present({**old.premises, **premises})
    return old


def take_back(fact: Fact, history: Sequence[Change], undo_id: str) -> None:
    """Reverse the changes that are `own`. The history runs to the present, oldest first.

    What a later request has set stays. Rivals and dependents are left for the caller to settle.
    """
    history = history[next(place for place, change in enumerate(history) if change.own) :]
    if history[0].before is None:
        _withdraw(fact, undo_id)
        return
    later = {name for change in history if change.foreign for name in change.before or ()}
    # That is a conflict, unless the request touched it only as a rival or a dependent.
    if later & {"version", "retirement"}:
        return
    after, wording = fact.copy(), fact.origin
    for change in reversed(history):
        before = rewound(after, change.before or {})
        if change.own:
            _reverse(fact, before, after)
            wording = before.origin if before.version != after.version else wording
        after = before
    if wording != fact.origin:
        kept = fact.conversations, fact.open_change
        source = {"restores": wording.version, "learned_from": wording.learned_from}
        fact.add_version(wording.text, "restored", undo_id, **source)
        fact.conversations, fact.open_change = kept
    if fact.retirement is not None:
        fact.retire(fact.retirement, fact.replaced_by)
    elif "evidence" in later:
        _weigh_findings(fact)


def _withdraw(fact: Fact, undo_id: str) -> None:
    fact.retire(f"undone by {undo_id}")
    fact.merged, fact.premises = False, {}
    for position in range(len(fact.evidence)):
        fact.amend_quote(position, state="undone")


def _reverse(fact: Fact, before: Fact, after: Fact) -> None:
    for name in _PLAIN:
        if getattr(fact, name) == getattr(after, name):
            setattr(fact, name, getattr(before, name))
    fact.doubts = _reversed_entries(fact.doubts, before.doubts, after.doubts)
    fact.premises = _reversed_entries(fact.premises, before.premises, after.premises)
    fact.rivals = set(_reversed_members(fact.rivals, before.rivals, after.rivals))
    fact.aliases = _reversed_members(fact.aliases, before.aliases, after.aliases)
    for position, piece in enumerate(after.evidence):
        if position >= len(before.evidence):
            fact.amend_quote(position, state="undone")
        elif piece != before.evidence[position]:
            now = fact.evidence[position]
            fact.amend_quote(position, **_reversed_fields(now, before.evidence[position], piece))


def _reversed_fields(now: Reference, before: Reference, after: Reference) -> dict[str, object]:
    kept = set(_differences(vars(now), vars(after)))
    if kept.intersection(_FINDING):
        kept.update(_FINDING, _LOOK)
    return {name: value for name, value in vars(before).items() if name not in kept}


def _reversed_entries(now: dict[K, V], before: dict[K, V], after: dict[K, V]) -> dict[K, V]:
    earlier = _differences(before, after)
    return _present({**now, **{k: v for k, v in earlier.items() if now.get(k) == after.get(k)}})


def _reversed_members(now: Collection[K], before: Collection[K], after: Collection[K]) -> list[K]:
    kept = [one for one in now if one in before or one not in after]
    return kept + [one for one in before if one not in after and one not in now]


def _weigh_findings(fact: Fact) -> None:
    """A later look may have lost a quote that has just gone, or one that is just back."""
    missing = [*fact.lost, *(ref for ref in fact.references if not ref.anchored)]
    if missing and (rewrites.loses_its_source(fact) or precedence.is_invented(fact)):
        fact.doubts.setdefault("source", f"its quote is not in {missing[0].source}")
    else:
        fact.doubts.pop("source", None)


def _differences(old: Mapping[K, V], new: Mapping[K, V]) -> dict[K, V | None]:
    return {key: old.get(key) for key in {**old, **new} if old.get(key) != new.get(key)}


def _present(entries: Mapping[K, V | None]) -> dict[K, V]:
    return {key: value for key, value in entries.items() if value is not None}
