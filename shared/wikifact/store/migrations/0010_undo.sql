-- What the change overwrote; see domain/undo.py. NULL in a fact's first state, and in any state
-- that is older than this column.
ALTER TABLE states ADD before jsonb;

ALTER TABLE requests
    ADD undone_by text,
    -- What it overwrote outside facts and pages.
    ADD before jsonb;

ALTER TABLE versions ADD restores integer;

ALTER TABLE evidence
    DROP CONSTRAINT evidence_state_check,
    ADD CONSTRAINT evidence_state_check CHECK (state IN (
        'current', 'vanished', 'withdrawn', 'replaced', 'retracted', 'against', 'undone'));

CREATE INDEX questions_by_request ON questions (request_id) WHERE request_id IS NOT NULL;
CREATE INDEX page_versions_by_request ON page_versions (request_id);

-- A wording that an undo gave back is as old as it was.
CREATE FUNCTION worded_at(fact text, number integer) RETURNS timestamptz STABLE PARALLEL SAFE
RETURN (SELECT origin.created_at FROM versions v
        JOIN versions origin ON (origin.fact_id, origin.version) = (fact, coalesce(v.restores, number))
        WHERE (v.fact_id, v.version) = (fact, number));

-- As before, but undone evidence is not new evidence, and a relation's order follows worded_at.
CREATE OR REPLACE VIEW due_questions AS
SELECT f.wiki_id, f.seq, 'support' AS kind, f.id AS fact_id, f.version,
       NULL::text AS other_id, NULL::integer AS other_version
FROM facts f
WHERE f.doubts ? 'unverified' AND NOT f.doubts ?| '{source,premise}'
  -- It is asked again only on new evidence, or once no relation question holds the claim back.
  AND NOT EXISTS (
        SELECT FROM questions q
        WHERE (q.fact_id, q.version, q.kind, q.status) = (f.id, f.version, 'support', 'answered')
          AND q.evidence_count = (SELECT count(*) FROM evidence
                                  WHERE fact_id = f.id AND state <> 'undone')
          AND (q.choice = 'unclear' OR f.rivals <> '{}'))
UNION ALL
SELECT f.wiki_id, f.seq, 'changed', f.id, f.version, NULL, NULL
FROM facts f
WHERE f.doubts ? 'source' OR f.open_change IS NOT NULL
   -- A premise that is itself in doubt is asked about first.
   OR f.doubts ? 'premise' AND f.recheck IS NULL AND NOT EXISTS (
        SELECT FROM dependencies d JOIN facts premise ON premise.id = d.premise_id
        WHERE d.fact_id = f.id AND premise.status = 'doubted' AND premise.seq < f.seq)
UNION ALL
SELECT f.wiki_id, other.seq, 'relation', f.id, f.version, other.id, other.version
FROM facts f
JOIN facts other ON other.id = ANY(f.rivals)
WHERE f.rivals <> '{}' AND (worded_at(f.id, f.version), f.seq)
                         < (worded_at(other.id, other.version), other.seq);
