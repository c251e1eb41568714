-- name: unindexed
SELECT entries FROM wikis
WHERE id = %s
  AND NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid);

-- name: create
CREATE INDEX IF NOT EXISTS {name} ON vectors
USING hnsw ((embedding::halfvec({dimensions})) halfvec_cosine_ops)
-- A vector goes in once, and a careful graph lets every search be a third as wide.
WITH (m = 16, ef_construction = 200)
WHERE wiki_id = {wiki} AND model = {model};

-- name: all
SELECT c.relname AS name, i.indisvalid AS valid
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am a ON a.oid = c.relam
WHERE i.indrelid = 'vectors'::regclass AND a.amname = 'hnsw';

-- name: models
SELECT id, embedding_model FROM wikis WHERE embedding_model IS NOT NULL;

-- name: drop
DROP INDEX CONCURRENTLY IF EXISTS {name};

-- name: samples
SELECT embedding FROM vectors
WHERE entry_id IN (SELECT entry_id FROM vectors WHERE wiki_id = %s AND model = %s
                   ORDER BY random() LIMIT %s);

-- name: through_the_index
SET LOCAL enable_sort = off;
SET LOCAL hnsw.ef_search = 200;

-- name: nearest
SELECT embedding::halfvec({dimensions}) <=> %s::vector::halfvec AS distance FROM vectors
WHERE wiki_id = {wiki} AND model = {model} ORDER BY 1 LIMIT 1;

-- name: one_of_each_wiki
SELECT w.id, v.model, v.embedding
FROM wikis w, LATERAL (SELECT * FROM vectors WHERE wiki_id = w.id AND model = w.embedding_model
                       LIMIT 1) v;
