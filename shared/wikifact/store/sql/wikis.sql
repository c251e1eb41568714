-- name: find
SELECT id, name, revision, entries, terms FROM wikis WHERE name = %s;

-- name: create
INSERT INTO wikis (name) VALUES (%s) ON CONFLICT DO NOTHING;

-- name: delete
DELETE FROM wikis WHERE id = %s;

-- name: names
SELECT name FROM wikis WHERE %(only)s::text[] IS NULL OR name = ANY(%(only)s)
ORDER BY name LIMIT %(limit)s;

-- name: overview
SELECT w.name, f.active, f.doubted, f.retired,
       (SELECT count(*) FROM requests WHERE wiki_id = w.id AND finished_at IS NULL) AS open_requests
FROM wikis w, LATERAL (
    SELECT count(*) FILTER (WHERE status = 'active') AS active,
           count(*) FILTER (WHERE status = 'doubted') AS doubted,
           count(*) FILTER (WHERE status = 'retired') AS retired
    FROM facts WHERE wiki_id = w.id
) f
WHERE %(only)s::text[] IS NULL OR w.name = ANY(%(only)s)
ORDER BY w.name;

-- name: options
SELECT public, cardinality(denied) AS denied, synthesis, auto_resolve, repository, folder
FROM wiki_options WHERE wiki_id = %s;

-- name: rules
SELECT salt, denied FROM wiki_options WHERE wiki_id = %s AND public;

-- name: rules_by_name
SELECT salt, denied FROM wiki_options o JOIN wikis w ON w.id = o.wiki_id
WHERE w.name = %s AND o.public;

-- name: ensure_options
INSERT INTO wiki_options (wiki_id) VALUES (%s)
ON CONFLICT (wiki_id) DO UPDATE SET wiki_id = excluded.wiki_id
RETURNING salt, denied;

-- name: change_options
UPDATE wiki_options SET
    public = coalesce(%(public)s, public),
    synthesis = coalesce(%(synthesis)s, synthesis),
    auto_resolve = coalesce(%(auto_resolve)s, auto_resolve),
    repository = nullif(coalesce(%(repository)s, repository), ''),
    folder = coalesce(%(folder)s, folder),
    denied = ARRAY(
        SELECT unnest(CASE WHEN %(clear_denied)s THEN '{}' ELSE denied END || %(deny)s::text[])
        EXCEPT SELECT unnest(%(allow)s::text[]) ORDER BY 1
    )
WHERE wiki_id = %(wiki)s;

-- name: never_had_one
-- The sequence remembers a wiki that was deleted, and travels with the data.
SELECT pg_sequence_last_value(pg_get_serial_sequence('wikis', 'id')) IS NULL
   AND NOT EXISTS (SELECT FROM wikis) AS never;
