-- name: add
INSERT INTO drafts (id, wiki_id, digest, target, text, quote, learned_from, observed_at)
VALUES (%(id)s, %(wiki)s, %(digest)s, %(target)s, %(text)s, %(quote)s, %(learned_from)s,
        coalesce(%(observed_at)s, now()))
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
SELECT * FROM draft_states WHERE wiki_id = %s AND id = ANY(%s) ORDER BY created_at;

-- name: listing
SELECT * FROM draft_states
WHERE wiki_id = %s AND (%s OR status IN ('open', 'judging') AND target <> 'noise')
ORDER BY created_at;

-- name: apply
UPDATE drafts SET decision = 'applied', decided_at = now(), target = %(target)s, text = %(text)s,
                  request_id = %(request)s, decided_by = %(actor)s
WHERE id = %(id)s;

-- name: dismiss
UPDATE drafts d SET decision = 'dismissed', decided_at = now(), decided_by = %s
FROM draft_states s
WHERE d.id = %s AND s.id = d.id AND s.status = 'open'
  AND d.decided_at IS NOT DISTINCT FROM s.decided_at;
