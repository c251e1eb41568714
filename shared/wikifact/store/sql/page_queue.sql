-- name: add
INSERT INTO page_sources (wiki_id, name, request_id) VALUES (%s, %s, %s)
ON CONFLICT (wiki_id, name) DO UPDATE
SET request_id = excluded.request_id, queued_at = clock_timestamp(), synthesized_at = NULL;

-- name: waiting
SELECT s.name, s.request_id, r.id IS NULL OR r.finished_at IS NOT NULL AS judged,
       CASE WHEN r.id IS NULL THEN 'its request is gone; ingest it again'
            WHEN r.status = 'failed' OR r.outcome = 'rejected' THEN coalesce(r.reason, 'it failed')
       END AS problem,
       (SELECT count(*) FROM requests WHERE parent_id = r.id AND status = 'failed') AS failed_parts
FROM page_sources s LEFT JOIN requests r ON r.id = s.request_id AND r.wiki_id = s.wiki_id
WHERE s.wiki_id = %s AND s.synthesized_at IS NULL
ORDER BY s.queued_at;

-- name: finish
UPDATE page_sources SET synthesized_at = now() WHERE wiki_id = %s AND request_id = ANY(%s);

-- name: statements
SELECT jsonb_array_elements(statements) AS statement FROM documents
WHERE wiki_id = %s AND name = %s;
