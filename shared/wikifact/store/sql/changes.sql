-- name: facts
INSERT INTO facts (id, wiki_id, version, text, status, reason, source, support, confidence, doubts,
                   rivals, replaced_by, merged, checked_at, recheck, rematch, conversations, open_change,
                   scope)
SELECT id, %(wiki)s, version, text, status, reason, source, support, confidence, doubts,
       rivals, replaced_by, merged, checked_at, recheck, rematch, conversations, open_change, scope
FROM jsonb_populate_recordset(NULL::facts, %(rows)s)
ON CONFLICT (id) DO UPDATE SET
    (version, text, status, reason, source, support, confidence, doubts,
     rivals, replaced_by, merged, checked_at, recheck, rematch, conversations, open_change)
  = (excluded.version, excluded.text, excluded.status, excluded.reason, excluded.source,
     excluded.support, excluded.confidence, excluded.doubts, excluded.rivals, excluded.replaced_by,
     excluded.merged, excluded.checked_at, excluded.recheck, excluded.rematch,
     excluded.conversations, excluded.open_change);

-- name: states
INSERT INTO states (fact_id, version, status, reason, source, confidence, replaced_by, checked_at,
                    request_id, before)
SELECT id, version, status, reason, source, confidence, replaced_by, checked_at, %(request)s, before
FROM jsonb_to_recordset(%(rows)s) AS state (
    id text, version integer, status text, reason text, source text, confidence double precision,
    replaced_by text, checked_at timestamptz, before jsonb);

-- name: versions
INSERT INTO versions SELECT * FROM jsonb_populate_recordset(NULL::versions, %(rows)s);

-- name: evidence
INSERT INTO evidence SELECT * FROM jsonb_populate_recordset(NULL::evidence, %(rows)s)
ON CONFLICT (fact_id, position) DO UPDATE SET
    (version, state, kind, ref, text, quote_digest, support, observed_at,
     repo, branch, commit, anchored, now_reads, now_at, leads, checked, symbol, context,
     verified_commit, verified_commit_at, now_since, fingerprint, change)
  = (excluded.version, excluded.state, excluded.kind, excluded.ref, excluded.text,
     excluded.quote_digest, excluded.support, excluded.observed_at,
     excluded.repo, excluded.branch, excluded.commit, excluded.anchored, excluded.now_reads,
     excluded.now_at, excluded.leads, excluded.checked, excluded.symbol, excluded.context,
     excluded.verified_commit, excluded.verified_commit_at, excluded.now_since,
     excluded.fingerprint, excluded.change);

-- name: unlink
DELETE FROM dependencies WHERE fact_id = ANY(%s);

-- name: dependencies
INSERT INTO dependencies SELECT * FROM jsonb_populate_recordset(NULL::dependencies, %(rows)s);

-- name: entries
WITH added AS (
    INSERT INTO entries (wiki_id, fact_id, version, text, terms, live)
    SELECT %(wiki)s, fact_id, version, text, terms, true
    FROM jsonb_populate_recordset(NULL::entries, %(rows)s)
    RETURNING id, terms
), waiting AS (
    INSERT INTO unembedded (entry_id, wiki_id, request_id)
    SELECT id, %(wiki)s, %(request)s FROM added
), counted AS (
    INSERT INTO term_counts
    SELECT term, %(wiki)s, count(*) FROM added, unnest(terms) term GROUP BY term
    ON CONFLICT (term) DO UPDATE SET entries = term_counts.entries + excluded.entries
)
UPDATE wikis
SET entries = entries + (SELECT count(*) FROM added),
    terms = terms + (SELECT sum(cardinality(terms)) FROM added)
WHERE id = %(wiki)s;

-- name: drop_aliases
WITH dropped AS (
    DELETE FROM entries e USING jsonb_populate_recordset(NULL::entries, %(rows)s) alias
    WHERE (e.fact_id, e.text) = (alias.fact_id, alias.text) AND e.version IS NULL
    RETURNING e.terms
), lost AS (
    SELECT term, count(*) AS entries FROM dropped, unnest(terms) term GROUP BY term
), lowered AS (
    UPDATE term_counts c SET entries = c.entries - lost.entries FROM lost
    WHERE c.term = lost.term AND c.entries > lost.entries
), unused AS (
    DELETE FROM term_counts c USING lost WHERE c.term = lost.term AND c.entries <= lost.entries
)
UPDATE wikis
SET entries = entries - (SELECT count(*) FROM dropped),
    terms = terms - (SELECT coalesce(sum(entries), 0) FROM lost)
WHERE id = %(wiki)s;

-- name: liveness
UPDATE entries e SET live = NOT e.live
FROM facts f
WHERE f.id = ANY(%s) AND e.fact_id = f.id
  AND e.live <> (f.status <> 'retired' AND coalesce(e.version, f.version) = f.version);

-- name: distinct_pairs
INSERT INTO distinct_pairs
SELECT * FROM jsonb_populate_recordset(NULL::distinct_pairs, %(rows)s)
ON CONFLICT DO NOTHING;
