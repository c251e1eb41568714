-- What `wikifact sync` has taken from, and written to, each file of a repository's `.wikifact/`.
CREATE TABLE synced_files (
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    repo text NOT NULL,
    name text NOT NULL,
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    taken text,
    written text[] NOT NULL,
    commit text NOT NULL,
    committed_at timestamptz NOT NULL,
    brought boolean NOT NULL,
    PRIMARY KEY (wiki_id, repo, name)
);
CREATE INDEX synced_files_by_fact ON synced_files (fact_id);
