"""Finds the wiki of a checkout, and records the checkout there so that other clones agree."""

from functools import cache

from wikifact.context import Context
from wikifact.domain.access import Caller
from wikifact.domain.repos import Link, as_wiki_name, links, repo_name
from wikifact.domain.wikis import (
    CHECKOUTS_A_WIKI,
    COMMITS_ASKED,
    CheckoutQuery,
    CheckoutWiki,
    KnownCheckout,
    web_addresses,
)
from wikifact.errors import Conflict
from wikifact.safety.public import findings
from wikifact.safety.secrets import mask
from wikifact.store import wikis
from wikifact.store.database import Connection

_MOST_SIMILAR = 3
_COMMITS_A_NAME = 25


def find_wiki(context: Context, asked: CheckoutQuery) -> CheckoutWiki:
    """Any token may ask, and learns only of its own wikis. One that may write is recorded."""
    web = asked.web if asked.web and mask(asked.web) == asked.web else None
    asked = asked.model_copy(update={"names": [mask(name) for name in asked.names], "web": web})
    with context.database.connect() as db:
        if asked.join:
            context.existing(db, asked.wiki or "", "write")
        answer, new = _Search(db, context.caller, asked).answer()
        if new is None or not context.caller.may("write"):
            return answer
        # Again under the lock, which the usual call, from a known checkout, does not wait for.
        with wikis.naming(db):
            answer, new = _Search(db, context.caller, asked).answer()
            if new and asked.join:
                wikis.forget_origin(db, new.marks.origin, context.caller.wikis)
            if new:
                wikis.add_checkout(db, new)
        return answer.model_copy(update={"recorded": answer.recorded or new is not None})


def addresses(context: Context, wiki: str) -> dict[str, str]:
    """Where the wiki's repositories are on the web, by their names."""
    with context.database.connect() as db:
        name = context.existing(db, wiki).name
        return web_addresses(wikis.checkouts(db, (), [name], context.caller.wikis))


class _Search:
    def __init__(self, db: Connection, caller: Caller, asked: CheckoutQuery) -> None:
        self._db, self._caller, self._asked, self._marks = db, caller, asked, asked.marks
        self._find = cache(lambda name: wikis.find(db, name) if caller.sees(name) else None)
        self._rows = cache(lambda name: wikis.checkouts(db, (), [name], caller.wikis))
        marks = [*asked.remotes, *asked.roots, asked.place, *filter(None, [asked.earlier])]
        self._stamps = cache(self._read_stamps)
        self._last = [asked.last] if asked.last else []
        named = [*self._last, *asked.proposed, *asked.used, *filter(None, [asked.wiki])]
        expected = {self._current(name) for name in named}
        self._near = [
            row
            for row in wikis.checkouts(db, marks, (), caller.wikis)
            if row.may_direct(caller.wikis) or row.wiki in expected
        ]
        linked = zip(links(self._marks, [row.marks for row in self._near]), self._near, strict=True)
        # A wiki that holds something goes before a name that is only held.
        self._kin = sorted(
            ((how, row) for how, row in linked if how is not None),
            key=lambda pair: (not pair[1].wiki_exists, pair[0]),
        )
        self._commits_to_ask: list[str] = []
        self._passed_over: list[str] = []

    def answer(self) -> tuple[CheckoutWiki, KnownCheckout | None]:
        """And the row to record, if the wiki has yet to learn something."""
        wiki = self._current(self._asked.wiki) if self._asked.wiki else self._choose()
        if earlier_names := self._names_shown_by_commits(wiki):
            names = [*self._marks.names, *earlier_names]
            self._marks = self._marks._replace(names=names)
        repo = self._repo_in(wiki)
        same = [row for row in self._rows(wiki) if row.repo == repo]
        elsewhere = [row for _, row in self._kin if row.wiki != wiki]
        others = {row.repo for row in self._rows(wiki)} - {repo}
        names = [*self._marks.names]
        names += (name for row in (*same, *elsewhere) for name in (row.repo, *row.marks.names))
        answer = CheckoutWiki(
            wiki=wiki,
            repo=repo,
            names=list(dict.fromkeys([repo, *(name for name in names if name not in others)])),
            recorded=any(row.marks.origin == self._marks.origin for row in same),
            similar=self._similar(wiki),
            rename_to=self._better_name(wiki, same),
            commits=list(dict.fromkeys(self._commits_to_ask))[:COMMITS_ASKED],
        )
        return answer, None if answer.commits else self._news(wiki, repo, same)

    def _choose(self) -> str:
        for name in dict.fromkeys([*self._last, *self._asked.used]):
            if (found := self._find(name)) and self._has_used(found, name):
                return self._current(name)
        if self._kin:
            return self._kin[0][1].wiki
        names = [*self._last, *self._asked.proposed]
        return next(filter(self._is_free, names), names[-1])

    def _has_used(self, wiki: wikis.Wiki, known_as: str) -> bool:
        """A wiki may be older than its rows. Then only its evidence shows whose it is."""
        if any(row.wiki == wiki.name for _, row in self._kin):
            return True
        rows, stamps = self._rows(wiki.name), self._stamps(wiki)
        ours = [name for name in stamps if name in self._asked.names]
        commits = [commit for name in ours for commit in stamps[name]]
        if commits and not self._asked.shallow:
            used = bool(self._held(commits))
        elif rows:
            used = bool(set(ours) - {name for row in rows for name in row.marks.names})
        else:
            used = bool(ours) or known_as not in map(as_wiki_name, stamps)
        if not (used or rows):
            self._passed_over.append(known_as)
        return used

    def _names_shown_by_commits(self, wiki: str) -> list[str]:
        """An origin may have been renamed before any checkout of it was recorded."""
        rows = self._rows(wiki)
        if not self._marks.roots or any(row.marks.origin == self._marks.origin for row in rows):
            return []
        taken = {*self._marks.names, *(name for r in rows for name in (r.repo, *r.marks.names))}
        # Not just any: two projects from one template share their first commits.
        return [
            name
            for name, commits in self._stamps(self._find(wiki)).items()
            if name not in taken and 2 * len(self._held(commits)) > len(commits)
        ]

    def _held(self, commits: list[str]) -> set[str]:
        if self._asked.commits is None:
            self._commits_to_ask += commits
        return set(commits) & set(self._asked.commits or ())

    def _repo_in(self, wiki: str) -> str:
        """A repository keeps its first name, so that its old and new evidence stay comparable."""
        rows = self._rows(wiki)
        if self._asked.join:
            return self._repo_to_join(wiki)
        for _, row in self._kin:
            if row.wiki == wiki:
                return row.repo
        stamped = [name for name in self._stamps(self._find(wiki)) if name in self._marks.names]
        repo = [*stamped, *(row.repo for _, row in self._kin), *self._asked.names][0]
        if any(row.repo == repo and self._marks.has_other_roots(row.marks) for row in rows):
            return f"{repo[:100]}-{self._marks.origin[:8]}"
        return repo

    def _repo_to_join(self, wiki: str) -> str:
        rows = [row for row in self._rows(wiki) if row.marks.origin != self._marks.origin]
        rooted = [row.repo for row in rows if self._marks.shares_a_root(row.marks)]
        stamped = [name for name in self._stamps(self._find(wiki)) if name not in self._asked.names]
        known = rooted or [row.repo for row in rows] or stamped
        if len(repos := sorted(set(known or self._asked.names[:1]))) > 1:
            raise Conflict(
                f"{wiki} holds several repositories ({', '.join(repos[:10])}); add the one that"
                " this is as a remote named upstream"
            )
        return repos[0]

    def _news(self, wiki: str, repo: str, same: list[KnownCheckout]) -> KnownCheckout | None:
        marks, reach = self._marks, self._caller.wikis
        known = [
            row.marks for row in same if row.marks.origin == marks.origin and row.may_direct(reach)
        ]
        told = {mark for one in known for mark in (*one.addresses, *one.roots, *one.names)}
        is_told = told >= {*marks.addresses, *marks.roots, *marks.names} and not self._asked.join
        web = None if any(row.web == self._asked.web for row in same) else self._asked.web
        if is_told and not web:
            return None
        if not self._caller.sees(wiki) or len(self._rows(wiki)) >= CHECKOUTS_A_WIKI:
            return None
        rules = wikis.rules_by_name(self._db, wiki)
        web = None if findings(web or "", rules) else web
        if (is_told and not web) or any(findings(name, rules) for name in (repo, *marks.names)):
            return None
        renamed = any(how == Link.RENAME and row.wiki == wiki for how, row in self._kin)
        if self._asked.join and same:
            marks = marks._replace(earlier=same[0].marks.origin)
        elif not renamed or marks.earlier == marks.origin:
            marks = marks._replace(earlier=None)
        return KnownCheckout(wiki, repo, marks, None if reach is None else sorted(reach), web=web)

    def _similar(self, wiki: str) -> list[str]:
        """Offered until the checkout's own wiki is in use."""
        if self._asked.wiki or self._find(wiki):
            return []
        in_use = (row for row in self._near if row.wiki_exists)
        rooted = [row.wiki for row in in_use if self._marks.shares_a_root(row.marks)]
        return list(dict.fromkeys([*self._passed_over, *rooted]))[:_MOST_SIMILAR]

    def _better_name(self, wiki: str, same: list[KnownCheckout]) -> str | None:
        """Only in place of a name that was made from a former origin, not one that was chosen."""
        best, origin = as_wiki_name(self._asked.names[0]), self._marks.origin
        moved = any(how == Link.RENAME for how, _ in self._kin) or any(
            row.marks.earlier and row.marks.origin == origin for row in same
        )
        made = {as_wiki_name(name) for row in same for name in row.marks.names}
        stale = moved and wiki in made and wiki not in self._asked.proposed and self._find(wiki)
        return best if stale and self._is_free(best, but=origin) else None

    def _is_free(self, name: str, but: str | None = None) -> bool:
        return not self._find(name) and all(row.marks.origin == but for row in self._rows(name))

    def _current(self, name: str) -> str:
        found = self._find(name)
        return found.name if found and self._caller.sees(found.name) else name

    def _read_stamps(self, wiki: wikis.Wiki | None) -> dict[str, list[str]]:
        found = wikis.stamps(self._db, wiki.id, _COMMITS_A_NAME) if wiki else {}
        return {repo_name(name): commits for name, commits in found.items()}
