-- name: versions
SELECT current_setting('server_version') AS postgres,
       (SELECT extversion FROM pg_extension WHERE extname = 'vector') AS pgvector,
       current_setting('fsync')::boolean AND current_setting('synchronous_commit') <> 'off'
           AS durable;

-- name: queue
SELECT w.name, count(*) FILTER (WHERE r.status = 'failed') AS failed,
       count(*) FILTER (WHERE r.finished_at IS NULL) AS waiting,
       extract(epoch FROM now() - min(r.created_at)
                                  FILTER (WHERE r.finished_at IS NULL AND NOT r.background)) AS age
FROM requests r JOIN wikis w ON w.id = r.wiki_id
WHERE r.finished_at IS NULL OR r.status = 'failed'
GROUP BY w.name ORDER BY w.name;

-- name: vectors
SELECT (SELECT count(*) FROM unembedded) AS waiting,
       (SELECT count(*) FROM vectors WHERE model <> %s) AS of_other_models;

-- name: broken_indexes
SELECT indexrelid::regclass::text AS name FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid
WHERE NOT indisvalid AND c.relnamespace = current_schema()::regnamespace;
