"""Gives search entries their vectors, after the commit that wrote them."""

from wikifact.embedding import Embedder
from wikifact.store import background, vector_indexes
from wikifact.store.writer import Writer

BATCH = 128


def embed_batch(writer: Writer, embedder: Embedder, request_id: str | None = None) -> int:
    """Embed the wiki's next entries, or only a request's, and return how many were tried."""
    db, wiki_id = writer.db, writer.wiki_id
    model = embedder.model()
    if model is None:
        return 0
    if background.embedding_model(db, wiki_id) != model:
        writer.commit(lambda: background.switch_model(db, wiki_id, model))
    texts = background.unembedded(db, wiki_id, request_id, BATCH)
    if texts:
        made = dict(zip(texts, embedder.documents(list(texts.values())), strict=True))
        if sample := next(filter(None, made.values()), None):
            vector_indexes.ensure(db, wiki_id, sample)
        writer.commit(lambda: background.save_vectors(db, wiki_id, made))
    return len(texts)
