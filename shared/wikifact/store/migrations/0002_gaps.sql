-- Questions that a wiki could not answer. Their number is capped, so each search may scan them.
CREATE TABLE gaps (
    id text PRIMARY KEY,
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    -- The first wording. Later ones are compared with it alone, so a gap cannot drift.
    query text NOT NULL,
    terms text[] NOT NULL,
    model text,
    embedding vector,
    rewordings text[] NOT NULL DEFAULT '{}',
    count bigint NOT NULL DEFAULT 1,
    by_hand boolean NOT NULL,
    status text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'answered', 'dismissed')),
    closed_with text REFERENCES facts ON DELETE SET NULL,
    closed_by text,
    first_asked_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    last_asked_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX gaps_by_wiki ON gaps (wiki_id);
