-- name: get
SELECT public, cardinality(denied) AS denied, synthesis, auto_resolve, repository, folder
FROM wiki_options WHERE wiki_id = %s;

-- name: rules
SELECT salt, denied FROM wiki_options WHERE wiki_id = %s AND public;

-- name: rules_by_name
SELECT salt, denied FROM wiki_options o JOIN wikis w ON w.id = o.wiki_id
WHERE w.name = %s AND o.public;

-- name: ensure
INSERT INTO wiki_options (wiki_id) VALUES (%s)
ON CONFLICT (wiki_id) DO UPDATE SET wiki_id = excluded.wiki_id
RETURNING salt, denied;

-- name: change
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
