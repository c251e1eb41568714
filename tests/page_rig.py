"""Drives one wiki's pages through the real use cases and worker."""

from wikifact.domain.options import OptionsChange
from wikifact.domain.pages import Batch, PageSearch, Proposal, Reading
from wikifact.usecases.pages import Pages


class Book:
    """Has `edit`, `committed`, `listing` and `sources` as the client has, so a folder can sync."""

    def __init__(self, rig):
        self.rig, self.wiki, self.pages = rig, rig.wiki, Pages(rig.app)
        self.edit, self.listing = self.pages.edit, self.pages.listing
        self.sources = self.pages.sources

    def committed(self, wiki, result):
        self.rig.work()
        return self.pages.committed(wiki, result, 0)

    def finish(self, result):
        return self.committed(self.wiki, result)

    def file(self, *changes, **more):
        proposal = Proposal(**{"summary": "A change", "changes": list(changes), **more})
        return self.pages.propose(self.wiki, proposal)

    def propose(self, *changes, **more):
        return self.finish(self.file(*changes, **more))

    def batch(self, *changes, **more):
        return self.finish(self.edit(self.wiki, Batch(summary="A batch", changes=changes, **more)))

    def create(self, **pages):
        return self.propose(*({"slug": slug, "content": text} for slug, text in pages.items()))

    def replace(self, slug, find, replace):
        return self.propose({"slug": slug, "edits": [{"find": find, "replace": replace}]})

    def read(self, page, **more):
        return self.pages.read(self.wiki, Reading(page=page, **more))

    def search(self, query, **more):
        return self.pages.search(self.wiki, PageSearch(q=query, **more)).hits

    def problems(self):
        return [(p.kind, p.page) for p in self.pages.lint(self.wiki).problems]

    def set(self, **options):
        return self.pages.set_options(self.wiki, OptionsChange(**options))

    def stored(self):
        """Every row of every table, as text."""
        tables = self.rig.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        names = [row["tablename"] for row in tables if row["tablename"] != "vectors"]
        return str([self.rig.sql(f"SELECT t::text FROM {name} t") for name in names])
