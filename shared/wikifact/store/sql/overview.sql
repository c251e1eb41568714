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

-- name: served_by_day
SELECT day, route, served FROM served_days WHERE wiki_id = %(wiki)s AND day >= %(since)s;

-- name: served_by_route
SELECT route, sum(served)::bigint AS served, sum(tokens)::bigint AS tokens
FROM served_days WHERE wiki_id = %(wiki)s GROUP BY route ORDER BY 2 DESC, route;

-- name: stats
SELECT count(*) FILTER (WHERE live) AS facts,
       count(*) FILTER (WHERE live AND s.fact_id IS NULL) AS never_served,
       count(*) FILTER (WHERE CASE
           WHEN status = 'retired' THEN NOT merged AND NOT reason ^@ ANY('{undone by,lapsed after}')
           WHEN status = 'doubted' AND reason ^@ 'source changed' THEN true
           ELSE version > 1 AND EXISTS (
               SELECT FROM versions v LEFT JOIN requests r ON r.id = v.request_id
               WHERE v.fact_id = f.id AND v.cause = 'corrected' AND r.undone_by IS NULL) END
       ) AS stale_caught,
       (SELECT count(*) FROM questions WHERE wiki_id = %(wiki)s AND status = 'open') AS open_questions,
       (SELECT nullif(sum(c.cost_usd), 0) FROM model_calls c JOIN requests r ON r.id = c.request_id
        WHERE r.wiki_id = %(wiki)s) AS cost_usd
FROM facts f
CROSS JOIN LATERAL (SELECT status <> 'retired' AND NOT doubts ? 'waiting') state (live)
LEFT JOIN served_facts s ON s.fact_id = f.id
WHERE f.wiki_id = %(wiki)s;

-- name: most_served
SELECT f.id FROM served_facts s JOIN facts f ON f.id = s.fact_id
WHERE f.wiki_id = %(wiki)s AND f.status <> 'retired' ORDER BY s.served DESC, f.seq LIMIT %(limit)s;

-- name: count_served
-- It runs outside a serializable transaction, so it can fail no commit of the worker's.
WITH own AS (
    SELECT f.id, given.served FROM unnest(%(ids)s::text[], %(counts)s::bigint[]) given (id, served)
    CROSS JOIN LATERAL (SELECT id, wiki_id FROM facts WHERE id = given.id OFFSET 0) f
    WHERE f.wiki_id = %(wiki)s
), by_fact AS (
    INSERT INTO served_facts SELECT id, served FROM own ORDER BY id
    ON CONFLICT (fact_id) DO UPDATE SET served = served_facts.served + excluded.served
)
INSERT INTO served_days
SELECT %(wiki)s, %(day)s, %(route)s, sum(served), %(tokens)s FROM own HAVING count(*) > 0
ON CONFLICT (wiki_id, day, route) DO UPDATE
SET served = served_days.served + excluded.served, tokens = served_days.tokens + excluded.tokens;
