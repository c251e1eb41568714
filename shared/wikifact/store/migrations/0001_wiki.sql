CREATE EXTENSION IF NOT EXISTS vector;

CREATE TABLE wikis (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    -- Moves with each change to the wiki's facts.
    revision bigint NOT NULL DEFAULT 0,
    -- Moves each time a worker takes the wiki's lock.
    fence bigint NOT NULL DEFAULT 0,
    entries integer NOT NULL DEFAULT 0,
    terms bigint NOT NULL DEFAULT 0,
    embedding_model text,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE SEQUENCE request_turns;

CREATE TABLE requests (
    id text PRIMARY KEY,
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    kind text NOT NULL,
    payload jsonb NOT NULL,
    key_digest bytea,
    parent_id text REFERENCES requests ON DELETE CASCADE,
    -- The queue's order. Parts share their parent's turn and, having a position, go before it.
    background boolean NOT NULL,
    turn bigint NOT NULL DEFAULT nextval('request_turns'),
    position integer,
    status text NOT NULL DEFAULT 'queued'
        CHECK (status IN ('queued', 'judging', 'done', 'failed')),
    attempts integer NOT NULL DEFAULT 0,
    progress bigint NOT NULL DEFAULT 0,
    outcome text,
    reason text,
    fact_ids text[] NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished_at timestamptz,
    UNIQUE (wiki_id, key_digest)
);
CREATE INDEX requests_open ON requests (wiki_id, background, turn, position)
    WHERE finished_at IS NULL;
CREATE INDEX requests_parts ON requests (parent_id) WHERE parent_id IS NOT NULL;

CREATE TABLE traces (
    request_id text NOT NULL REFERENCES requests ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    entry jsonb NOT NULL,
    PRIMARY KEY (request_id, id)
);

-- No foreign key: what was spent stays spent when a wiki is deleted.
CREATE TABLE model_calls (
    request_id text NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    model text NOT NULL,
    question text NOT NULL,
    input_tokens integer NOT NULL,
    output_tokens integer NOT NULL,
    cost_usd double precision NOT NULL,
    called_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (request_id, id)
);
CREATE INDEX model_calls_by_time ON model_calls (called_at);

CREATE TABLE facts (
    id text PRIMARY KEY,
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    seq bigint GENERATED ALWAYS AS IDENTITY,
    version integer NOT NULL,
    text text NOT NULL,
    status text NOT NULL CHECK (status IN ('active', 'doubted', 'retired')),
    reason text,
    source text NOT NULL,
    support double precision NOT NULL,
    confidence double precision NOT NULL CHECK (confidence BETWEEN 0 AND 1),
    doubts jsonb NOT NULL,
    rivals text[] NOT NULL,
    replaced_by text REFERENCES facts DEFERRABLE INITIALLY DEFERRED,
    merged boolean NOT NULL,
    checked_at timestamptz NOT NULL,
    recheck integer,
    rematch boolean NOT NULL,
    -- The last version that cleanup was asked to compare with its neighbours.
    cleaned_version integer NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX facts_in_order ON facts (wiki_id, seq);
CREATE INDEX facts_by_heir ON facts (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX facts_to_recheck ON facts (wiki_id, recheck) WHERE recheck IS NOT NULL;
CREATE INDEX facts_to_rematch ON facts (wiki_id) WHERE rematch;
CREATE INDEX facts_to_clean ON facts (wiki_id, seq)
    WHERE cleaned_version < version AND status = 'active';

CREATE TABLE versions (
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    version integer NOT NULL,
    text text NOT NULL,
    cause text NOT NULL,
    request_id text NOT NULL,
    learned_from text,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (fact_id, version)
);

-- How each fact stood after each change; as_of reads this.
CREATE TABLE states (
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    version integer NOT NULL,
    status text NOT NULL,
    reason text,
    source text NOT NULL,
    confidence double precision NOT NULL,
    replaced_by text,
    checked_at timestamptz NOT NULL,
    request_id text NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (fact_id, id)
);
CREATE INDEX states_by_request ON states (request_id);

CREATE TABLE evidence (
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    position integer NOT NULL,
    version integer NOT NULL,
    state text NOT NULL
        CHECK (state IN ('current', 'vanished', 'withdrawn', 'replaced', 'retracted', 'against')),
    kind text NOT NULL,
    ref text NOT NULL,
    text text NOT NULL,
    quote_digest bytea NOT NULL,
    support double precision NOT NULL,
    observed_at timestamptz NOT NULL,
    repo text,
    branch text,
    commit text,
    anchored boolean NOT NULL,
    now_reads text,
    PRIMARY KEY (fact_id, position)
);
CREATE INDEX evidence_spent ON evidence (quote_digest) WHERE state IN ('replaced', 'retracted');

CREATE TABLE dependencies (
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    premise_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    premise_text text NOT NULL,
    PRIMARY KEY (fact_id, premise_id)
);
CREATE INDEX dependencies_by_premise ON dependencies (premise_id);

CREATE TABLE documents (
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    -- A hash of its repository and name.
    identity bytea NOT NULL,
    name text NOT NULL,
    batch text,
    digest bytea NOT NULL,
    observed_at timestamptz,
    statements jsonb NOT NULL,
    PRIMARY KEY (wiki_id, identity)
);

-- Pairs that were judged to be about different things, stored both ways round.
CREATE TABLE distinct_pairs (
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    version integer NOT NULL,
    other_id text NOT NULL,
    other_version integer NOT NULL,
    PRIMARY KEY (fact_id, version, other_id, other_version)
);

-- What search looks through: every version of every fact, and aliases, which have no version.
CREATE TABLE entries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    wiki_id integer NOT NULL,
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    version integer,
    text text NOT NULL,
    -- Hashes of the wiki's id with each term, so one index serves all wikis.
    terms bigint[] NOT NULL,
    live boolean NOT NULL
);
CREATE INDEX entries_by_fact ON entries (fact_id);
CREATE INDEX entries_by_wiki ON entries (wiki_id, id);
CREATE INDEX entries_by_term ON entries USING gin (terms) WITH (fastupdate = off);

CREATE TABLE term_counts (
    term bigint PRIMARY KEY,
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    entries integer NOT NULL
);

-- No fixed dimension: the worker adds a partial HNSW index for each embedding model.
CREATE TABLE vectors (
    entry_id bigint PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    wiki_id integer NOT NULL,
    model text NOT NULL,
    embedding vector NOT NULL
);
CREATE INDEX vectors_by_wiki ON vectors (wiki_id, model);

CREATE TABLE unembedded (
    entry_id bigint PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    wiki_id integer NOT NULL,
    request_id text,
    retry_at timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX unembedded_by_wiki ON unembedded (wiki_id, entry_id);
CREATE INDEX unembedded_by_request ON unembedded (request_id, entry_id);
