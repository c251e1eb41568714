"""Drives one wiki's pages through the real use cases and worker."""

from functools import partial

from wikifact.domain.options import OptionsChange
from wikifact.domain.pages import Batch, PageSearch, Proposal, Reading
from wikifact.usecases import pages, search, wikis


class Book:
    """Has `edit`, `committed`, `listing` and `sources` as the client has, so a folder can sync."""

    def __init__(self, rig):
        self.rig, self.wiki, self.context = rig, rig.wiki, rig.context
        self.edit = partial(pages.edit, self.context)
        self.listing = partial(pages.listing, self.context)
        self.sources = partial(pages.sources, self.context)

    def committed(self, wiki, result):
        self.rig.work()
        return self.waited(wiki, result, 0)

    def waited(self, wiki, result, seconds):
        filed = result.request
        return result.after(self.context.wait(wiki, filed.id, seconds)) if filed else result

    def finish(self, result):
        return self.committed(self.wiki, result)

    def file(self, *changes, **more):
        proposal = Proposal(**{"summary": "A change", "changes": list(changes), **more})
        return pages.propose(self.context, self.wiki, proposal)

    def propose(self, *changes, **more):
        return self.finish(self.file(*changes, **more))

    def batch(self, *changes, **more):
        return self.finish(self.edit(self.wiki, Batch(summary="A batch", changes=changes, **more)))

    def create(self, **texts):
        return self.propose(*({"slug": slug, "content": text} for slug, text in texts.items()))

    def replace(self, slug, find, replace):
        return self.propose({"slug": slug, "edits": [{"find": find, "replace": replace}]})

    def read(self, page, **more):
        return pages.read(self.context, self.wiki, Reading(page=page, **more))

    def search(self, query, **more):
        return search.search_pages(self.context, self.wiki, PageSearch(q=query, **more)).hits

    def problems(self):
        return [(p.kind, p.page) for p in pages.lint(self.context, self.wiki).problems]

    def set(self, **options):
        return wikis.set_options(self.context, self.wiki, OptionsChange(**options))

    def stored(self):
        """Every row of every table, as text."""
        tables = self.rig.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        names = [row["tablename"] for row in tables if row["tablename"] != "vectors"]
        return str([self.rig.sql(f"SELECT t::text FROM {name} t") for name in names])
