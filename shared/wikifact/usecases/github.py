"""Binds a wiki to a repository, and brings the two together."""

from wikifact.context import UseCases
from wikifact.domain.github import Binding, IndexFiles, Synced, Syncing
from wikifact.domain.options import OptionsChange
from wikifact.errors import Conflict, InvalidInput, WikiFactError
from wikifact.github import check
from wikifact.github.api import Api
from wikifact.github.branch import read_branch
from wikifact.github.session import check_audience, open_session
from wikifact.github.sync import offer, pull
from wikifact.store import bindings, pages, wikis


def bind(app: UseCases, wiki: str, asked: Binding) -> Synced:
    """It lends the operator's token to the wiki, so a wiki's own admin is not enough."""
    name = app.allow(wiki, "admin")
    app.caller.check(None, "admin")
    if not asked.repository:
        raise InvalidInput("repository must be a GitHub repository as owner/name")
    with app.database.connect() as db:
        rules = wikis.rules_by_name(db, name)
        for other in bindings.every(db):
            if other.wiki != name and other.overlaps(asked.repository, asked.folder):
                raise Conflict(f"the wiki {other.wiki} is bound to {other.folder} there already")
    with Api(asked.repository) as api:
        check_audience(read_branch(api, asked.folder), rules)
        about = api.get("")
    if about.get("archived") or not about.get("permissions", {}).get("push", True):
        raise Conflict(f"{asked.repository} is archived, or the token may not write to it")
    with app.database.connect() as db, db.transaction():
        wiki_id = wikis.ensure(db, name).id
        wikis.change_options(db, wiki_id, OptionsChange(**asked.model_dump()))
        bindings.bind(db, wiki_id)
    try:
        return sync(app, name, Syncing(again=True))
    except WikiFactError as error:
        raise Conflict(f"the wiki is bound, and the worker will go on from here: {error}") from None


def sync(app: UseCases, wiki: str, asked: Syncing, thorough: bool = True) -> Synced:
    with app.database.connect() as db:
        home = app.existing(db, wiki, "write")
        app.check_facts(db, home.name, asked.facts)
    with open_session(app, home.id) as visit:
        done = pull(visit, thorough)
        offer(visit, asked, done)
    return done


def index_files(app: UseCases, wiki: str) -> IndexFiles:
    """For an admin, since whoever has the deny-list's hashes can test a guess."""
    with app.database.connect() as db:
        wiki_id = app.existing(db, wiki, "admin").id
        rules = wikis.rules(db, wiki_id)
        shown = {fact for page in bindings.pages(db, wiki_id) for fact in page.facts}
        facts = pages.shown_facts(db, wiki_id, shown)
    files = check.fact_files(facts.values(), rules)
    return IndexFiles(files={check.RULES: check.rules_file(rules), **files})
