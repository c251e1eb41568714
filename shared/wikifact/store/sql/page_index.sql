-- name: cards
SELECT card FROM page_cards
WHERE wiki_id = %(wiki)s AND (%(slugs)s::text[] IS NULL OR slug = ANY(%(slugs)s)) ORDER BY slug;

-- name: named
SELECT card FROM page_cards WHERE wiki_id = %s AND names && %s::text[];

-- name: linking
SELECT card FROM page_cards WHERE wiki_id = %s AND links && %s::text[] AND NOT note ORDER BY slug;

-- name: affected
SELECT card FROM page_cards
WHERE wiki_id = %(wiki)s AND slug <> ALL(%(slugs)s)
  AND (names && %(keys)s::text[] OR links && %(names)s::text[] OR number = ANY(%(numbers)s::int[]));

-- name: showing
SELECT card FROM page_cards
WHERE wiki_id = %(wiki)s AND facts && %(facts)s::text[] AND NOT note
  AND (%(collection)s::text IS NULL OR collection = %(collection)s)
ORDER BY slug LIMIT %(limit)s;

-- name: in_use
SELECT coalesce(max(number), 0) + 1 AS number,
       coalesce(array_agg(DISTINCT card ->> 'collection') FILTER (WHERE collection IS NOT NULL), '{}')
           AS collections
FROM page_cards WHERE wiki_id = %s AND NOT note;

-- name: matching
-- A term that no page has counts as a rare one, so that one shared word is not a full match.
WITH rarities AS MATERIALIZED (
    SELECT asked.term, ln(1 + (total.pages - held.pages + 0.5) / (held.pages + 0.5)) AS rarity
    FROM unnest(%(terms)s::text[]) asked(term),
         (SELECT greatest(count(*), 1)::float8 AS pages FROM page_cards WHERE wiki_id = %(wiki)s) total,
         LATERAL (SELECT greatest(count(*), 1)::float8 AS pages FROM page_terms
                  WHERE wiki_id = %(wiki)s AND term = asked.term) held
), shares AS MATERIALIZED (
    SELECT term, rarity / sum(rarity) OVER () AS share FROM rarities
), best AS MATERIALIZED (
    SELECT t.slug, sum(s.share * (1 + t.weight)) AS score
    FROM shares s, LATERAL (
        SELECT slug, weight FROM page_terms WHERE wiki_id = %(wiki)s AND term = s.term OFFSET 0
    ) t
    WHERE %(collection)s::text IS NULL OR t.slug IN (
        SELECT slug FROM page_cards WHERE wiki_id = %(wiki)s AND collection = %(collection)s
    )
    GROUP BY t.slug ORDER BY score DESC, t.slug LIMIT %(limit)s
)
SELECT b.slug, c.card ->> 'title' AS title, c.card ->> 'summary' AS summary,
       b.score + 2 * (%(name)s = ANY(c.names))::int AS score, %(name)s = ANY(c.names) AS is_name,
       jsonb_path_query_array(c.card, '$.headings[*].line') AS headings, held.shares, held.places
FROM best b, LATERAL (
    SELECT card, names FROM page_cards WHERE wiki_id = %(wiki)s AND slug = b.slug OFFSET 0
) c, LATERAL (
    SELECT array_agg(s.share) AS shares, jsonb_agg(t.places) AS places
    FROM shares s, LATERAL (
        SELECT places FROM page_terms
        WHERE wiki_id = %(wiki)s AND term = s.term AND slug = b.slug OFFSET 0
    ) t
) held
ORDER BY score DESC, b.slug;

-- name: save_card
INSERT INTO page_cards (wiki_id, slug, card, note, collection, number, names, links, facts)
VALUES (%(wiki)s, %(slug)s, %(card)s::jsonb, %(note)s, %(collection)s, %(number)s, %(names)s,
        %(links)s, %(facts)s)
ON CONFLICT (wiki_id, slug) DO UPDATE
SET card = excluded.card, collection = excluded.collection, number = excluded.number,
    names = excluded.names, links = excluded.links, facts = excluded.facts, checked = NULL;

-- name: drop_terms
DELETE FROM page_terms WHERE wiki_id = %(wiki)s AND slug = %(slug)s;

-- name: save_terms
INSERT INTO page_terms (wiki_id, term, slug, weight, places)
SELECT %(wiki)s, term, %(slug)s, weight, places
FROM jsonb_to_recordset(%(terms)s::jsonb) AS given(term text, weight real, places integer[]);

-- name: drop_verdicts
DELETE FROM page_verdicts WHERE wiki_id = %s;

-- name: set_sha
UPDATE pages SET sha = %s WHERE wiki_id = %s AND slug = %s;

-- name: set_version_shas
-- PostgreSQL has no SHA-1 of its own, so the versions come out and their shas go back.
UPDATE page_versions SET sha = %s WHERE wiki_id = %s AND slug = %s AND version = %s;

-- name: versions
SELECT slug, version, source, sha FROM page_versions WHERE wiki_id = %s AND source IS NOT NULL;
