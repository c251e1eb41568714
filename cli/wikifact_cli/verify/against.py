"""Which facts the checked-out branch would change, if it were merged into another."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from wikifact.domain.verification import Quote
from wikifact.errors import InvalidInput
from wikifact_cli.checkout.branches import Tip, head
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.verify.checks import QuoteCheck, Verification
from wikifact_cli.verify.default_branch import BranchCheck
from wikifact_cli.verify.history import History, Tree
from wikifact_cli.verify.run import Place, settle_strays


def check_branch(
    quotes: Iterable[Quote], folder: Path, repo: str | None, base: str, defaults: Collection[str]
) -> Verification:
    """Each quote is found where the branch began, and followed from there to its last commit."""
    place = Place.of(folder, repo)
    if not (checkout := place.checkout) or not (tip := head(checkout)):
        raise InvalidInput(f"--against compares commits, and {place.folder} has none")
    fork = Tip(base.removeprefix("origin/"), _fork(checkout, tip, base))

    start, end = (Tree(checkout, place.prefix, [*defaults, fork.name], at) for at in (fork, tip))
    with closing(start.objects):
        before = list(map(QuoteCheck, _as_of(start, [quote for quote in quotes if not quote.past])))
        BranchCheck(start, place.roots, place.ours(before)).run()
    settle_strays(place.folder, before)
    after = [QuoteCheck(_as_found(check, fork.commit)) for check in before if check.stands]
    lacking = [check for check in before if check.found in ("changed", "vanished")]
    brought_back = [QuoteCheck(check.quote) for check in lacking if check.quote.vanished]
    with closing(end.objects):
        BranchCheck(end, place.roots, after + brought_back, fork.commit).run()
    others = [check for check in before if not check.stands and check.found != "skipped"]
    back = {check.key: check for check in brought_back if check.stands}
    for check in others:
        check.skip(f"it does not stand in {base} either")
    checks = after + [back.get(check.key, check) for check in before if not check.stands]
    return Verification(place.folder, place.repo, tip.name, tip.commit, None, checks)


def _fork(checkout: Checkout, tip: Tip, base: str) -> str:
    """The local branch may be behind the remote one, or be missing, as it is in CI."""
    parse = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    known = [checkout.ask(*parse, f"{name}^{{commit}}") for name in (f"origin/{base}", base)]
    if not (commits := list(filter(None, known))):
        raise InvalidInput(
            f"this clone has no branch or commit named {base}; fetch it, as actions/checkout does"
            " with `fetch-depth: 0`"
        )
    if found := checkout.ask("merge-base", tip.commit, *commits):
        return found
    if checkout.ask("rev-parse", "--is-shallow-repository") == "true":
        return commits[0]
    raise InvalidInput(f"{tip.name} and {base} have no commit in common")


def _as_of(start: Tree, quotes: list[Quote]) -> Iterator[Quote]:
    """Without the commits that came later, for which a clone that is behind would skip them."""
    history = History(start, filter(None, (quote.commit for quote in quotes)))
    for quote in quotes:
        commit = quote.commit if history.ancestry(quote.commit) == "merged" else None
        unverified = {"commit": commit, "verified_commit": None, "verified_commit_at": None}
        yield quote.model_copy(update=unverified)


def _as_found(check: QuoteCheck, commit: str) -> Quote:
    quote = check.quote
    assert check.line is not None
    found = {
        "ref": check.now_at or f"{check.ref.written}:{check.line + 1}",
        "text": check.respelt or quote.text,
        "symbol": check.anchor.symbol or quote.symbol,
        "fingerprint": check.fingerprint or quote.fingerprint,
        "commit": commit,
        "verified_commit": commit,
    }
    settled = {"branch": None, "change": None, "vanished": False, "doubted": False, "checked": True}
    return quote.model_copy(update={**found, **settled})
