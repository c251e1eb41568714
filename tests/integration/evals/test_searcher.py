"""The searcher of `wikifact eval search`, which stands in for the embedder's service."""

import sqlite3
from contextlib import closing

import pytest

from wikifact_evals.search.searcher import CachedEmbedder, Query, SearchCases, Searcher


@pytest.mark.parametrize("vectors", [True, False])
def test_it_searches_with_vectors_and_by_keywords_alone(rig, vectors):
    facts = {"cars": "Automobiles are prohibited on the campus.", "logo": "The logo is blue."}
    with rig.database.connect() as db, closing(sqlite3.connect(":memory:")) as cache:
        searcher = Searcher(db, CachedEmbedder(rig.settings, cache))
        searcher.load(SearchCases({rig.wiki: facts}, []))

        def best(text):
            query = Query(query=text, group=rig.wiki, part="test", kind="own", relevant=[])
            hits = searcher.search(query, vectors, limit=1)
            return [hit.text for hit in hits]

        assert best("logo") == [facts["logo"]]
        assert best("can I bring my car") == ([facts["cars"]] if vectors else [])
