-- name: state_of_facts
-- The wiki's revision will not do: it also moves with each edit of a page.
SELECT count(*) || ':' || coalesce(sum(hashtextextended(id, version)), 0) AS state
FROM facts WHERE wiki_id = %s AND status = 'active';

-- name: due
-- With no active fact there is nothing to contradict.
SELECT slug FROM page_cards
WHERE wiki_id = %(wiki)s AND NOT note AND %(state)s <> '0:0'
  AND checked IS DISTINCT FROM (card ->> 'sha') || ' ' || %(state)s
ORDER BY checked IS NOT NULL, slug;

-- name: running
SELECT id FROM requests
WHERE wiki_id = %s AND finished_at IS NULL AND kind = 'pages' AND payload ->> 'check' = 'all'
LIMIT 1;

-- name: known
SELECT fact_id, fact_version, contradicts FROM page_verdicts
WHERE wiki_id = %s AND slug = %s AND digest = %s;

-- name: record
INSERT INTO page_verdicts (wiki_id, slug, digest, fact_id, fact_version, contradicts, sha, line)
SELECT wiki_id, slug, %(digest)s, %(fact)s, %(version)s, %(contradicts)s, sha, %(line)s
FROM pages WHERE wiki_id = %(wiki)s AND slug = %(slug)s AND sha = %(sha)s
ON CONFLICT (wiki_id, slug, digest, fact_id) DO UPDATE
SET fact_version = excluded.fact_version, contradicts = excluded.contradicts, sha = excluded.sha,
    line = excluded.line;

-- name: checked
WITH marked AS (
    UPDATE page_cards SET checked = %(sha)s::text || ' ' || %(state)s
    WHERE wiki_id = %(wiki)s AND slug = %(slug)s AND card ->> 'sha' = %(sha)s
    RETURNING slug
)
DELETE FROM page_verdicts
WHERE wiki_id = %(wiki)s AND slug IN (SELECT slug FROM marked) AND sha <> %(sha)s;

-- name: contradictions
SELECT DISTINCT v.slug, v.line, v.fact_id, f.text
FROM page_verdicts v
JOIN pages p USING (wiki_id, slug, sha)
JOIN facts f ON f.id = v.fact_id AND f.version = v.fact_version AND f.status = 'active'
WHERE v.wiki_id = %s AND v.contradicts;

-- name: fact_texts
SELECT id, concat_ws(E'\n',
    (SELECT string_agg(text, E'\n') FROM versions WHERE fact_id = f.id),
    (SELECT string_agg(ref || E'\n' || text, E'\n') FROM evidence WHERE fact_id = f.id)) AS text
FROM facts f WHERE wiki_id = %s;
