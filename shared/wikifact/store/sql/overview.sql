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
