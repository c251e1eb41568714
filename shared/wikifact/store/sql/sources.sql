-- name: document
SELECT digest, observed_at, statements FROM documents
WHERE wiki_id = %(wiki)s AND identity = %(identity)s;

-- name: save_document
INSERT INTO documents (wiki_id, identity, name, batch, digest, observed_at, statements)
VALUES (%(wiki)s, %(identity)s, %(name)s, %(batch)s, %(digest)s, %(observed_at)s, %(statements)s)
ON CONFLICT (wiki_id, identity) DO UPDATE SET
    (batch, digest, observed_at, statements)
  = (excluded.batch, excluded.digest, excluded.observed_at, excluded.statements);

-- name: batch
SELECT name FROM documents WHERE wiki_id = %s AND batch = %s;

-- name: judged
SELECT id, CASE WHEN outcome <> 'rejected' THEN fact_ids[1] END AS fact_id
FROM requests WHERE id = ANY(%s) AND status <> 'failed';

-- name: quotes
-- OFFSET 0 keeps each look-up on its index, even before a freshly filled wiki has statistics.
SELECT f.seq, e.fact_id, e.position, e.kind, e.ref, e.text, e.repo, e.branch, e.commit, e.anchored,
       e.state = 'vanished' AS vanished
FROM (SELECT id, seq, doubts FROM facts
      WHERE wiki_id = %(wiki)s AND seq > %(after)s AND status <> 'retired'
      ORDER BY seq LIMIT %(limit)s) f
-- A vanished quote is worth looking for only while its fact is in doubt for the lack of it.
LEFT JOIN LATERAL (SELECT * FROM evidence WHERE fact_id = f.id OFFSET 0) e
    ON e.kind IN ('file', 'document')
    AND (e.state = 'current' OR e.state = 'vanished' AND f.doubts ? 'source')
ORDER BY f.seq, e.position;

-- name: quote_states
SELECT e.fact_id, e.position, e.ref, e.state = 'current' AND e.anchored AS sound
FROM facts f, LATERAL (SELECT * FROM evidence WHERE fact_id = f.id OFFSET 0) e
WHERE f.wiki_id = %s AND f.id = ANY(%s) AND f.status <> 'retired'
  AND e.kind IN ('file', 'document') AND e.state IN ('current', 'vanished');

-- name: touch
UPDATE facts SET checked_at = greatest(checked_at, %s) WHERE id = ANY(%s);
