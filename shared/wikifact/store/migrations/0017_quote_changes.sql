-- What verify remembers of a quote's surroundings, and what it asks while the quote stands.
ALTER TABLE evidence ADD fingerprint text, ADD change jsonb, ADD now_since timestamptz;

CREATE INDEX evidence_changes ON evidence (fact_id) WHERE change IS NOT NULL;

-- As before, and a change around a quote that stands is asked about too.
CREATE OR REPLACE VIEW due_questions AS
SELECT f.wiki_id, f.seq, 'support' AS kind, f.id AS fact_id, f.version,
       NULL::text AS other_id, NULL::integer AS other_version
FROM facts f
WHERE f.doubts ? 'unverified' AND NOT f.doubts ?| '{source,premise,waiting}'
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
   OR f.status <> 'retired' AND NOT f.doubts ? 'waiting' AND EXISTS (
        SELECT FROM evidence WHERE fact_id = f.id AND state = 'current' AND change IS NOT NULL)
   -- A premise that is itself in doubt is asked about first.
   OR f.doubts ? 'premise' AND NOT f.doubts ? 'waiting' AND f.recheck IS NULL AND NOT EXISTS (
        SELECT FROM dependencies d JOIN facts premise ON premise.id = d.premise_id
        WHERE d.fact_id = f.id AND premise.status = 'doubted' AND premise.seq < f.seq)
UNION ALL
SELECT f.wiki_id, other.seq, 'relation', f.id, f.version, other.id, other.version
FROM facts f
JOIN facts other ON other.id = ANY(f.rivals)
WHERE f.rivals <> '{}' AND (worded_at(f.id, f.version), f.seq)
                         < (worded_at(other.id, other.version), other.seq);
