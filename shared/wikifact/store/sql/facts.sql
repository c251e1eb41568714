-- name: load
SELECT f.*,
       (SELECT json_agg(v ORDER BY v.version) FROM versions v WHERE v.fact_id = f.id) AS versions,
       (SELECT coalesce(jsonb_agg(to_jsonb(e) - '{fact_id,position,quote_digest}'::text[]
                                  ORDER BY e.position), '[]')
        FROM evidence e WHERE e.fact_id = f.id) AS evidence,
       (SELECT coalesce(json_object_agg(premise_id, premise_text), '{}')
        FROM dependencies WHERE fact_id = f.id) AS premises,
       ARRAY(SELECT text FROM entries WHERE fact_id = f.id AND version IS NULL ORDER BY id)
           AS aliases
FROM facts f
WHERE f.id = ANY(%(ids)s) AND f.wiki_id = %(wiki)s;

-- name: homes
SELECT f.id, w.name FROM facts f JOIN wikis w ON w.id = f.wiki_id WHERE f.id = ANY(%s);

-- name: dependents
SELECT fact_id FROM dependencies WHERE premise_id = %s ORDER BY fact_id;

-- name: downstream
WITH RECURSIVE reached(id) AS (
    SELECT fact_id FROM dependencies WHERE premise_id = ANY(%s)
    UNION
    SELECT d.fact_id
    FROM reached
    JOIN facts f ON f.id = reached.id AND f.status <> 'retired' AND f.recheck IS NULL
    JOIN dependencies d ON d.premise_id = reached.id
)
SELECT id FROM reached;

-- name: holding_spent
SELECT DISTINCT f.id, f.seq
FROM evidence e JOIN facts f ON f.id = e.fact_id
WHERE e.quote_digest = ANY(%(digests)s) AND e.state IN ('replaced', 'retracted')
  AND f.wiki_id = %(wiki)s
ORDER BY f.seq DESC LIMIT 10;

-- name: edited_by
SELECT f.id FROM evidence e JOIN facts f ON f.id = e.fact_id
WHERE ref_file(e.ref) = ref_file(%(ref)s) AND f.wiki_id = %(wiki)s AND f.status <> 'retired'
  AND (e.state = 'vanished' AND f.doubts ? 'source'
       OR e.state = 'current' AND NOT e.checked AND e.text <> %(text)s
          AND EXISTS (SELECT FROM unnest(%(keys)s::text[]) key WHERE strpos(lower(e.text), key) > 0))
GROUP BY f.id
ORDER BY bool_or(e.ref = %(ref)s) DESC, bool_or(ref_path(e.ref) = ref_path(%(ref)s)) DESC, f.seq DESC
LIMIT 50;

-- name: replaced_by
SELECT id FROM facts WHERE replaced_by = %s AND NOT merged ORDER BY seq;

-- name: to_recheck
SELECT id FROM facts WHERE wiki_id = %s AND recheck IS NOT NULL ORDER BY recheck LIMIT %s;

-- name: doubted
SELECT id FROM facts WHERE wiki_id = %s AND (status = 'doubted' OR rivals <> '{}') ORDER BY seq;

-- name: changed_by
SELECT DISTINCT fact_id FROM states WHERE request_id = %s ORDER BY fact_id;

-- name: active_after
SELECT id, seq FROM facts
WHERE wiki_id = %(wiki)s AND seq > %(seq)s AND status = 'active'
  AND (%(only)s::text[] IS NULL OR id = ANY(%(only)s))
ORDER BY seq LIMIT 1;

-- name: known_distinct
SELECT other_id, other_version FROM distinct_pairs WHERE fact_id = %s AND version = %s;

-- name: page
SELECT seq, id, text, status, confidence, version, reason, source, checked_at, replaced_by
FROM facts
WHERE wiki_id = %(wiki)s AND seq > %(after)s AND (%(status)s::text IS NULL OR status = %(status)s)
ORDER BY seq LIMIT %(limit)s;

-- name: analyze
ANALYZE (SKIP_LOCKED) facts, versions, states, evidence, dependencies, entries, vectors;
