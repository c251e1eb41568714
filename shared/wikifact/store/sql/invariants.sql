-- Each statement gives the wiki_id and item of whatever breaks one rule. See store/checks.py.

-- name: findings
SELECT w.name AS wiki, count(DISTINCT item) AS count,
       (array_agg(DISTINCT item))[1:%(shown)s] AS items
FROM ({rule}) broken JOIN wikis w ON w.id = broken.wiki_id
WHERE %(wiki)s::integer IS NULL OR broken.wiki_id = %(wiki)s
GROUP BY w.name ORDER BY w.name;

-- name: versions
SELECT f.wiki_id, f.id AS item FROM facts f LEFT JOIN versions v ON v.fact_id = f.id
GROUP BY f.id
HAVING count(v.version) <> f.version OR min(v.version) <> 1 OR max(v.version) <> f.version
    OR bool_or(v.version = f.version AND v.text <> f.text)

-- name: history
SELECT f.wiki_id, f.id AS item FROM facts f
LEFT JOIN LATERAL (SELECT * FROM states WHERE fact_id = f.id ORDER BY id DESC LIMIT 1) s ON true
WHERE (s.version, s.status, s.replaced_by) IS DISTINCT FROM (f.version, f.status, f.replaced_by)

-- name: evidence
SELECT f.wiki_id, f.id AS item FROM facts f JOIN evidence e ON e.fact_id = f.id
GROUP BY f.id
HAVING min(e.position) <> 0 OR max(e.position) <> count(*) - 1
    OR min(e.version) < 1 OR max(e.version) > f.version

-- name: standing
SELECT wiki_id, id AS item FROM facts
WHERE CASE WHEN status = 'retired'
           THEN confidence <> 0 OR rivals <> '{}' OR reason IS NULL OR replaced_by = id
           ELSE merged OR replaced_by IS NOT NULL OR (status = 'doubted') = (doubts = '{}') END

-- name: rivals
SELECT f.wiki_id, f.id AS item FROM facts f
WHERE f.doubts ? 'disputed' AND f.rivals = '{}'
   OR f.rivals <> '{}' AND EXISTS (
        SELECT FROM unnest(f.rivals) rival LEFT JOIN facts other ON other.id = rival
        WHERE other.id IS NULL OR f.id <> ALL(other.rivals))

-- name: questions
SELECT wiki_id, fact_id AS item FROM (
    SELECT wiki_id, kind, fact_id, version, other_id, other_version FROM due_questions
    UNION ALL
    SELECT wiki_id, kind, fact_id, version, other_id, other_version FROM questions
    WHERE status = 'open'
) either
GROUP BY wiki_id, kind, fact_id, version, other_id, other_version HAVING count(*) <> 2

-- name: premises
SELECT f.wiki_id, f.id AS item
FROM dependencies d JOIN facts f ON f.id = d.fact_id JOIN facts p ON p.id = d.premise_id
WHERE f.status = 'active' AND (p.status = 'retired' OR p.text <> d.premise_text OR p.id = f.id)

-- name: confidence
SELECT f.wiki_id, f.id AS item
FROM dependencies d JOIN facts f ON f.id = d.fact_id JOIN facts p ON p.id = d.premise_id
WHERE f.recheck IS NULL AND f.confidence > p.confidence

-- name: cascade
SELECT f.wiki_id, f.id AS item FROM facts f
WHERE f.recheck IS NOT NULL
  AND NOT EXISTS (SELECT FROM requests WHERE wiki_id = f.wiki_id AND finished_at IS NULL)

-- name: separation
SELECT (SELECT wiki_id FROM facts WHERE id = link.one), link.one AS item
FROM (SELECT fact_id, premise_id FROM dependencies
      UNION ALL SELECT id, replaced_by FROM facts WHERE replaced_by IS NOT NULL
      UNION ALL SELECT id, unnest(rivals) FROM facts WHERE rivals <> '{}') link (one, other)
-- With joins, statistics that know nothing of a new wiki would have every pair of facts compared.
WHERE (SELECT wiki_id FROM facts WHERE id = link.one)
   <> (SELECT wiki_id FROM facts WHERE id = link.other)

-- name: requests
SELECT r.wiki_id, r.id AS item FROM requests r
WHERE (r.status IN ('done', 'failed')) <> (r.finished_at IS NOT NULL)
   OR r.status = 'done' AND r.outcome IS NULL
UNION ALL
SELECT r.wiki_id, r.id FROM requests part JOIN requests r ON r.id = part.parent_id
WHERE part.finished_at IS NULL AND r.status = 'done'

-- name: search_index
SELECT f.wiki_id, f.id AS item
FROM facts f JOIN versions v ON v.fact_id = f.id
LEFT JOIN entries e ON (e.fact_id, e.version) = (v.fact_id, v.version)
GROUP BY f.id, v.fact_id, v.version
HAVING count(e.id) <> 1 OR bool_or(e.text <> v.text)
UNION ALL
SELECT f.wiki_id, f.id FROM entries e JOIN facts f ON f.id = e.fact_id
WHERE e.wiki_id <> f.wiki_id
   OR e.live <> (f.status <> 'retired' AND coalesce(e.version, f.version) = f.version)

-- name: vectors
SELECT e.wiki_id, e.fact_id AS item FROM entries e
WHERE NOT EXISTS (SELECT FROM vectors WHERE entry_id = e.id)
  AND NOT EXISTS (SELECT FROM unembedded WHERE entry_id = e.id)

-- name: keyword_counts
SELECT w.id AS wiki_id, w.name AS item FROM wikis w
WHERE (w.entries, w.terms) <> (SELECT count(*), coalesce(sum(cardinality(terms)), 0)
                               FROM entries WHERE wiki_id = w.id)
   OR w.terms <> (SELECT coalesce(sum(entries), 0) FROM term_counts WHERE wiki_id = w.id)
