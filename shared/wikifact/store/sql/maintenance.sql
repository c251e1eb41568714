-- name: next_facts
SELECT id, seq FROM facts WHERE wiki_id = %s AND seq > %s ORDER BY seq LIMIT %s;

-- name: take_texts
WITH gone AS (DELETE FROM entries WHERE fact_id = ANY(%(ids)s) RETURNING id, fact_id, version, text)
SELECT t.fact_id, t.version, t.text,
       concat_ws(E'\n', t.text, (
           SELECT string_agg(context, E'\n' ORDER BY position) FROM evidence e
           WHERE (e.fact_id, e.version, e.kind) = (t.fact_id, t.version, 'document'))) AS indexed,
       f.status <> 'retired' AND coalesce(t.version, f.version) = f.version AS live
FROM (SELECT fact_id, version, text, 0 AS id FROM versions WHERE fact_id = ANY(%(ids)s)
      UNION ALL
      SELECT fact_id, version, text, id FROM gone WHERE version IS NULL) t
JOIN facts f ON f.id = t.fact_id
ORDER BY f.seq, t.version, t.id;

-- name: add_entries
WITH added AS (
    INSERT INTO entries (wiki_id, fact_id, version, text, terms, live)
    SELECT %(wiki)s, fact_id, version, text, terms, live
    FROM jsonb_populate_recordset(NULL::entries, %(rows)s)
    RETURNING id
)
INSERT INTO unembedded (entry_id, wiki_id, request_id) SELECT id, %(wiki)s, %(request)s FROM added;

-- name: drop_counts
DELETE FROM term_counts WHERE wiki_id = %s;

-- name: recount
WITH counted AS (
    INSERT INTO term_counts
    SELECT term, %(wiki)s, count(*) FROM entries, unnest(terms) term
    WHERE wiki_id = %(wiki)s GROUP BY term
)
UPDATE wikis SET (entries, terms) = (SELECT count(*), coalesce(sum(cardinality(terms)), 0)
                                     FROM entries WHERE wiki_id = %(wiki)s)
WHERE id = %(wiki)s;

-- name: what_keeps_rows
SELECT current_setting('archive_mode') <> 'off' OR current_setting('wal_keep_size') <> '0'
           OR EXISTS (SELECT FROM pg_replication_slots) OR EXISTS (SELECT FROM pg_stat_replication)
           AS shipped,
       EXISTS (SELECT FROM pg_stat_activity
               WHERE datname = current_database() AND backend_type = 'client backend'
                 AND backend_xmin IS NOT NULL AND xact_start < now() - interval '1 s') AS watched;

-- name: next_wal_file
-- A switch does nothing unless something was written since the last one.
SELECT pg_logical_emit_message(false, 'wikifact', ''), pg_switch_wal();

-- name: wal_files
SELECT name FROM pg_ls_waldir();

-- name: drop_samples
DELETE FROM pg_statistic WHERE starelid = ANY(%s::regclass[]);
