-- name: subject
coalesce((SELECT v.text FROM questions q
          JOIN versions v ON v.fact_id = coalesce(q.other_id, q.fact_id)
                         AND v.version = coalesce(q.other_version, q.version)
          WHERE q.id = coalesce(r.payload -> 'answer', r.payload -> 'answers' -> 0) ->> 'question'
            AND r.payload -> 'answers' -> 1 IS NULL),
         r.payload ->> 'claim', r.payload ->> 'name',
         (SELECT text FROM facts WHERE id = r.payload ->> 'fact'))

-- name: subjects
SELECT id, {subject} AS subject FROM requests r WHERE wiki_id = %s AND id = ANY(%s);

-- name: as_sent
SELECT parent_id, {subject} AS subject, coalesce(payload -> 'evidence', '[]') AS evidence
FROM requests r WHERE id = %s;

-- name: requests
SELECT r.id, r.turn, r.kind, r.actor, r.status, r.outcome, r.reason, r.created_at, r.finished_at,
       {subject} AS subject,
       cardinality(parts.ids) AS parts, parts.failed AS failed_parts,
       (SELECT coalesce(sum(cost_usd), 0) FROM model_calls
        WHERE request_id = ANY(parts.ids || r.id)) AS cost_usd
FROM (
    SELECT * FROM requests r
    WHERE wiki_id = %(wiki)s AND parent_id IS NULL AND {status}
      AND (%(cursor)s::bigint IS NULL OR turn < %(cursor)s::bigint)
      AND (%(outcome)s::text IS NULL OR outcome = %(outcome)s
           OR EXISTS (SELECT FROM requests WHERE parent_id = r.id AND outcome = %(outcome)s))
      AND (kind = %(kind)s OR %(kind)s::text IS NULL AND (
           kind <> 'cleanup' OR actor <> %(worker)s OR status <> 'done'
           OR (SELECT true FROM states WHERE request_id = r.id LIMIT 1)))
    ORDER BY turn DESC LIMIT %(limit)s
) r, LATERAL (
    SELECT coalesce(array_agg(id), ARRAY[]::text[]) AS ids,
           count(*) FILTER (WHERE status = 'failed') AS failed
    FROM requests WHERE parent_id = r.id
) parts
ORDER BY r.turn DESC;

-- name: with_status
(%(status)s::text IS NULL OR status = %(status)s OR %(status)s = 'open' AND finished_at IS NULL)

-- name: with_failures
-- Parts share their request's turn.
turn IN (SELECT turn FROM requests WHERE wiki_id = %(wiki)s AND status = 'failed')

-- name: reopen
WITH failed AS (
    SELECT id, parent_id, reason FROM requests
    WHERE (id = %(id)s OR parent_id = %(id)s) AND status = 'failed' FOR UPDATE
), noted AS (
    INSERT INTO traces (request_id, entry)
    SELECT id, jsonb_build_object('step', 'retry', 'answer',
                                  jsonb_build_object('by', %(actor)s::text, 'after', reason))
    FROM failed
)
-- The request of a failed part finishes again after it, and so learns of its facts.
UPDATE requests SET status = 'queued', attempts = 0, finished_at = NULL,
    -- An import that was rejected for its missing parts is summed up anew.
    outcome = CASE WHEN kind = 'import' AND outcome = 'rejected' THEN NULL ELSE outcome END,
    reason = CASE WHEN kind = 'import' AND outcome = 'rejected' THEN NULL
                  WHEN status <> 'failed' THEN reason
                  WHEN outcome IS NOT NULL THEN 'retried by ' || %(actor)s END
WHERE id = ANY(ARRAY(SELECT id FROM failed UNION SELECT parent_id FROM failed));

-- name: counts
SELECT count(*) FILTER (WHERE status = 'active') AS active,
       count(*) FILTER (WHERE status = 'retired') AS retired,
       (SELECT count(*) FROM facts f WHERE {unclear}) AS unclear,
       (SELECT count(*) FROM requests
        WHERE wiki_id = %(wiki)s AND finished_at IS NULL) AS open_requests,
       (SELECT count(DISTINCT turn) FROM requests
        WHERE wiki_id = %(wiki)s AND status = 'failed') AS failed_requests,
       (SELECT count(*) FROM draft_states
        WHERE wiki_id = %(wiki)s AND status = 'open' AND target <> 'noise') AS drafts,
       (SELECT count(*) FROM gaps WHERE wiki_id = %(wiki)s AND status = 'open') AS gaps
FROM facts WHERE wiki_id = %(wiki)s;

-- name: doubted_by_reason
-- Enough of it to tell the mark.
SELECT left(reason, 14) AS start, count(*) AS facts
FROM facts WHERE wiki_id = %(wiki)s AND status = 'doubted' GROUP BY 1;

-- name: questions_by_kind
SELECT kind, count(*) AS open FROM questions WHERE wiki_id = %(wiki)s AND status = 'open' GROUP BY 1;

-- name: outcomes
-- A split request is counted by its parts.
SELECT finished_at::date AS day, count(*) AS requests,
       CASE WHEN status = 'failed' THEN 'failed' ELSE outcome END AS outcome
FROM requests
WHERE wiki_id = %(wiki)s AND finished_at >= %(since)s::timestamptz
  AND (status = 'failed' OR outcome <> 'split' AND kind <> 'cleanup')
GROUP BY 1, 3;

-- name: cost
SELECT c.called_at::date AS day, sum(c.cost_usd) AS dollars
FROM model_calls c JOIN requests r ON r.id = c.request_id
WHERE r.wiki_id = %(wiki)s AND c.called_at >= %(since)s::timestamptz
GROUP BY 1;

-- name: latest_states
-- States do not name their wiki, so they are reached through its latest requests. Only a few are
-- taken from each, or one import would be all that there is to see.
SELECT s.* FROM (
    SELECT id FROM requests WHERE wiki_id = %(wiki)s AND finished_at IS NOT NULL
    ORDER BY finished_at DESC LIMIT 500
) r, LATERAL (SELECT * FROM states WHERE request_id = r.id ORDER BY request_id, id LIMIT 4) s

-- name: states_of_fact
SELECT * FROM states WHERE fact_id = %(fact)s

-- name: changes
SELECT c.fact_id, c.version, v.text, c.status, c.reason, c.since, c.request_id,
       CASE WHEN c.version IS DISTINCT FROM c.version_before THEN v.cause END AS cause,
       (SELECT text FROM versions WHERE fact_id = c.fact_id AND version = c.version_before
                                    AND version <> c.version) AS text_before,
       (SELECT actor FROM requests WHERE id = c.request_id) AS actor
FROM (
    SELECT s.*, before.version AS version_before
    FROM ({states}) s
    LEFT JOIN LATERAL (SELECT version, status FROM states WHERE fact_id = s.fact_id AND id < s.id
                       ORDER BY id DESC LIMIT 1) before ON true
    WHERE (s.version, s.status) IS DISTINCT FROM (before.version, before.status)
    ORDER BY s.since DESC, s.id DESC LIMIT %(limit)s
) c
JOIN versions v ON v.fact_id = c.fact_id AND v.version = c.version
ORDER BY c.since DESC, c.id DESC;

-- name: browse
SELECT id, text, status, confidence, version, reason, source, checked_at, replaced_by
FROM facts
WHERE wiki_id = %(wiki)s AND status = ANY(%(statuses)s)
  AND (%(starts)s::text[] IS NULL OR reason ^@ ANY(%(starts)s::text[]))
  AND (%(source)s = '' OR strpos(lower(source), %(source)s) > 0)
ORDER BY seq DESC LIMIT %(limit)s OFFSET %(skip)s;

-- name: browse_as_of
SELECT page.*, (SELECT text FROM versions WHERE fact_id = page.id AND version = page.version)
FROM (
    SELECT f.id, f.seq, s.status, s.confidence, s.version, s.reason, s.source, s.checked_at,
           s.replaced_by
    FROM facts f, LATERAL (SELECT * FROM states WHERE fact_id = f.id AND since <= %(as_of)s
                           ORDER BY id DESC LIMIT 1) s
    WHERE f.wiki_id = %(wiki)s AND s.status = ANY(%(statuses)s)
      AND (%(starts)s::text[] IS NULL OR s.reason ^@ ANY(%(starts)s::text[]))
      AND (%(source)s = '' OR strpos(lower(s.source), %(source)s) > 0)
    ORDER BY f.seq DESC LIMIT %(limit)s OFFSET %(skip)s
) page
ORDER BY seq DESC;

-- name: is_unclear
wiki_id = %(wiki)s AND status = 'doubted' AND doubts ? 'unverified' AND rivals = ARRAY[]::text[]
AND NOT EXISTS (SELECT FROM questions WHERE fact_id = f.id AND status = 'open')

-- name: unclear
SELECT id, text, status, confidence, version, reason, source, checked_at, replaced_by
FROM facts f WHERE {unclear} ORDER BY seq DESC LIMIT %(limit)s OFFSET %(skip)s;

-- name: questions_about
SELECT id, kind, array_remove(ARRAY[fact_id, other_id], NULL) AS fact_ids FROM questions
WHERE wiki_id = %(wiki)s AND status = 'open' AND (fact_id = ANY(%(ids)s) OR other_id = ANY(%(ids)s))
ORDER BY seq LIMIT %(limit)s;

-- name: neighbours
SELECT id, bool_or(is_premise) AS is_premise FROM (
    SELECT premise_id AS id, true AS is_premise FROM dependencies WHERE fact_id = ANY(%(above)s)
    UNION ALL
    SELECT fact_id, false FROM dependencies WHERE premise_id = ANY(%(below)s)
) near
WHERE id <> ALL(%(known)s)
GROUP BY id ORDER BY 2 DESC, id LIMIT %(limit)s;

-- name: views
SELECT id, text, status, confidence, version, reason, source, checked_at, replaced_by
FROM facts WHERE id = ANY(%s) ORDER BY seq;

-- name: links
SELECT premise_id, fact_id FROM dependencies
WHERE fact_id = ANY(%(ids)s) AND premise_id = ANY(%(ids)s) ORDER BY 1, 2;
