-- name: listing
SELECT * FROM page_conflicts WHERE wiki_id = %s AND (%s OR kept IS NULL) ORDER BY created_at;

-- name: pending_on
SELECT * FROM page_conflicts WHERE wiki_id = %s AND page = ANY(%s) AND kept IS NULL;

-- name: is_pending
SELECT FROM page_conflicts WHERE wiki_id = %s AND id = %s AND kept IS NULL;

-- name: same
SELECT id FROM page_conflicts
WHERE wiki_id = %(wiki)s AND page = %(page)s AND section IS NOT DISTINCT FROM %(section)s
  AND existing = %(existing)s AND incoming = %(incoming)s AND kept IS NULL;

-- name: add
INSERT INTO page_conflicts (id, wiki_id, page, section, existing, incoming, source, existing_date,
                            incoming_date, actor)
VALUES (%(id)s, %(wiki)s, %(page)s, %(section)s, %(existing)s, %(incoming)s, %(source)s,
        %(existing_date)s, %(incoming_date)s, %(actor)s)
ON CONFLICT (id) DO NOTHING;

-- name: settle
UPDATE page_conflicts SET kept = %s, settled_by = %s, settled_at = now()
WHERE wiki_id = %s AND id = %s;
