-- name: take_over
WITH free AS (SELECT id FROM wikis WHERE name = %s FOR NO KEY UPDATE SKIP LOCKED)
UPDATE wikis w SET fence = fence + 1 FROM free WHERE w.id = free.id RETURNING w.id, w.fence;

-- name: end_silent_writers
SELECT (SELECT count(pg_terminate_backend(pid))
        FROM pg_locks l JOIN pg_stat_activity a USING (pid)
        WHERE l.locktype = 'advisory' AND a.datname = current_database()
          AND (l.classid, l.objid, l.objsubid) = ('wikis'::regclass::oid, w.id::oid, 2)
          AND a.wait_event_type = 'Client' AND a.state_change < clock_timestamp() - %(silence)s)
FROM wikis w WHERE name = %(wiki)s;

-- name: hold
-- The advisory lock shuts nobody out. It shows whose transaction this is, as a row lock does not.
SELECT fence, revision, pg_advisory_xact_lock_shared('wikis'::regclass::integer, id)
FROM wikis WHERE id = %s FOR NO KEY UPDATE;

-- name: next_revision
UPDATE wikis SET revision = revision + 1 WHERE id = %s;
