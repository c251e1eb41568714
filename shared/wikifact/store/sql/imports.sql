-- name: held
-- OFFSET 0 keeps each look-up on its index, even before a freshly filled wiki has statistics.
SELECT DISTINCT wanted.text, f.id, f.seq, f.scope
FROM unnest(%(texts)s::text[]) wanted (text)
CROSS JOIN LATERAL (SELECT fact_id FROM versions v
                    WHERE hashtextextended(v.text, 0) = hashtextextended(wanted.text, 0)
                      AND v.text = wanted.text OFFSET 0) v
CROSS JOIN LATERAL (SELECT id, seq, wiki_id, status, scope FROM facts WHERE id = v.fact_id OFFSET 0) f
CROSS JOIN LATERAL (SELECT cause, request_id FROM versions
                    WHERE (fact_id, version) = (f.id, 1) OFFSET 0) first
WHERE f.wiki_id = %(wiki)s AND first.cause = 'imported'
  AND (f.status <> 'retired'
       OR (SELECT undone_by FROM requests WHERE id = first.request_id) IS NULL)
ORDER BY f.seq;

-- name: ids_of_family
SELECT fact_ids FROM requests WHERE id = %(id)s OR parent_id = %(id)s ORDER BY position NULLS FIRST;

-- name: added_by_parts
SELECT coalesce(sum((entry #>> '{answer,added}')::integer), 0) AS added
FROM requests r JOIN traces t ON t.request_id = r.id WHERE r.parent_id = %s;

-- name: live_with
SELECT DISTINCT f.text, f.id, f.seq
FROM unnest(%(texts)s::text[]) wanted (text)
CROSS JOIN LATERAL (SELECT fact_id FROM versions v
                    WHERE hashtextextended(v.text, 0) = hashtextextended(wanted.text, 0) OFFSET 0) v
CROSS JOIN LATERAL (SELECT id, seq, text, wiki_id, status FROM facts WHERE id = v.fact_id OFFSET 0) f
WHERE f.wiki_id = %(wiki)s AND f.text = wanted.text AND f.status <> 'retired'
ORDER BY f.seq;

-- name: synced_in
SELECT * FROM synced_files WHERE wiki_id = %s AND repo = %s;

-- name: synced_as
SELECT * FROM synced_files WHERE fact_id = ANY(%s) ORDER BY repo, name;

-- name: save_synced
INSERT INTO synced_files
SELECT %(wiki)s, repo, name, fact_id, taken, written, commit, committed_at, brought
FROM jsonb_populate_recordset(NULL::synced_files, %(rows)s)
ON CONFLICT (wiki_id, repo, name) DO UPDATE SET
    (fact_id, taken, written, commit, committed_at, brought)
  = (excluded.fact_id, excluded.taken, excluded.written, excluded.commit, excluded.committed_at,
     excluded.brought);
