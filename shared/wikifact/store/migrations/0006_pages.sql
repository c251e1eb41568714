-- A wiki with no row has the defaults.
CREATE TABLE wiki_options (
    wiki_id integer PRIMARY KEY REFERENCES wikis ON DELETE CASCADE,
    public boolean NOT NULL DEFAULT false,
    -- The deny-list: the hex SHA-256 of the salt and each phrase. The phrases are kept nowhere.
    salt text NOT NULL DEFAULT replace(gen_random_uuid()::text, '-', ''),
    denied text[] NOT NULL DEFAULT '{}',
    synthesis text NOT NULL DEFAULT 'agent' CHECK (synthesis IN ('agent', 'local')),
    auto_resolve boolean NOT NULL DEFAULT false,
    -- The bound GitHub repository as owner/name, and the folder in it that holds the pages.
    repository text,
    folder text NOT NULL DEFAULT 'pages'
);

CREATE FUNCTION binding_place(repository text, folder text) RETURNS text IMMUTABLE
RETURN encode(sha256(convert_to(lower(repository) || ':' || folder, 'UTF8')), 'hex');

-- A row lends the operator's GitHub token to a wiki, so no archive of a wiki may bring one. Names
-- stand in it only as digests, which leaves nothing for a purge to find.
CREATE TABLE bindings (
    wiki_id integer PRIMARY KEY REFERENCES wikis ON DELETE CASCADE,
    -- It holds only while the wiki's options name this place.
    place text NOT NULL,
    -- The last commit of the default branch that was taken in.
    commit text,
    -- By the digest of a slug, the shas of the file and of the page when they last agreed.
    agreed jsonb NOT NULL DEFAULT '{}',
    -- An edit with merged changes, which the worker may not have reached.
    request_id text,
    -- The last pull request that offered what only the wiki has, and a digest of its files.
    offer_number integer,
    offer_digest text
);

-- Each page as it stands. A deleted page has only its versions.
CREATE TABLE pages (
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    slug text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    source text NOT NULL,
    -- The git blob sha of the source. The rebuild of the derived tables sets it anew.
    sha text NOT NULL,
    actor text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (wiki_id, slug)
);

CREATE TABLE page_versions (
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    slug text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    -- Both are NULL for the version that deleted the page.
    source text,
    sha text,
    -- Of the edit, not of the page.
    title text,
    summary text NOT NULL,
    actor text NOT NULL,
    request_id text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (wiki_id, slug, version)
);

-- Two claims about one section, for a person to settle. The page need not exist.
CREATE TABLE page_conflicts (
    id text PRIMARY KEY,
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    page text COLLATE "C" NOT NULL,
    section text,
    existing text NOT NULL,
    incoming text NOT NULL,
    source text,
    existing_date timestamptz,
    incoming_date timestamptz,
    -- NULL while it is pending.
    kept text CHECK (kept IN ('existing', 'incoming', 'both')),
    actor text NOT NULL,
    settled_by text,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    settled_at timestamptz
);
CREATE INDEX page_conflicts_by_page ON page_conflicts (wiki_id, page);

-- Sources that were ingested in local synthesis mode, and whose facts are to become pages.
CREATE TABLE page_sources (
    wiki_id integer NOT NULL REFERENCES wikis ON DELETE CASCADE,
    name text NOT NULL,
    request_id text NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    synthesized_at timestamptz,
    PRIMARY KEY (wiki_id, name)
);

-- DERIVED: page_cards, page_terms and page_verdicts. Do not export them. After writing to pages or
-- page_versions directly, call wikifact.store.page_index.rebuild(db, wiki_id).

-- DERIVED. What validation and listing need of a page, so that neither reads its text.
CREATE TABLE page_cards (
    wiki_id integer NOT NULL,
    slug text COLLATE "C" NOT NULL,
    card jsonb NOT NULL,
    note boolean NOT NULL,
    collection text,
    number integer,
    -- The keys by which it can be named, the keys that it links to, and the facts that it shows.
    names text[] NOT NULL,
    links text[] NOT NULL,
    facts text[] NOT NULL,
    -- The page's sha and the state of the facts when its prose was last compared with them.
    checked text,
    PRIMARY KEY (wiki_id, slug),
    FOREIGN KEY (wiki_id, slug) REFERENCES pages ON DELETE CASCADE
);
CREATE INDEX page_cards_by_name ON page_cards USING gin (names) WITH (fastupdate = off);
CREATE INDEX page_cards_by_link ON page_cards USING gin (links) WITH (fastupdate = off);
CREATE INDEX page_cards_by_fact ON page_cards USING gin (facts) WITH (fastupdate = off);
CREATE INDEX page_cards_by_number ON page_cards (wiki_id, number);

-- DERIVED. The search index. Working notes are not in it.
CREATE TABLE page_terms (
    wiki_id integer NOT NULL,
    term text COLLATE "C" NOT NULL,
    slug text COLLATE "C" NOT NULL,
    weight real NOT NULL,
    -- The first lines of the passages that hold it; 0 is the title, aliases and summary.
    places integer[] NOT NULL,
    PRIMARY KEY (wiki_id, term, slug),
    FOREIGN KEY (wiki_id, slug) REFERENCES pages ON DELETE CASCADE
);
CREATE INDEX page_terms_by_page ON page_terms (wiki_id, slug);

-- DERIVED. What the judge said of a page's statement beside one version of a fact.
CREATE TABLE page_verdicts (
    wiki_id integer NOT NULL,
    slug text COLLATE "C" NOT NULL,
    digest text NOT NULL,
    fact_id text NOT NULL REFERENCES facts ON DELETE CASCADE,
    fact_version integer NOT NULL,
    contradicts boolean NOT NULL,
    -- Where the statement was last seen.
    sha text NOT NULL,
    line integer NOT NULL,
    PRIMARY KEY (wiki_id, slug, digest, fact_id),
    FOREIGN KEY (wiki_id, slug) REFERENCES pages ON DELETE CASCADE
);
CREATE INDEX page_verdicts_by_fact ON page_verdicts (fact_id);

ALTER TABLE gaps ADD closed_with_page text;

ALTER TABLE drafts ADD page text,
    DROP CONSTRAINT drafts_target_check,
    ADD CHECK (target IN ('wiki', 'note', 'page', 'noise'));
