-- name: family
WITH RECURSIVE family AS (
    SELECT id, id AS branch, 0 AS depth FROM requests WHERE id = %(id)s
    UNION ALL
    SELECT part.id, CASE depth WHEN 0 THEN part.id ELSE branch END, depth + 1
    FROM family CROSS JOIN LATERAL (SELECT id FROM requests WHERE parent_id = family.id OFFSET 0) part
)
SELECT r.id, branch, r.kind, r.status, r.before,
       -- A large undo has parts, and only the whole of it is listed.
       (SELECT coalesce(parent_id, id) FROM requests WHERE id = r.undone_by) AS undone_by,
       (SELECT count(*) FROM states WHERE request_id = r.id) AS changes,
       EXISTS (SELECT FROM questions WHERE request_id = r.id)
           OR EXISTS (SELECT FROM page_versions WHERE request_id = r.id) AS other_changes
FROM family JOIN requests r USING (id)
ORDER BY depth = 0, r.finished_at;

-- name: sender
WITH RECURSIVE line AS (
    SELECT parent_id, kind, actor FROM requests WHERE id = %s
    UNION ALL
    SELECT r.parent_id, r.kind, r.actor FROM line JOIN requests r ON r.id = line.parent_id
)
SELECT kind, actor FROM line WHERE parent_id IS NULL;

-- name: own
-- OFFSET 0 keeps each look-up on its index, even before a freshly filled wiki has statistics.
SELECT s.* FROM unnest(%(ids)s::text[]) request (id)
CROSS JOIN LATERAL (SELECT * FROM states WHERE request_id = request.id OFFSET 0) s

-- name: in_force
-- Request r counts as a later change than one made at own.since. An undo does not if what it took
-- back came later too: the two cancel out.
r.id <> ALL(%(ids)s) AND r.undone_by IS NULL
AND (r.kind <> 'undo' OR NOT EXISTS (
        SELECT FROM requests WHERE id = r.payload ->> 'request' AND finished_at >= own.since))

-- name: unrecorded
SELECT fact_id FROM ({own}) own
WHERE before IS NULL
  AND (SELECT min(id) FROM states WHERE fact_id = own.fact_id) < own.id
LIMIT 1;

-- name: resting
WITH touched AS MATERIALIZED (
    SELECT fact_id, id, since,
           -- Otherwise it touched the fact only as a rival or a dependent.
           before IS NULL OR before ?| '{{version,retirement,cited,evidence}}'
               OR coalesce(before -> 'doubts', '{{}}') - 'premise' <> '{{}}' AS its_own
    FROM ({own}) own
    UNION ALL
    SELECT fact, (SELECT max(id) FROM states WHERE fact_id = fact AND since <= q.closed_at),
           q.closed_at, true
    FROM questions q, unnest(ARRAY[q.fact_id, q.other_id]) fact
    WHERE q.request_id = ANY(%(ids)s) AND fact IS NOT NULL
), later AS (
    SELECT own.fact_id, own.since, s.request_id, s.since AS made_at,
           CASE WHEN s.before ? 'version' THEN 'reworded'
                WHEN s.before ? 'retirement' AND s.status = 'retired' THEN 'retired'
                WHEN s.before ? 'retirement' THEN 'brought back'
                WHEN s.before ? 'cited' THEN 'confirmed'
                WHEN s.before IS NULL THEN 'changed' END AS deed
    FROM touched own CROSS JOIN LATERAL (
        SELECT * FROM states WHERE fact_id = own.fact_id AND id > own.id OFFSET 0) s
    WHERE its_own
    UNION ALL
    SELECT own.fact_id, own.since, s.request_id, s.since, 'rested ' || s.fact_id || ' on'
    FROM touched own CROSS JOIN LATERAL (
        SELECT s.* FROM dependencies d JOIN states s ON s.fact_id = d.fact_id AND s.id > own.id
        WHERE d.premise_id = own.fact_id
          AND (SELECT status FROM facts WHERE id = d.fact_id) <> 'retired'
          AND (s.before IS NULL OR s.before -> 'premises' @> jsonb_build_array(
                  jsonb_build_object('id', own.fact_id, 'text', NULL)))
        OFFSET 0) s
    WHERE its_own
    UNION ALL
    SELECT own.fact_id, own.since, s.request_id, s.since, 'replaced ' || s.fact_id || ' with'
    FROM touched own CROSS JOIN LATERAL (
        SELECT s.* FROM facts f JOIN states s ON s.fact_id = f.id AND s.id > own.id
        WHERE f.replaced_by = own.fact_id AND s.replaced_by = own.fact_id
          AND (s.before IS NULL OR s.before ? 'replaced_by')
        OFFSET 0) s
    WHERE its_own
    UNION ALL
    SELECT own.fact_id, own.since, q.request_id, q.closed_at, 'answered a question about'
    FROM touched own CROSS JOIN LATERAL (
        SELECT * FROM questions WHERE fact_id = own.fact_id
        UNION ALL SELECT * FROM questions WHERE other_id = own.fact_id OFFSET 0) q
    WHERE q.status = 'answered' AND q.closed_at > own.since
      AND (its_own OR own.fact_id = q.fact_id AND (q.other_id IS NULL OR EXISTS (
            SELECT FROM states WHERE fact_id = q.other_id AND request_id = ANY(%(ids)s))))
)
SELECT own.request_id, own.fact_id, coalesce(deed, 'confirmed') AS deed
FROM later own CROSS JOIN LATERAL (SELECT * FROM requests WHERE id = own.request_id OFFSET 0) r
WHERE {in_force}
  AND (deed IS NOT NULL
       OR r.kind IN ('claim', 'keep', 'review', 'reread') AND r.fact_ids[1] = own.fact_id)
ORDER BY made_at DESC LIMIT 1;

-- name: touched
SELECT DISTINCT fact_id FROM ({own}) own ORDER BY fact_id;

-- name: history
WITH own AS MATERIALIZED (SELECT min(id) AS id, min(since) AS since FROM ({own}) own)
SELECT s.fact_id, s.before, s.request_id = ANY(%(ids)s) AS own, coalesce({in_force}, false) AS foreign
FROM own, unnest(%(facts)s::text[]) fact
CROSS JOIN LATERAL (SELECT * FROM states WHERE fact_id = fact AND id >= own.id OFFSET 0) s
LEFT JOIN LATERAL (SELECT * FROM requests WHERE id = s.request_id OFFSET 0) r ON true
ORDER BY s.id;

-- name: pages
SELECT v.slug, v.sha, now.sha AS sha_now, now.request_id AS changed_by,
       (SELECT source FROM page_versions
        WHERE (wiki_id, slug, version) = (v.wiki_id, v.slug, v.version - 1)) AS earlier
FROM page_versions v CROSS JOIN LATERAL (
    SELECT p.sha, p.request_id FROM page_versions p WHERE (p.wiki_id, p.slug) = (v.wiki_id, v.slug)
    ORDER BY p.version DESC LIMIT 1) now
WHERE v.request_id = ANY(%s) ORDER BY v.slug;

-- name: set_aside
UPDATE requests SET before = %s WHERE id = %s;

-- name: marks
SELECT id, undone_by FROM requests WHERE wiki_id = %s AND id = ANY(%s) ORDER BY id;

-- name: mark
UPDATE requests r SET undone_by = mark.undone_by
FROM jsonb_to_recordset(%(marks)s) AS mark (id text, undone_by text)
WHERE r.id = mark.id AND r.wiki_id = %(wiki)s;

-- name: answer_again
UPDATE questions SET status = 'answered' WHERE request_id = ANY(%s) RETURNING fact_id, other_id;

-- name: withdraw_answers
UPDATE questions SET status = 'closed' WHERE request_id = ANY(%s) AND status = 'answered'
RETURNING id, fact_id, other_id;

-- name: close_successors
UPDATE questions q SET status = 'closed', closed_at = clock_timestamp()
FROM questions old
WHERE old.id = ANY(%(ids)s) AND q.status = 'open'
  AND (q.fact_id, q.kind, coalesce(q.other_id, '')) = (old.fact_id, old.kind, coalesce(old.other_id, ''));

-- name: reopen
-- The question keeps its id, so that it can be answered again. The answer moves to a closed copy.
WITH first AS (
    SELECT DISTINCT ON (fact_id, kind, other_id) * FROM questions WHERE id = ANY(%(ids)s)
    ORDER BY fact_id, kind, other_id, seq
), copied AS (
    INSERT INTO questions (wiki_id, kind, fact_id, version, other_id, other_version, status, choice,
                           answered_by, request_id, evidence_count, shown, created_at, closed_at)
    SELECT wiki_id, kind, fact_id, version, other_id, other_version, status, choice,
           answered_by, request_id, evidence_count, shown, created_at, closed_at
    FROM first
)
UPDATE questions
SET status = 'open', choice = NULL, answered_by = NULL, request_id = NULL, evidence_count = NULL,
    shown = NULL, closed_at = NULL
WHERE id IN (SELECT id FROM first);

-- name: carry_questions
UPDATE questions
SET version = CASE WHEN fact_id = %(fact)s THEN %(version)s ELSE version END,
    other_version = CASE WHEN other_id = %(fact)s THEN %(version)s ELSE other_version END
WHERE (fact_id = %(fact)s AND version = ANY(%(same)s)
       OR other_id = %(fact)s AND other_version = ANY(%(same)s))
  AND (status = 'open' OR choice IS NOT NULL);

-- name: carry_pairs
INSERT INTO distinct_pairs
SELECT pair.* FROM distinct_pairs d, LATERAL (
    VALUES (d.fact_id, %(version)s::integer, d.other_id, d.other_version),
           (d.other_id, d.other_version, d.fact_id, %(version)s::integer)) pair
WHERE d.fact_id = %(fact)s AND d.version = ANY(%(same)s)
ON CONFLICT DO NOTHING;

-- name: refused_part
SELECT reason FROM requests WHERE parent_id = %s AND (outcome = 'rejected' OR status = 'failed')
ORDER BY position LIMIT 1;

-- name: document
SELECT observed_at, statements FROM documents WHERE wiki_id = %(wiki)s AND identity = %(identity)s;

-- name: save_document
-- The text that the digest was of is no longer the one that the statements are of.
UPDATE documents SET digest = '', observed_at = %(observed_at)s, statements = %(statements)s
WHERE wiki_id = %(wiki)s AND identity = %(identity)s;
