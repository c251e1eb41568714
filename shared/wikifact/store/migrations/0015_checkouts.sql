-- What a wiki's repositories are recognised by: a row for each origin, fork or renaming seen.
CREATE TABLE checkouts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A name, since a repository holds it before the first write creates the wiki.
    wiki text NOT NULL,
    repo text NOT NULL,
    names text[] NOT NULL,
    -- Digests, so that no host, path or credential is stored.
    remotes text[] NOT NULL,
    place text NOT NULL,
    earlier text,
    roots text[] NOT NULL,
    -- The wikis of the token that recorded it. NULL is every wiki.
    reach text[]
);
CREATE INDEX checkouts_by_wiki ON checkouts (wiki);
CREATE INDEX checkouts_by_marks ON checkouts USING gin ((remotes || roots || place));

-- A renamed wiki still answers to these.
CREATE TABLE former_names (
    name text PRIMARY KEY,
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE
);
CREATE INDEX former_names_by_wiki ON former_names (wiki_id);
