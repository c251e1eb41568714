CREATE TABLE tokens (
    id text PRIMARY KEY,
    name text NOT NULL,
    -- SHA-256. A token is 256 random bits, so a slow hash would add nothing.
    digest bytea NOT NULL UNIQUE,
    role text NOT NULL CHECK (role IN ('read', 'write', 'admin')),
    -- Names, so that a token can be made before its wiki. NULL is every wiki.
    wikis text[],
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked_at IS NULL;

ALTER TABLE requests ADD actor text NOT NULL DEFAULT 'local';
