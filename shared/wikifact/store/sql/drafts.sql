-- name: add
INSERT INTO drafts (id, wiki_id, digest, target, text, quote, learned_from, observed_at, page)
VALUES (%(id)s, %(wiki)s, %(digest)s, %(target)s, %(text)s, %(quote)s, %(learned_from)s,
        coalesce(%(observed_at)s, now()), %(page)s)
ON CONFLICT (wiki_id, digest) DO NOTHING
RETURNING id;

-- name: said_again
-- An undecided draft takes the later date, since older evidence never replaces newer. An applied
-- fact that the user has had to state once more since is open again: its value may have changed
-- and come back.
UPDATE drafts d
SET observed_at = %(observed_at)s, learned_from = %(learned_from)s, quote = %(quote)s,
    decision = NULL, decided_at = NULL, decided_by = NULL, request_id = NULL
FROM drafts before
WHERE before.id = d.id AND d.wiki_id = %(wiki)s AND d.digest = %(digest)s
  AND d.observed_at < %(observed_at)s
  AND (d.decision IS NULL
       OR d.decision = 'applied' AND d.target = 'wiki' AND d.decided_at < %(observed_at)s)
RETURNING d.id, before.decision IS NOT NULL AS reopened;

-- name: load
SELECT s.*, d.page FROM draft_states s JOIN drafts d USING (id)
WHERE s.wiki_id = %s AND id = ANY(%s) ORDER BY s.created_at;

-- name: listing
SELECT s.*, d.page FROM draft_states s JOIN drafts d USING (id)
WHERE s.wiki_id = %s AND (%s OR s.status IN ('open', 'judging') AND s.target <> 'noise')
ORDER BY s.created_at;

-- name: apply
UPDATE drafts SET decision = 'applied', decided_at = now(), target = %(target)s, text = %(text)s,
                  page = %(page)s, request_id = %(request)s, decided_by = %(actor)s
WHERE id = %(id)s;

-- name: dismiss
UPDATE drafts d SET decision = 'dismissed', decided_at = now(), decided_by = %s
FROM draft_states s
WHERE d.id = %s AND s.id = d.id AND s.status = 'open'
  AND d.decided_at IS NOT DISTINCT FROM s.decided_at;
