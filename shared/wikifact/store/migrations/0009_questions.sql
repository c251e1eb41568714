ALTER TABLE evidence
    ADD now_at text,
    -- A look found it on the default branch.
    ADD checked boolean NOT NULL DEFAULT false,
    ADD symbol text,
    ADD context text;

ALTER TABLE facts
    ADD conversations text[] NOT NULL DEFAULT '{}',
    ADD open_change text;
UPDATE facts SET reason = 'source changed: ' || reason
WHERE status = 'doubted' AND reason = doubts ->> 'source';

ALTER TABLE requests ADD nearest text[] NOT NULL DEFAULT '{}';

CREATE FUNCTION ref_path(ref text) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(replace(ref, '\', '/'), '^\./|(:\d+(-\d+|:\d+)?|#L\d+(-L?\d+)?)$', '', 'g');

CREATE FUNCTION ref_file(ref text) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN left(split_part(ref_path(ref), '/', -1), 200);

CREATE INDEX evidence_by_file ON evidence (ref_file(ref));

-- A payload without what the caller's side adds to it.
CREATE FUNCTION as_sent(payload jsonb) RETURNS jsonb IMMUTABLE PARALLEL SAFE
RETURN payload - 'conversation' || jsonb_build_object('evidence', (
    SELECT jsonb_agg(piece - '{checked,symbol,context,repo,branch,commit}'::text[])
    FROM jsonb_array_elements(payload -> 'evidence') piece));

CREATE TABLE questions (
    id text PRIMARY KEY DEFAULT 'q_' || right(gen_random_uuid()::text, 12),
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    seq bigint GENERATED ALWAYS AS IDENTITY,
    kind text NOT NULL CHECK (kind IN ('support', 'relation', 'changed')),
    -- In a relation, the older wording comes first.
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    version integer NOT NULL,
    other_id text REFERENCES facts ON DELETE CASCADE,
    other_version integer,
    status text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'answered', 'closed')),
    put_to_model boolean NOT NULL DEFAULT false,
    -- The answer, and what its giver was shown.
    choice text,
    answered_by text,
    request_id text,
    evidence_count integer,
    shown jsonb,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    closed_at timestamptz
);
CREATE INDEX questions_in_order ON questions (wiki_id, status, seq);
CREATE INDEX questions_by_fact ON questions (fact_id);
CREATE INDEX questions_by_other ON questions (other_id) WHERE other_id IS NOT NULL;
CREATE UNIQUE INDEX questions_open_once ON questions (fact_id, kind, coalesce(other_id, ''))
    WHERE status = 'open';

-- Every mark on a fact has a question as its way out. The open questions are exactly these.
CREATE VIEW due_questions AS
SELECT f.wiki_id, f.seq, 'support' AS kind, f.id AS fact_id, f.version,
       NULL::text AS other_id, NULL::integer AS other_version
FROM facts f
WHERE f.doubts ? 'unverified' AND NOT f.doubts ?| '{source,premise}'
  -- It is asked again only on new evidence, or once no relation question holds the claim back.
  AND NOT EXISTS (
        SELECT FROM questions q
        WHERE (q.fact_id, q.version, q.kind, q.status) = (f.id, f.version, 'support', 'answered')
          AND q.evidence_count = (SELECT count(*) FROM evidence WHERE fact_id = f.id)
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
JOIN versions said ON (said.fact_id, said.version) = (f.id, f.version)
JOIN versions claimed ON (claimed.fact_id, claimed.version) = (other.id, other.version)
WHERE f.rivals <> '{}' AND (said.created_at, f.seq) < (claimed.created_at, other.seq);

INSERT INTO questions (wiki_id, kind, fact_id, version, other_id, other_version)
SELECT wiki_id, kind, fact_id, version, other_id, other_version FROM due_questions ORDER BY seq;
