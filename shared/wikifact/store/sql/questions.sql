-- name: of_facts
fact_id = ANY(%(ids)s)

-- name: of_wiki
wiki_id = %(wiki)s

-- name: concerned
-- A relation is filed under its older fact, which may itself be unchanged.
SELECT unnest(%(ids)s::text[]) AS id
UNION SELECT unnest(rivals) FROM facts WHERE id = ANY(%(ids)s);

-- name: close_changed
UPDATE questions SET status = 'closed', closed_at = clock_timestamp()
WHERE fact_id = ANY(%s) AND kind = 'changed' AND status = 'open';

-- name: close
UPDATE questions q SET status = 'closed', closed_at = clock_timestamp()
WHERE {chosen} AND status = 'open'
  AND (kind, fact_id, version, coalesce(other_id, ''), coalesce(other_version, 0)) NOT IN (
        SELECT kind, fact_id, version, coalesce(other_id, ''), coalesce(other_version, 0)
        FROM due_questions WHERE {chosen});

-- name: open
INSERT INTO questions (wiki_id, kind, fact_id, version, other_id, other_version)
SELECT wiki_id, kind, fact_id, version, other_id, other_version FROM due_questions
WHERE {chosen} ORDER BY seq, kind
ON CONFLICT (fact_id, kind, coalesce(other_id, '')) WHERE status = 'open' DO NOTHING;

-- name: matching
SELECT q.* FROM questions q
WHERE q.wiki_id = %(wiki)s AND q.status = %(status)s
  AND (%(kind)s::text IS NULL OR q.kind = %(kind)s)
  AND (cardinality(%(paths)s::text[]) = 0 OR EXISTS (
        SELECT FROM evidence e, unnest(%(paths)s::text[]) path
        WHERE e.fact_id IN (q.fact_id, q.other_id) AND e.kind IN ('file', 'document')
          AND e.state IN ('current', 'vanished', 'withdrawn')
          AND starts_with(ref_path(e.ref) || '/', path || '/')))
  -- As domain.questions.for_others: what a conversation may not answer is not offered to it.
  AND NOT EXISTS (
        SELECT FROM facts claim
        WHERE claim.id = coalesce(q.other_id, q.fact_id)
          -- As domain.questions.may_have_claimed.
          AND EXISTS (SELECT FROM unnest(claim.conversations) claimant
                      WHERE %(conversation)s::text = ANY(claimant || string_to_array(claimant, '.'))
                         OR claimant = ANY(string_to_array(%(conversation)s::text, '.')))
          AND CASE q.kind
              WHEN 'support' THEN true
              WHEN 'changed' THEN EXISTS (SELECT FROM evidence WHERE fact_id = claim.id
                                          AND state = 'current' AND NOT anchored)
              ELSE NOT coalesce((SELECT bool_and(checked) FROM evidence WHERE fact_id = claim.id
                                 AND state = 'current' AND anchored), false)
                   AND EXISTS (SELECT FROM facts f JOIN evidence e ON e.fact_id = f.id
                               WHERE f.id = q.fact_id AND NOT f.doubts ? 'source'
                                 AND e.state = 'current' AND e.checked)
              END)

-- name: page
-- Open ones come the most served first. A cursor holds both numbers, in at most 18 digits.
-- A relation comes last while it is asked whether its claim is still true, since "false" closes it.
SELECT q.* FROM (
    SELECT q.*,
           CASE WHEN q.status = 'open' AND EXISTS (
                    SELECT FROM questions
                    WHERE fact_id = q.other_id AND kind = 'changed' AND status = 'open') THEN 0
                ELSE (SELECT least(coalesce(max(served), 0) + 1, 999999) FROM served_facts
                      WHERE fact_id IN (q.fact_id, q.other_id) AND q.status = 'open') END AS served
    FROM ({matching}) q
) q
WHERE %(first)s OR (-served, seq) > (-%(served)s::bigint, %(after)s)
ORDER BY served DESC, seq LIMIT %(limit)s;

-- name: count
SELECT count(*) AS count FROM ({matching}) matching;

-- name: by_ids
SELECT * FROM questions WHERE wiki_id = %s AND id = ANY(%s);

-- name: raised_by
SELECT * FROM questions
WHERE status = 'open' AND kind = 'relation' AND (other_id = ANY(%(ids)s) OR fact_id = ANY(%(ids)s))
ORDER BY seq DESC LIMIT %(limit)s;

-- name: kept_beside
SELECT CASE WHEN q.fact_id = ANY(%(ids)s) THEN q.other_id ELSE q.fact_id END AS id
FROM questions q
JOIN facts f ON (f.id, f.version) = (q.fact_id, q.version)
JOIN facts other ON (other.id, other.version) = (q.other_id, q.other_version)
WHERE (q.fact_id = ANY(%(ids)s) OR q.other_id = ANY(%(ids)s))
  AND q.status = 'answered' AND q.choice = 'both';

-- name: answer
UPDATE questions q
SET status = 'answered', choice = %(choice)s, answered_by = %(by)s, request_id = %(request)s,
    shown = %(shown)s, closed_at = clock_timestamp(),
    evidence_count = (SELECT count(*) FROM evidence WHERE fact_id = q.fact_id AND state <> 'undone')
WHERE id = %(id)s;

-- name: questions_about
SELECT id, kind, array_remove(ARRAY[fact_id, other_id], NULL) AS fact_ids FROM questions
WHERE wiki_id = %(wiki)s AND status = 'open' AND (fact_id = ANY(%(ids)s) OR other_id = ANY(%(ids)s))
ORDER BY seq LIMIT %(limit)s;
