-- name: load
SELECT f.*, coalesce((SELECT served FROM served_facts WHERE fact_id = f.id), 0) AS served,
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
  AND f.wiki_id = %(wiki)s AND NOT f.doubts ? 'waiting'
ORDER BY f.seq DESC LIMIT 10;

-- name: edited_by
SELECT f.id FROM evidence e JOIN facts f ON f.id = e.fact_id
WHERE ref_file(e.ref) = ref_file(%(ref)s) AND f.wiki_id = %(wiki)s AND f.status <> 'retired'
  AND NOT f.doubts ? 'waiting'
  AND (e.state = 'vanished' AND f.doubts ? 'source'
       OR e.state = 'current' AND NOT e.checked AND e.text <> %(text)s
          AND EXISTS (SELECT FROM unnest(%(keys)s::text[]) key WHERE strpos(lower(e.text), key) > 0))
GROUP BY f.id
ORDER BY bool_or(e.ref = %(ref)s) DESC, bool_or(ref_path(e.ref) = ref_path(%(ref)s)) DESC, f.seq DESC
LIMIT 50;

-- name: waiting_with
SELECT id FROM facts WHERE wiki_id = %s AND doubts ? 'waiting' AND text = %s ORDER BY seq;

-- name: grounds
-- Subqueries hide the values from the planner, which would otherwise plan for each search.
SELECT f.id, f.version, NOT f.doubts ?| '{source,waiting}' AND coalesce(e.checked, false) AS checked,
       e.seen_at, e.branch, coalesce(e.kinds, '{}') AS kinds, coalesce(e.quotes, '[]') AS quotes,
       f.open_change IS NOT NULL AS asked,
       coalesce((SELECT served FROM served_facts WHERE fact_id = f.id), 0) AS served
FROM facts f, LATERAL (
    SELECT bool_or(checked AND state = 'current') AS checked, max(observed_at) AS seen_at,
           (array_agg(branch ORDER BY observed_at DESC, branch = ANY(%(defaults)s) NULLS LAST)
                FILTER (WHERE kind NOT IN ('user', 'url')))[1] AS branch,
           array_agg(DISTINCT kind) FILTER (WHERE state = 'current') AS kinds,
           json_agg(json_build_object('kind', kind, 'ref', ref, 'text', text, 'repo', repo,
                                      'checked', checked, 'symbol', symbol, 'context', context)
                    ORDER BY position DESC)
               FILTER (WHERE (SELECT %(quotes)s) AND state = 'current' AND anchored
                         AND kind IN ('file', 'document')
                         -- Of a waiting fact, those that it waits for.
                         AND (NOT f.doubts ? 'waiting'
                              OR NOT checked AND branch IS NOT NULL
                                 AND branch <> ALL(%(defaults)s))) AS quotes
    FROM evidence WHERE fact_id = f.id AND state IN ('current', 'vanished', 'withdrawn')) e
WHERE f.id = ANY((SELECT %(ids)s::text[])::text[]);

-- name: replaced_by
SELECT id FROM facts WHERE replaced_by = %s AND NOT merged ORDER BY seq;

-- name: to_recheck
SELECT id FROM facts WHERE wiki_id = %s AND recheck IS NOT NULL ORDER BY recheck LIMIT %s;

-- name: doubted
SELECT id FROM facts
WHERE wiki_id = %s AND (status = 'doubted' OR rivals <> '{}') AND NOT doubts ? 'waiting' ORDER BY seq;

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
SELECT seq, id, text, status, confidence, version, reason, source, checked_at, replaced_by, scope
FROM facts f
WHERE wiki_id = %(wiki)s AND seq > %(after)s AND (%(status)s::text IS NULL OR status = %(status)s)
  AND {chosen}
ORDER BY seq LIMIT %(limit)s;

-- name: globs_near
SELECT DISTINCT unnest(scope) AS glob FROM facts
WHERE scope <> '{}' AND scope_starts(scope) && %(starts)s::text[] AND wiki_id = %(wiki)s;

-- name: any_scope
SELECT EXISTS (SELECT FROM facts WHERE wiki_id = %s AND scope <> '{}') AS found;

-- name: scopes_with
SELECT scope, scope::text AS spelt, (array_agg(id))[:%(limit)s] AS ids FROM facts
WHERE scope <> '{}' AND scope && %(globs)s::text[] AND wiki_id = %(wiki)s GROUP BY scope;

-- name: cites_path
-- Evidence e, of fact f. A 0 is the character after a slash.
e.kind IN ('file', 'document')
AND ref_place(e.ref) ~>=~ (%(path)s::text || '/') AND ref_place(e.ref) ~<~ (%(path)s::text || '0')
AND (e.state IN ('current', 'vanished', 'withdrawn')
     OR f.status = 'retired' AND e.state IN ('replaced', 'retracted'))

-- name: at_path
-- OFFSET 0 keeps each look-up on its index, even before a freshly filled wiki has statistics.
(SELECT e.fact_id AS id
 FROM evidence e, LATERAL (SELECT wiki_id, status FROM facts WHERE id = e.fact_id OFFSET 0) f
 WHERE f.wiki_id = %(wiki)s AND {cites_path} LIMIT %(limit)s)
UNION ALL
(SELECT id FROM (SELECT id, wiki_id FROM facts
                 WHERE scope <> '{{}}' AND scope && %(globs)s::text[] OFFSET 0) scoped
 WHERE wiki_id = %(wiki)s LIMIT %(limit)s);

-- name: is_at_path
(f.scope && %(globs)s::text[]
 OR EXISTS (SELECT FROM (SELECT * FROM evidence WHERE fact_id = f.id OFFSET 0) e WHERE {cites_path}))

-- name: analyze
ANALYZE (SKIP_LOCKED) facts, versions, states, evidence, dependencies, entries, vectors;

-- name: latest_states
-- States do not name their wiki, so they are reached through its latest requests. Only a few are
-- taken from each, or one import would be all that there is to see.
SELECT s.* FROM (
    SELECT id FROM requests WHERE wiki_id = %(wiki)s AND finished_at IS NOT NULL
    ORDER BY finished_at DESC LIMIT 500
) r, LATERAL (SELECT * FROM states WHERE request_id = r.id ORDER BY request_id, id LIMIT 4) s

-- name: states_of_fact
SELECT * FROM states WHERE fact_id = %(fact)s

-- name: changes
SELECT c.fact_id, c.version, v.text, c.status, c.reason, c.since, c.request_id,
       CASE WHEN c.version IS DISTINCT FROM c.version_before THEN v.cause END AS cause,
       (SELECT text FROM versions WHERE fact_id = c.fact_id AND version = c.version_before
                                    AND version <> c.version) AS text_before,
       (SELECT actor FROM requests WHERE id = c.request_id) AS actor
FROM (
    SELECT s.*, before.version AS version_before
    FROM ({states}) s
    LEFT JOIN LATERAL (SELECT version, status FROM states WHERE fact_id = s.fact_id AND id < s.id
                       ORDER BY id DESC LIMIT 1) before ON true
    WHERE (s.version, s.status) IS DISTINCT FROM (before.version, before.status)
    ORDER BY s.since DESC, s.id DESC LIMIT %(limit)s
) c
JOIN versions v ON v.fact_id = c.fact_id AND v.version = c.version
ORDER BY c.since DESC, c.id DESC;

-- name: browse
SELECT id, text, status, confidence, version, reason, source, checked_at, replaced_by, scope
FROM facts
WHERE wiki_id = %(wiki)s AND status = ANY(%(statuses)s)
  AND (%(starts)s::text[] IS NULL OR reason ^@ ANY(%(starts)s::text[]))
  AND (%(source)s = '' OR strpos(lower(source), %(source)s) > 0)
  AND (NOT %(unserved)s
       OR NOT doubts ? 'waiting' AND NOT EXISTS (SELECT FROM served_facts WHERE fact_id = facts.id))
ORDER BY seq DESC LIMIT %(limit)s OFFSET %(skip)s;

-- name: browse_as_of
SELECT page.*, (SELECT text FROM versions WHERE fact_id = page.id AND version = page.version)
FROM (
    SELECT f.id, f.seq, s.status, s.confidence, s.version, s.reason, s.source, s.checked_at,
           s.replaced_by, f.scope
    FROM facts f, LATERAL (SELECT * FROM states WHERE fact_id = f.id AND since <= %(as_of)s
                           ORDER BY id DESC LIMIT 1) s
    WHERE f.wiki_id = %(wiki)s AND s.status = ANY(%(statuses)s)
      AND (%(starts)s::text[] IS NULL OR s.reason ^@ ANY(%(starts)s::text[]))
      AND (%(source)s = '' OR strpos(lower(s.source), %(source)s) > 0)
      AND (NOT %(unserved)s OR NOT EXISTS (SELECT FROM served_facts WHERE fact_id = f.id))
    ORDER BY f.seq DESC LIMIT %(limit)s OFFSET %(skip)s
) page
ORDER BY seq DESC;

-- name: is_unclear
wiki_id = %(wiki)s AND status = 'doubted' AND doubts ? 'unverified' AND rivals = ARRAY[]::text[]
AND NOT doubts ? 'waiting'
AND NOT EXISTS (SELECT FROM questions WHERE fact_id = f.id AND status = 'open')

-- name: unclear
SELECT id, text, status, confidence, version, reason, source, checked_at, replaced_by, scope
FROM facts f WHERE {unclear} ORDER BY seq DESC LIMIT %(limit)s OFFSET %(skip)s;

-- name: neighbours
SELECT id, bool_or(is_premise) AS is_premise FROM (
    SELECT premise_id AS id, true AS is_premise FROM dependencies WHERE fact_id = ANY(%(above)s)
    UNION ALL
    SELECT fact_id, false FROM dependencies WHERE premise_id = ANY(%(below)s)
) near
WHERE id <> ALL(%(known)s)
GROUP BY id ORDER BY 2 DESC, id LIMIT %(limit)s;

-- name: views
SELECT id, text, status, confidence, version, reason, source, checked_at, replaced_by, scope
FROM facts WHERE id = ANY(%s) ORDER BY seq;

-- name: links
SELECT premise_id, fact_id FROM dependencies
WHERE fact_id = ANY(%(ids)s) AND premise_id = ANY(%(ids)s) ORDER BY 1, 2;
