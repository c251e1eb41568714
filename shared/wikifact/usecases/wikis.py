"""Lists and deletes wikis, and reads and sets their options."""

from wikifact.context import Context
from wikifact.domain.options import Options, OptionsChange
from wikifact.domain.views import WikiList
from wikifact.errors import InvalidInput
from wikifact.store import vector_indexes, wikis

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
        wikis.delete(db, context.existing(db, wiki, "admin"))
        vector_indexes.drop_unused(db)
    return list_wikis(context)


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
