-- name: wikis_with_work
SELECT name FROM wikis w
WHERE EXISTS (SELECT FROM requests WHERE wiki_id = w.id AND finished_at IS NULL)
   OR %(model)s::text IS NOT NULL AND (
        embedding_model IS DISTINCT FROM %(model)s
        OR EXISTS (SELECT FROM unembedded WHERE wiki_id = w.id AND retry_at <= now())
        OR EXISTS (SELECT FROM facts WHERE wiki_id = w.id AND rematch)
           AND NOT EXISTS (SELECT FROM unembedded WHERE wiki_id = w.id));

-- name: wiki_to_clean
SELECT name, id FROM wikis w
WHERE EXISTS (SELECT FROM facts
              WHERE wiki_id = w.id AND cleaned_version < version AND status = 'active')
ORDER BY random() LIMIT 1;

-- name: lapsed
SELECT wiki_id, (array_agg(id ORDER BY checked_at))[1:%(limit)s] AS ids FROM facts
WHERE doubts ? 'waiting' AND checked_at < now() - make_interval(days => %(days)s)
GROUP BY wiki_id;

-- name: take_uncleaned
UPDATE facts SET cleaned_version = version
WHERE id IN (SELECT id FROM facts
             WHERE wiki_id = %s AND cleaned_version < version AND status = 'active'
             ORDER BY seq DESC LIMIT %s)
RETURNING id;

-- name: take_unmatched
UPDATE facts SET rematch = false
WHERE id IN (SELECT id FROM facts WHERE wiki_id = %s AND rematch LIMIT %s)
RETURNING id;

-- name: rematch_due
SELECT EXISTS (SELECT FROM facts WHERE wiki_id = %(wiki)s AND rematch)
   AND NOT EXISTS (SELECT FROM unembedded WHERE wiki_id = %(wiki)s) AS due;

-- name: embedding_model
SELECT embedding_model FROM wikis WHERE id = %s;

-- name: switch_model
WITH switched AS (
    UPDATE wikis SET embedding_model = %(model)s
    WHERE id = %(wiki)s RETURNING id
)
INSERT INTO unembedded (entry_id, wiki_id)
SELECT e.id, e.wiki_id FROM entries e JOIN switched ON switched.id = e.wiki_id
WHERE NOT EXISTS (SELECT FROM vectors WHERE entry_id = e.id AND model = %(model)s)
ON CONFLICT DO NOTHING;

-- name: unembedded
SELECT e.id, e.text FROM unembedded u JOIN entries e ON e.id = u.entry_id
WHERE u.wiki_id = %(wiki)s AND u.retry_at <= now()
  AND (%(request)s::text IS NULL OR u.request_id = %(request)s)
ORDER BY u.entry_id DESC LIMIT %(limit)s;

-- name: lacks_vectors
SELECT EXISTS (SELECT FROM unembedded WHERE wiki_id = %s) AS lacks;

-- name: save_vector
WITH embedded AS (DELETE FROM unembedded WHERE entry_id = %(entry)s)
INSERT INTO vectors VALUES (%(entry)s, %(wiki)s, %(model)s, %(vector)s::vector)
ON CONFLICT (entry_id) DO UPDATE SET model = excluded.model, embedding = excluded.embedding;

-- name: retry_later
UPDATE unembedded SET retry_at = now() + interval '10 seconds' WHERE entry_id = %s;
