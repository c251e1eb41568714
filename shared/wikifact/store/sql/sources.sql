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
FROM requests WHERE id = ANY(%s) AND status <> 'failed' AND undone_by IS NULL;

-- name: next_facts
SELECT id, seq FROM facts WHERE wiki_id = %(wiki)s AND seq > %(after)s AND NOT merged
ORDER BY seq LIMIT %(limit)s;

-- name: picked_facts
WITH picked AS (
    SELECT unnest(%(ids)s::text[]) AS id
    UNION (
        SELECT f.id FROM unnest(%(paths)s::text[]) path
        JOIN evidence e ON ref_file(e.ref) = ref_file(path)
            -- A ref may be absolute, or start in a subfolder.
            AND (starts_with(reverse('/' || ref_path(e.ref)), reverse('/' || path))
                 OR starts_with(reverse('/' || path), reverse('/' || ref_path(e.ref))))
        JOIN facts f ON f.id = e.fact_id AND f.wiki_id = %(wiki)s
        GROUP BY f.id ORDER BY f.status = 'retired', f.seq DESC LIMIT %(limit)s)
)
SELECT id FROM picked
UNION SELECT f.id FROM picked JOIN facts f ON f.replaced_by = picked.id;

-- name: quotes
-- OFFSET 0 keeps each look-up on its index, even before a freshly filled wiki has statistics.
SELECT e.fact_id, e.position, e.kind, e.ref, e.text, e.repo, e.branch, e.commit, e.anchored,
       e.checked, e.symbol, e.observed_at, e.verified_commit, e.verified_commit_at,
       e.fingerprint, e.change, f.text AS claim, f.doubts ? 'source' AS doubted,
       e.state = 'vanished' AS vanished, f.doubts ? 'waiting' AS waiting,
       e.state NOT IN ('current', 'vanished') AS past, sought IS NOT TRUE AS spent
FROM facts f, LATERAL (SELECT * FROM evidence WHERE fact_id = f.id OFFSET 0) e, LATERAL (
    SELECT CASE e.state
      WHEN 'current' THEN f.status <> 'retired'
      -- Worth looking for only while its fact is in doubt for the lack of it.
      WHEN 'vanished' THEN f.doubts ? 'source'
      WHEN 'withdrawn' THEN false
      WHEN 'undone' THEN false
      WHEN 'against' THEN f.status = 'retired' AND NOT e.checked
      -- Worth looking for while what displaced it may yet prove invented.
      ELSE (SELECT bool_or(kind = 'file' AND NOT checked) FROM evidence
            WHERE fact_id = coalesce(f.replaced_by, f.id)
              AND state = CASE WHEN f.status = 'retired' AND f.replaced_by IS NULL
                               THEN 'against' ELSE 'current' END)
      END AS sought OFFSET 0) s
WHERE f.wiki_id = %s AND f.id = ANY(%s) AND NOT f.merged AND e.kind IN ('file', 'document')
  AND (sought OR %s AND e.state NOT IN ('current', 'undone') AND e.verified_commit IS NOT NULL)
ORDER BY f.seq, e.position;

-- name: quote_states
SELECT e.fact_id, e.position, e.ref, e.verified_commit, e.verified_commit_at,
       e.state = 'current' AND e.anchored AND (e.checked OR f.doubts = '{}' AND f.rivals = '{}')
           AND NOT f.doubts ? 'waiting' AS sound
FROM facts f, LATERAL (SELECT * FROM evidence WHERE fact_id = f.id OFFSET 0) e
WHERE f.wiki_id = %s AND f.id = ANY(%s) AND NOT f.merged
  AND e.kind IN ('file', 'document') AND e.state NOT IN ('withdrawn', 'undone');

-- name: mark_verified
UPDATE evidence e SET verified_commit = %(commit)s, verified_commit_at = %(at)s
FROM unnest(%(facts)s::text[], %(positions)s::integer[]) AS seen (fact_id, position)
WHERE (e.fact_id, e.position) = (seen.fact_id, seen.position)
  AND e.verified_commit IS DISTINCT FROM %(commit)s;

-- name: mark_found
WITH found AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s)
        AS found (fact_id text, position integer, symbol text, context text, fingerprint text)
), marked AS (
    UPDATE evidence e
    SET checked = true, branch = NULL, symbol = coalesce(found.symbol, e.symbol),
        context = coalesce(found.context, e.context),
        fingerprint = coalesce(found.fingerprint, e.fingerprint)
    FROM found
    WHERE (e.fact_id, e.position) = (found.fact_id, found.position) AND e.state = 'current'
      AND (NOT e.checked OR found.symbol IS NOT NULL AND found.symbol IS DISTINCT FROM e.symbol
           OR found.fingerprint IS NOT NULL AND found.fingerprint IS DISTINCT FROM e.fingerprint)
)
UPDATE facts SET checked_at = greatest(checked_at, %(at)s)
WHERE id IN (SELECT fact_id FROM found) AND status <> 'retired' AND NOT doubts ? 'waiting';

-- name: queue_for_pages
INSERT INTO page_sources (wiki_id, name, request_id) VALUES (%s, %s, %s)
ON CONFLICT (wiki_id, name) DO UPDATE
SET request_id = excluded.request_id, queued_at = clock_timestamp(), synthesized_at = NULL;

-- name: queued_for_pages
SELECT s.name, s.request_id, r.id IS NULL OR r.finished_at IS NOT NULL AS judged,
       CASE WHEN r.id IS NULL THEN 'its request is gone; ingest it again'
            WHEN r.status = 'failed' OR r.outcome = 'rejected' THEN coalesce(r.reason, 'it failed')
       END AS problem,
       (SELECT count(*) FROM requests WHERE parent_id = r.id AND status = 'failed') AS failed_parts
FROM page_sources s LEFT JOIN requests r ON r.id = s.request_id AND r.wiki_id = s.wiki_id
WHERE s.wiki_id = %s AND s.synthesized_at IS NULL
ORDER BY s.queued_at;

-- name: unqueue
UPDATE page_sources SET synthesized_at = now() WHERE wiki_id = %s AND request_id = ANY(%s);

-- name: statements
SELECT jsonb_array_elements(statements) AS statement FROM documents
WHERE wiki_id = %s AND name = %s;
