"""Lists, renames and deletes wikis, and reads and sets their options."""

from wikifact.context import Context
from wikifact.domain.options import Options, OptionsChange
from wikifact.domain.repos import link
from wikifact.domain.views import WikiList, WikiView
from wikifact.domain.wikis import Rename
from wikifact.errors import Conflict, InvalidInput
from wikifact.store import tokens, vector_indexes, wikis

_MOST_NAMES = 10_000


def list_wikis(context: Context) -> WikiList:
    with context.database.connect() as db:
        return WikiList(wikis=wikis.overview(db, context.caller.wikis))


def wiki_names(context: Context) -> list[str]:
    with context.database.connect() as db:
        return wikis.names(db, _MOST_NAMES, context.caller.wikis)


def delete_wiki(context: Context, wiki: str) -> WikiList:
    """A worker that is serving it finds the wiki's row gone, and commits nothing."""
    with context.database.connect(patient=True) as db:
        found = context.existing(db, wiki, "admin")
        if found.name != context.allow(wiki, "admin"):
            raise Conflict(f"{wiki} was renamed to {found.name}; to delete it, use that name")
        wikis.delete(db, found)
        vector_indexes.drop_unused(db)
    return list_wikis(context)


def rename_wiki(context: Context, wiki: str, asked: Rename) -> WikiView:
    new = context.allow(asked.name, "admin")
    with context.database.connect(patient=True) as db:
        with wikis.naming(db):
            found = context.existing(db, wiki, "admin")
            if (holder := wikis.find(db, new)) and holder.id != found.id:
                raise Conflict(f"{new} is, or was, the name of another wiki; choose another name")
            ours = [row.marks for row in wikis.checkouts(db, (), [found.name], None)]
            for row in wikis.checkouts(db, (), [new], None):
                if all(link(row.marks, marks) is None for marks in ours):
                    raise Conflict(f"the repository {row.repo} holds {new}; choose another name")
            if new != found.name:
                wikis.rename(db, found, new)
        [renamed] = wikis.overview(db, frozenset([new]))
    tokens.outlast_lookups()
    return renamed


def get_options(context: Context, wiki: str) -> Options:
    with context.database.connect() as db:
        return wikis.options(db, context.id_to_read(db, wiki))


def set_options(context: Context, wiki: str, change: OptionsChange) -> Options:
    name = context.allow(wiki, "admin")
    if change.repository is not None or change.folder is not None:
        context.caller.check(None, "admin")
    if set(change.deny) & set(change.allow):
        raise InvalidInput("a phrase cannot be both denied and allowed")
    with context.database.connect() as db:
        return wikis.change_options(db, wikis.ensure(db, name).id, change)
