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
