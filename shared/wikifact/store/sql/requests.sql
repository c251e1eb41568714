-- name: file
INSERT INTO requests (id, wiki_id, kind, payload, key_digest, background, fact_ids, actor, masked)
VALUES (%(id)s, %(wiki)s, %(kind)s, %(payload)s, %(key)s, %(background)s, %(fact_ids)s, %(actor)s,
        %(masked)s)
ON CONFLICT (wiki_id, key_digest) DO NOTHING
RETURNING id;

-- name: only_inserting
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;

-- name: to_background
UPDATE requests SET background = true WHERE id = %s;

-- name: failed_parts
SELECT id FROM requests WHERE parent_id = %s AND status = 'failed' ORDER BY position;

-- name: by_key
-- A retry may come from another process, with another commit checked out.
SELECT id, as_sent(payload) = as_sent(%(payload)s) AS same
FROM requests WHERE wiki_id = %(wiki)s AND key_digest = %(key)s;

-- name: queue_is_full
SELECT NOT EXISTS (SELECT FROM requests WHERE wiki_id = %(wiki)s AND key_digest = %(key)s)
   AND EXISTS (SELECT FROM requests
               WHERE wiki_id = %(wiki)s AND finished_at IS NULL AND background = %(background)s
                 AND position IS NULL
               OFFSET %(limit)s - 1) AS is_full;

-- name: home
SELECT w.name, r.finished_at IS NOT NULL AS finished
FROM requests r JOIN wikis w ON w.id = r.wiki_id WHERE r.id = %s;

-- name: view
SELECT r.id, r.parent_id, r.kind, r.actor, r.status, r.outcome, r.reason, r.fact_ids, r.created_at,
       r.finished_at, r.wiki_id, r.nearest, r.masked, r.undone_by,
       CASE WHEN r.kind IN ('claim', 'review', 'reread', 'answer') THEN r.payload ->> 'claim' END
           AS claim,
       ARRAY(SELECT entry FROM traces WHERE request_id = r.id ORDER BY id LIMIT %(shown)s) AS trace,
       ARRAY(SELECT to_jsonb(c) FROM model_calls c WHERE request_id = r.id
             ORDER BY id LIMIT %(shown)s) AS model_calls,
       (SELECT coalesce(sum(cost_usd), 0) FROM model_calls WHERE request_id = r.id) AS cost_usd
FROM requests r
WHERE r.id = %(id)s OR r.parent_id = %(id)s
ORDER BY r.id = %(id)s, r.position;

-- name: changes
-- OFFSET 0 keeps each look-up on its index, and the limit ends a large import's early.
SELECT * FROM (
    SELECT s.id, s.request_id, s.fact_id,
           (SELECT text FROM versions WHERE (fact_id, version) = (s.fact_id, was.version)
                                        AND was.status <> 'retired') AS before,
           (SELECT text FROM versions WHERE (fact_id, version) = (s.fact_id, s.version)
                                        AND s.status <> 'retired') AS after
    FROM unnest(%(ids)s::text[]) request (id)
    CROSS JOIN LATERAL (SELECT * FROM states WHERE request_id = request.id OFFSET 0) s
    LEFT JOIN LATERAL (SELECT version, status FROM states WHERE fact_id = s.fact_id AND id < s.id
                       ORDER BY id DESC LIMIT 1) was ON true
    WHERE (s.version, s.status = 'retired') IS DISTINCT FROM (was.version, was.status = 'retired')
    LIMIT %(shown)s
) changed ORDER BY id;

-- name: outcomes_of_parts
SELECT outcome FROM requests WHERE parent_id = %s AND outcome IS NOT NULL;

-- name: next
SELECT id, kind, parent_id, created_at, outcome, fact_ids, attempts, reason, progress, actor
FROM requests
WHERE wiki_id = %s AND finished_at IS NULL
ORDER BY background, turn, position LIMIT 1;

-- name: next_claims
SELECT id, kind, parent_id, created_at, outcome, fact_ids, attempts, reason, progress, actor
FROM (SELECT * FROM requests WHERE wiki_id = %s AND finished_at IS NULL
      ORDER BY background, turn, position LIMIT %s) line
WHERE kind = 'claim' AND outcome IS NULL
ORDER BY background, turn, position;

-- name: payload
SELECT payload FROM requests WHERE id = %s;

-- name: named_by
SELECT coalesce(payload ->> 'corrects', payload ->> 'retracts') AS fact_id,
       payload ->> 'retracts' IS NOT NULL AS retracts
FROM requests WHERE id = %s AND kind = 'claim';

-- name: facts_of_parts
SELECT fact_id FROM requests, unnest(fact_ids) fact_id
WHERE parent_id = %s AND outcome <> 'rejected'
GROUP BY fact_id ORDER BY min(position);

-- name: begin
UPDATE requests SET status = 'judging', attempts = attempts + 1 WHERE id = %s;

-- name: postpone
UPDATE requests SET status = 'queued', attempts = attempts - 1,
                    reason = CASE WHEN outcome IS NULL THEN %(reason)s ELSE reason END
WHERE id = %(id)s;

-- name: fail
UPDATE requests SET status = 'failed', reason = %(reason)s, finished_at = clock_timestamp()
WHERE id = %(id)s;

-- name: advance
UPDATE requests SET
    attempts = 0,
    -- Once decided, what a bulk request brought lives on in its facts and parts.
    payload = CASE WHEN %(outcome)s::text IS NOT NULL AND kind IN ('import', 'ingest', 'verify')
                   THEN payload - '{facts,links,text,findings}'::text[]
                   WHEN %(outcome)s::text IS NOT NULL AND kind = 'sync'
                   THEN payload - '{committed,written}'::text[] ELSE payload END,
    outcome = coalesce(%(outcome)s, outcome),
    reason = coalesce(%(reason)s, reason),
    fact_ids = coalesce(%(fact_ids)s, fact_ids),
    nearest = coalesce(%(nearest)s, nearest),
    progress = coalesce(%(progress)s, progress),
    status = CASE WHEN %(done)s THEN 'done' ELSE status END,
    finished_at = CASE WHEN %(done)s THEN clock_timestamp() END
WHERE id = %(id)s;

-- name: give_way
-- After one of many parts, the others go to the end of the line. They stay ahead of background work.
WITH yielding AS MATERIALIZED (
    SELECT parent.id, nextval('request_turns') AS turn
    FROM requests part JOIN requests parent ON parent.id = part.parent_id
    WHERE part.id = %(id)s AND parent.kind IN ('claim', 'answers') AND NOT parent.background
      AND (SELECT count(*) > %(few)s AND bool_or(finished_at IS NULL)
           FROM requests WHERE parent_id = parent.id)
      AND EXISTS (SELECT FROM requests
                  WHERE wiki_id = parent.wiki_id AND finished_at IS NULL AND NOT background
                    AND turn > parent.turn)
)
UPDATE requests SET turn = (SELECT turn FROM yielding)
WHERE id = ANY(ARRAY(SELECT id FROM yielding
                     UNION ALL SELECT id FROM requests WHERE parent_id = (SELECT id FROM yielding)));

-- name: add_part
INSERT INTO requests (id, wiki_id, kind, payload, parent_id, background, turn, position, created_at,
                      actor)
SELECT %(id)s, wiki_id, %(kind)s, %(payload)s, id, background, turn, %(position)s, created_at, actor
FROM requests WHERE id = %(parent)s;

-- name: add_trace
INSERT INTO traces (request_id, entry) SELECT %s, jsonb_array_elements(%s);

-- name: charge
INSERT INTO model_calls (request_id, model, question, input_tokens, output_tokens, cost_usd)
VALUES (%(request)s, %(model)s, %(question)s, %(input_tokens)s, %(output_tokens)s, %(cost_usd)s);

-- name: spent_today
SELECT coalesce(sum(cost_usd), 0) AS dollars
FROM model_calls WHERE called_at >= date_trunc('day', now(), 'UTC') AND NOT imported;

-- name: totals
SELECT status, coalesce(outcome, '') AS outcome, count(*) AS requests
FROM requests GROUP BY status, outcome;

-- name: subject
coalesce((SELECT v.text FROM questions q
          JOIN versions v ON v.fact_id = coalesce(q.other_id, q.fact_id)
                         AND v.version = coalesce(q.other_version, q.version)
          WHERE q.id = coalesce(r.payload -> 'answer', r.payload -> 'answers' -> 0) ->> 'question'
            AND r.payload -> 'answers' -> 1 IS NULL),
         r.payload ->> 'claim', r.payload ->> 'name',
         (SELECT text FROM facts WHERE id = r.payload ->> 'fact'))

-- name: listed
WITH RECURSIVE line AS (
    SELECT id AS asked, undone_by, id, parent_id, kind, false AS has_siblings
    FROM requests WHERE id = ANY(%s)
    UNION ALL
    SELECT asked, line.undone_by, r.id, r.parent_id, r.kind,
           has_siblings OR EXISTS (SELECT FROM requests WHERE parent_id = r.id AND id <> line.id)
    FROM line CROSS JOIN LATERAL (SELECT * FROM requests WHERE id = line.parent_id OFFSET 0) r
)
SELECT asked, id, kind, CASE WHEN has_siblings THEN asked END AS part,
       -- A large undo has parts too.
       (SELECT coalesce(parent_id, id) FROM requests WHERE id = line.undone_by) AS undone_by
FROM line WHERE parent_id IS NULL;

-- name: subjects
SELECT id, {subject} AS subject FROM requests r WHERE wiki_id = %s AND id = ANY(%s);

-- name: as_sent
SELECT parent_id, {subject} AS subject, coalesce(payload -> 'evidence', '[]') AS evidence
FROM requests r WHERE id = %s;

-- name: listing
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
