-- name: idle_wikis
SELECT name FROM wikis w
WHERE EXISTS (SELECT FROM questions WHERE wiki_id = w.id AND status = 'open' AND NOT put_to_model)
  AND NOT EXISTS (SELECT FROM requests WHERE wiki_id = w.id AND finished_at IS NULL)
ORDER BY name;

-- name: unasked
SELECT id, seq, kind, fact_id, other_id FROM questions
WHERE wiki_id = %(wiki)s AND status = 'open' AND NOT put_to_model AND seq > %(after)s
  AND created_at <= clock_timestamp() - %(age)s
  AND NOT EXISTS (SELECT FROM requests WHERE wiki_id = %(wiki)s AND finished_at IS NULL)
ORDER BY seq LIMIT %(limit)s;

-- name: unsettled_support
SELECT t.entry #>> '{shown,claim}' AS claim, t.entry #> '{shown,evidence}' AS refs
FROM requests r JOIN traces t ON t.request_id = r.id
WHERE r.wiki_id = %(wiki)s AND r.kind IN ('claim', 'review') AND r.fact_ids && %(facts)s::text[]
  AND t.entry @> jsonb_build_object('question', 'support', 'judge', %(model)s::text,
                                    'answer', jsonb_build_object('sure', false));

-- name: was_shown
SELECT EXISTS (SELECT FROM requests WHERE wiki_id = %s AND key_digest = %s) AS was_shown;

-- name: file
-- One statement, so that a question is never marked without its request.
WITH marked AS (
    UPDATE questions SET put_to_model = true WHERE id = %(question)s RETURNING wiki_id
)
INSERT INTO requests (id, wiki_id, kind, payload, key_digest, background, actor)
SELECT %(id)s, wiki_id, 'model_answer', %(payload)s, %(digest)s, true, %(model)s FROM marked
ON CONFLICT (wiki_id, key_digest) DO NOTHING;

-- name: ask_again
UPDATE questions SET put_to_model = false WHERE id = %s;
