-- name: is_bound
SELECT FROM bindings b JOIN wiki_options o USING (wiki_id)
WHERE wiki_id = %s AND b.place = binding_place(o.repository, o.folder);

-- name: bound
SELECT b.*, w.name AS wiki, o.repository, o.folder
FROM bindings b JOIN wiki_options o USING (wiki_id) JOIN wikis w ON w.id = b.wiki_id
WHERE b.place = binding_place(o.repository, o.folder)
  AND (%(wiki)s::integer IS NULL OR b.wiki_id = %(wiki)s)
ORDER BY w.name;

-- name: bind
INSERT INTO bindings (wiki_id, place)
SELECT wiki_id, binding_place(repository, folder) FROM wiki_options WHERE wiki_id = %s
ON CONFLICT (wiki_id) DO NOTHING;

-- name: drop_if_moved
DELETE FROM bindings b USING wiki_options o
WHERE b.wiki_id = %s AND o.wiki_id = b.wiki_id
  AND b.place IS DISTINCT FROM binding_place(o.repository, o.folder);

-- name: save
UPDATE bindings SET commit = %(commit)s, agreed = %(agreed)s, request_id = %(request_id)s,
                    offer_number = %(offer_number)s, offer_digest = %(offer_digest)s
WHERE wiki_id = %(wiki_id)s AND place = %(place)s;

-- name: pages
SELECT p.slug, p.sha, c.facts FROM pages p JOIN page_cards c USING (wiki_id, slug)
WHERE p.wiki_id = %s AND NOT c.note;
