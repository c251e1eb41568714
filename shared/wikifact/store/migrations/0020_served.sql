-- Apart from facts, so that counting never touches a row that the worker writes.
CREATE TABLE served_facts (
    fact_id text PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    served bigint NOT NULL
);

CREATE TABLE served_days (
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    day date NOT NULL,
    route text NOT NULL,
    served bigint NOT NULL,
    tokens bigint NOT NULL,
    PRIMARY KEY (wiki_id, day, route)
);

-- Its page on a public host, as in github.com/acme/shop. See domain/repos.py.
ALTER TABLE checkouts ADD web text;

CREATE INDEX facts_with_scope ON facts (wiki_id) WHERE scope <> '{}';
