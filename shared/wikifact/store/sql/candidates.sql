-- name: steer
-- These statements are planned once, whatever the tables then hold, so the plan must not depend on
-- that: never scan the rows of other wikis, and never sort what an index can give in order.
SELECT set_config('plan_cache_mode', 'force_generic_plan', true),
       set_config('enable_seqscan', 'off', true),
       set_config('enable_sort', 'off', true),
       -- Beside a large wiki, a small one's scan looks worth workers, which take longer to start.
       set_config('max_parallel_workers_per_gather', '0', true)

-- name: width
set_config('hnsw.ef_search', CASE
    WHEN (SELECT 'ef_construction=64' = ANY(reloptions) FROM pg_class
          WHERE oid = to_regclass(%(index)s)) THEN %(wider)s
    ELSE %(width)s END, true)

-- name: waiting_facts
SELECT id FROM facts WHERE wiki_id = %(wiki)s AND doubts ? 'waiting'

-- name: live
e.live AND e.fact_id NOT IN ({waiting})

-- name: waiting
e.live AND (e.fact_id NOT IN ({waiting})) IS FALSE

-- name: history
(e.live OR e.version IS NOT NULL) AND e.fact_id NOT IN ({waiting})

-- name: latest
(SELECT NOT merged AND version = e.version AND NOT doubts ? 'waiting' FROM facts WHERE id = e.fact_id)

-- name: as_of
(SELECT CASE WHEN %(history)s THEN e.version <= version
             ELSE e.version = version AND status <> 'retired' END
        AND NOT (status = 'doubted' AND reason ^@ 'waiting')
 FROM states WHERE fact_id = e.fact_id AND since <= %(as_of)s ORDER BY id DESC LIMIT 1)

-- name: selected
({visible}) AND (SELECT {condition} FROM facts f WHERE f.id = e.fact_id)

-- name: entries_of_few
SELECT own.* FROM unnest(%(few)s::text[]) fact
CROSS JOIN LATERAL (SELECT * FROM entries WHERE fact_id = fact OFFSET 0) own

-- name: few_by_keyword
SELECT e.* FROM ({entries}) e WHERE {visible}
ORDER BY {literal} DESC, {keyword_score} DESC, e.id DESC
LIMIT %(pool)s

-- name: few_by_vector
SELECT e.* FROM ({entries}) e
CROSS JOIN LATERAL (SELECT embedding FROM vectors
                    WHERE entry_id = e.id AND model = %(model)s LIMIT 1) v
WHERE {visible}
ORDER BY embedding <=> (SELECT %(vector)s::vector)
LIMIT %(pool)s

-- name: weight_of_all
(SELECT coalesce(sum(weight), 0)
 FROM unnest(%(terms)s::bigint[], %(weights)s::float8[]) AS asked(term, weight)
 WHERE term = ANY(e.terms))

-- name: weight_of_one
CASE WHEN (%(terms)s::bigint[])[{place}] = ANY(e.terms)
     THEN (%(weights)s::float8[])[{place}] ELSE 0 END

-- name: keyword_score
({weight})
-- BM25's length norm, with k1 = 1.2 and b = 0.4.
* 2.2 / (1 + 1.2 * (0.6 + 0.4 * cardinality(e.terms) / %(mean_terms)s::float8))

-- name: literal
-- Folding all of Unicode takes several times as long.
CASE WHEN %(ascii)s THEN strpos(lower(e.text COLLATE "C"), (SELECT lower(%(query)s)))
     ELSE strpos(lower(e.text), (SELECT lower(%(query)s))) END > 0

-- name: by_keyword
SELECT e.* FROM (
    SELECT * FROM entries WHERE terms && %(rare)s::bigint[]
    UNION ALL
    SELECT DISTINCT ON (id) * FROM (
        (SELECT * FROM entries WHERE terms @> %(all)s::bigint[] LIMIT %(sample)s)
        UNION ALL
        (SELECT * FROM entries WHERE terms @> %(pair)s::bigint[] LIMIT %(sample)s)
        UNION ALL
        (SELECT * FROM entries WHERE terms && %(rarest)s::bigint[] LIMIT %(sample)s)
    ) sampled
    WHERE (terms && %(rare)s::bigint[]) IS FALSE
) e
WHERE {visible}
ORDER BY {literal} DESC, {keyword_score} DESC, e.id DESC
LIMIT %(pool)s

-- name: by_literal
SELECT e.* FROM entries e
WHERE e.wiki_id = %(wiki)s AND strpos(e.text, %(query)s) > 0 AND {visible}
LIMIT %(pool)s

-- name: by_rarest_words
SELECT * FROM entries WHERE id = ANY(ARRAY(SELECT best.id FROM unnest(%(rarest)s::bigint[]) word, LATERAL (
    SELECT id FROM entries
    WHERE terms && ARRAY[word] AND live AND version IS NOT NULL AND fact_id NOT IN ({waiting})
    ORDER BY (SELECT count(*) FROM unnest(terms) term WHERE term = ANY(%(named)s::bigint[])) DESC,
             id DESC
    LIMIT %(each)s) best))

-- name: by_vector
SELECT e.*, nearest.model, nearest.embedding FROM (
    SELECT * FROM vectors
    WHERE wiki_id = {wiki} AND model = {model}
    ORDER BY {distance}
    LIMIT %(reach)s
) nearest,
-- The limit keeps it from being a join, so that neighbours are drawn only until the pool is full.
LATERAL (SELECT * FROM entries e WHERE e.id = nearest.entry_id AND {visible} LIMIT 1) e
LIMIT %(pool)s

-- name: waiting_by_vector
-- They are few, and the wiki's index would pass them by.
SELECT e.* FROM ({waiting}) f
CROSS JOIN LATERAL (SELECT * FROM entries WHERE fact_id = f.id AND live OFFSET 0) e
CROSS JOIN LATERAL (SELECT embedding FROM vectors
                    WHERE entry_id = e.id AND model = %(model)s LIMIT 1) v
ORDER BY embedding <=> (SELECT %(vector)s::vector)
LIMIT %(pool)s

-- name: exact_distance
embedding <=> (SELECT %(vector)s::vector)

-- name: indexed_distance
embedding::halfvec({dimensions}) <=> (SELECT %(vector)s::vector::halfvec)

-- name: with_vectors
SELECT e.id, e.fact_id, e.version, e.text, e.terms, own.model, own.embedding FROM ({entries}) e
LEFT JOIN LATERAL (SELECT * FROM vectors WHERE entry_id = e.id LIMIT 1) own ON true

-- name: scored
SELECT e.id, e.fact_id, e.version, e.text, {keyword_score} AS keyword, e.model, e.embedding
FROM ({entries}) e WHERE e.id <> ALL(%(known)s::bigint[])

-- name: describe_current
-- Both descriptions have the columns of _Entry, and then those of Found.
SELECT e.id, e.text, e.keyword, e.model, vector_send(e.embedding), f.version, f.*
FROM ({scored}) e,
LATERAL (SELECT id, version, text, status, reason, source, confidence, replaced_by, checked_at, scope
         FROM facts WHERE id = e.fact_id LIMIT 1) f

-- name: describe_past
SELECT e.id, e.text, e.keyword, e.model, vector_send(e.embedding), latest.version,
       e.fact_id, v.version, v.text,
       shown.status, shown.reason, shown.source, shown.confidence, shown.replaced_by,
       -- verify moves a fact's date without recording a new state.
       coalesce((SELECT checked_at FROM facts
                 WHERE id = e.fact_id AND version = v.version AND %(as_of)s::timestamptz IS NULL),
                shown.checked_at),
       (SELECT scope FROM facts WHERE id = e.fact_id)
FROM ({scored}) e,
LATERAL (SELECT version FROM states
         WHERE fact_id = e.fact_id AND since <= coalesce(%(as_of)s::timestamptz, 'infinity')
         ORDER BY id DESC LIMIT 1) latest,
LATERAL (SELECT version, text FROM versions
         WHERE fact_id = e.fact_id AND version = coalesce(e.version, latest.version) LIMIT 1) v,
LATERAL (SELECT * FROM states
         WHERE fact_id = e.fact_id AND version = v.version
           AND since <= coalesce(%(as_of)s::timestamptz, 'infinity')
         ORDER BY id DESC LIMIT 1) shown

-- name: terms_of_entries
SELECT terms FROM entries WHERE terms && %(rare)s::bigint[] AND live

-- name: outputs_with
SELECT e.fact_id, e.text FROM facts f JOIN evidence e ON e.fact_id = f.id
WHERE f.wiki_id = %(wiki)s AND f.status <> 'retired' AND e.state = 'current'
  AND e.kind IN ('command', 'user', 'url') AND e.text LIKE ANY(%(patterns)s)
ORDER BY (SELECT count(*) FROM unnest(%(patterns)s::text[]) one WHERE e.text LIKE one) DESC,
         e.observed_at DESC
LIMIT %(sample)s

-- name: term_counts
-- The subquery hides the terms from the planner, which would otherwise plan for each search.
SELECT counted.* FROM unnest((SELECT %s::bigint[])) asked,
LATERAL (SELECT term, entries FROM term_counts WHERE term = asked LIMIT 1) counted
ORDER BY entries
