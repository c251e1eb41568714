CREATE TABLE drafts (
    id text PRIMARY KEY,
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    -- Of the user's words. A resumed conversation repeats its messages under a new session id.
    digest bytea NOT NULL,
    target text NOT NULL CHECK (target IN ('wiki', 'note', 'noise')),
    text text NOT NULL,
    quote text NOT NULL,
    learned_from text NOT NULL,
    observed_at timestamptz NOT NULL,
    decision text CHECK (decision IN ('applied', 'dismissed')),
    decided_at timestamptz,
    decided_by text,
    request_id text REFERENCES requests ON DELETE SET NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    UNIQUE (wiki_id, digest)
);

-- The status follows the request, so a rejection reopens a draft with no help from the worker.
CREATE VIEW draft_states AS
SELECT d.id, d.wiki_id, d.target, d.text, d.quote, d.learned_from, d.observed_at, d.request_id,
       d.created_at, d.decided_at, d.decided_by, refusal.reason,
       CASE WHEN d.decision = 'dismissed' THEN 'dismissed'
            WHEN d.decision IS NULL THEN 'open'
            WHEN r.id IS NOT NULL AND r.finished_at IS NULL THEN 'judging'
            WHEN refusal.reason IS NOT NULL THEN 'open'
            ELSE 'applied' END AS status
FROM drafts d
LEFT JOIN requests r ON r.id = d.request_id
LEFT JOIN LATERAL (
    -- The request, or any part of it if it was split.
    SELECT coalesce(p.reason, p.status) AS reason FROM requests p
    WHERE (p.id = r.id OR p.parent_id = r.id AND p.kind = 'claim')
      AND (p.outcome = 'rejected' OR p.status = 'failed')
    ORDER BY p.position LIMIT 1
) refusal ON true;
