-- name: find
SELECT id, name, revision, entries, terms FROM wikis
WHERE name = %(name)s OR id = (SELECT wiki_id FROM former_names WHERE name = %(name)s)

-- name: to_search
SELECT *, EXISTS (SELECT FROM page_cards WHERE wiki_id = w.id AND NOT note) AS has_pages,
       EXISTS (SELECT FROM facts WHERE wiki_id = w.id AND doubts ? 'waiting') AS has_waiting
FROM ({find}) w;

-- name: create
INSERT INTO wikis (name) VALUES (%s) ON CONFLICT DO NOTHING;

-- name: delete
WITH forgotten AS (DELETE FROM checkouts WHERE wiki = %(name)s)
DELETE FROM wikis WHERE id = %(wiki)s;

-- name: names
SELECT name FROM wikis WHERE %(only)s::text[] IS NULL OR name = ANY(%(only)s)
ORDER BY name LIMIT %(limit)s;

-- name: overview
SELECT w.name, f.active, f.doubted, f.retired,
       ARRAY(SELECT name FROM former_names WHERE wiki_id = w.id ORDER BY name) AS former_names,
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
WHERE o.public
  AND (w.name = %(name)s OR w.id = (SELECT wiki_id FROM former_names WHERE name = %(name)s));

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

-- name: one_at_a_time
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock('checkouts'::regclass::integer, 0);

-- name: rename
WITH renamed AS (UPDATE wikis SET name = %(new)s WHERE id = %(wiki)s),
     taken_back AS (DELETE FROM former_names WHERE name = %(new)s),
     kept AS (INSERT INTO former_names (name, wiki_id) VALUES (%(old)s, %(wiki)s)),
     limits AS (UPDATE tokens SET wikis = wikis || %(new)s::text
                WHERE %(old)s = ANY(wikis) AND %(new)s <> ALL(wikis))
UPDATE checkouts SET
    wiki = CASE WHEN wiki = %(old)s THEN %(new)s ELSE wiki END,
    reach = CASE WHEN %(old)s = ANY(reach) THEN reach || %(new)s::text ELSE reach END
WHERE wiki = %(old)s OR %(old)s = ANY(reach);

-- name: checkouts
SELECT c.*, w.id IS NOT NULL AS wiki_exists
FROM checkouts c LEFT JOIN wikis w ON w.name = c.wiki
WHERE (c.remotes || c.roots || c.place && %(marks)s::text[] OR c.wiki = ANY(%(wikis)s))
  AND (%(only)s::text[] IS NULL OR c.wiki = ANY(%(only)s))
ORDER BY c.id;

-- name: add_checkout
INSERT INTO checkouts (wiki, repo, names, remotes, place, earlier, roots, reach, web)
VALUES (%(wiki)s, %(repo)s, %(names)s, %(remotes)s, %(place)s, %(earlier)s, %(roots)s, %(reach)s,
        %(web)s);

-- name: forget_origin
DELETE FROM checkouts WHERE coalesce(remotes[1], place) = %(origin)s
  AND (%(only)s::text[] IS NULL OR wiki = ANY(%(only)s));

-- name: adopt_checkouts
UPDATE checkouts SET reach = %(only)s WHERE wiki = %(wiki)s AND reach = '{}';

-- name: stamps
-- The oldest and the newest facts show whose wiki it is, however large it has grown.
SELECT e.repo, coalesce((array_agg(DISTINCT e.commit)
                         FILTER (WHERE e.commit ~ '^[0-9a-f]{40,64}$'))[:%(commits)s], '{}') AS commits
FROM ((SELECT id FROM facts WHERE wiki_id = %(wiki)s ORDER BY seq LIMIT 1000)
      UNION (SELECT id FROM facts WHERE wiki_id = %(wiki)s ORDER BY seq DESC LIMIT 1000)) f,
     LATERAL (SELECT repo, commit FROM evidence WHERE fact_id = f.id OFFSET 0) e
WHERE e.repo IS NOT NULL
GROUP BY e.repo ORDER BY count(*) DESC, e.repo;
