-- name: queues
SELECT w.name AS wiki, CASE WHEN lane THEN 'background' ELSE 'claims' END AS lane,
       count(r.id) AS waiting,
       coalesce(extract(epoch FROM now() - min(r.created_at)), 0)::float8 AS age
FROM wikis w CROSS JOIN unnest(ARRAY[false, true]) lane
LEFT JOIN requests r ON r.wiki_id = w.id AND r.background = lane AND r.finished_at IS NULL
GROUP BY 1, 2 ORDER BY 1, 2;

-- name: latencies
-- A part dates from its parent, so only whole requests say how long a caller waited.
SELECT r.kind,
       percentile_cont(%(quantiles)s::float8[])
           WITHIN GROUP (ORDER BY extract(epoch FROM r.finished_at - r.created_at)) AS seconds
FROM wikis w JOIN requests r ON r.wiki_id = w.id
WHERE r.finished_at > now() - %(window)s AND r.parent_id IS NULL
GROUP BY r.kind ORDER BY r.kind;

-- name: spending
SELECT model, count(*) AS calls, sum(input_tokens) AS input, sum(output_tokens) AS output,
       sum(cost_usd) AS dollars,
       coalesce(sum(cost_usd) FILTER (WHERE called_at >= date_trunc('day', now(), 'UTC')), 0)
           AS today
FROM model_calls WHERE NOT imported GROUP BY model ORDER BY model;

-- name: unembedded
SELECT count(*) AS entries FROM unembedded;
