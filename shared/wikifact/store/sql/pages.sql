-- name: sources
SELECT slug, source FROM pages WHERE wiki_id = %s AND slug = ANY(%s);

-- name: some_sources
SELECT slug, sha, source FROM pages WHERE wiki_id = %s AND slug > %s ORDER BY slug LIMIT %s;

-- name: slugs
SELECT slug FROM page_cards WHERE wiki_id = %s AND NOT note ORDER BY slug LIMIT %s;

-- name: listing
SELECT c.card - '{headings,links,facts,faults}'::text[] AS card,
       p.version, p.actor, p.created_at, p.updated_at
FROM page_cards c JOIN pages p USING (wiki_id, slug)
WHERE c.wiki_id = %(wiki)s AND (%(notes)s OR NOT c.note)
  AND (%(collection)s::text IS NULL OR c.collection = %(collection)s)
ORDER BY c.number NULLS LAST, c.slug LIMIT %(limit)s OFFSET %(start)s;

-- name: current
SELECT source, version, actor, created_at, updated_at FROM pages
WHERE wiki_id = %(wiki)s AND slug = %(slug)s;

-- name: version
SELECT v.source, v.version, v.actor, v.created_at AS updated_at,
       (SELECT min(created_at) FROM page_versions WHERE wiki_id = v.wiki_id AND slug = v.slug)
           AS created_at
FROM page_versions v WHERE wiki_id = %(wiki)s AND slug = %(slug)s AND version = %(version)s;

-- name: history
SELECT version, sha, title, summary, actor, request_id, created_at FROM page_versions
WHERE wiki_id = %s AND slug = %s ORDER BY version DESC LIMIT %s;

-- name: shown_facts
-- A retired fact's text does not leave the database.
WITH RECURSIVE shown AS (
    SELECT id, status, text, replaced_by, merged FROM facts
    WHERE wiki_id = %(wiki)s AND id = ANY(%(ids)s)
    UNION
    SELECT f.id, f.status, f.text, f.replaced_by, f.merged
    FROM shown s JOIN facts f ON f.id = s.replaced_by AND s.merged
)
SELECT id, status, CASE WHEN status <> 'retired' THEN text END AS text, replaced_by, merged
FROM shown ORDER BY id;

-- name: shas
SELECT slug, sha FROM pages WHERE wiki_id = %s AND slug = ANY(%s);

-- name: save
WITH recorded AS (
    INSERT INTO page_versions (wiki_id, slug, version, source, sha, title, summary, actor, request_id)
    SELECT %(wiki)s, %(slug)s, coalesce(max(version), 0) + 1, %(source)s, %(sha)s, %(title)s,
           %(summary)s, %(actor)s, %(request)s
    FROM page_versions WHERE wiki_id = %(wiki)s AND slug = %(slug)s
    RETURNING *
), deleted AS (
    DELETE FROM pages WHERE wiki_id = %(wiki)s AND slug = %(slug)s AND %(sha)s::text IS NULL
)
INSERT INTO pages (wiki_id, slug, version, source, sha, actor)
SELECT wiki_id, slug, version, source, sha, actor FROM recorded WHERE sha IS NOT NULL
ON CONFLICT (wiki_id, slug) DO UPDATE
SET version = excluded.version, source = excluded.source, sha = excluded.sha,
    actor = excluded.actor, updated_at = now();

-- name: drop_payload
-- What the request brought lives on in the versions.
UPDATE requests SET payload = '{}' WHERE id = %s;
