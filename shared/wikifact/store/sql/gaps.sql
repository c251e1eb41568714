-- name: see_latest
-- A serializable snapshot would date from before the wait for the lock.
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;

-- name: hurry
-- A search waits neither long for its turn, nor for the disk.
SELECT set_config('lock_timeout', '1s', true), set_config('synchronous_commit', 'off', true);

-- name: lock
SELECT pg_advisory_xact_lock(%s::integer, %s::integer);

-- name: nearest
WITH compared AS MATERIALIZED (
    SELECT id, query, query = %(query)s OR %(query)s = ANY(rewordings) AS known,
           CASE WHEN model = %(model)s THEN 1 - (embedding <=> (SELECT %(vector)s::vector)) END
               AS similarity,
           CASE WHEN terms && %(terms)s::text[] THEN
               (SELECT count(*) FROM unnest(terms) term WHERE term = ANY(%(terms)s::text[]))::float8
               / greatest(cardinality(terms), cardinality(%(terms)s::text[]))
           ELSE 0 END AS overlap
    FROM gaps WHERE wiki_id = %(wiki)s
)
SELECT id, query, known, similarity FROM (
    (SELECT * FROM compared WHERE similarity IS NOT NULL ORDER BY similarity DESC LIMIT %(limit)s)
    UNION
    (SELECT * FROM compared ORDER BY known DESC, overlap DESC, id LIMIT %(limit)s)
) near
ORDER BY known DESC, overlap DESC, similarity DESC NULLS LAST, id;

-- name: make_room
DELETE FROM gaps WHERE id = ANY(ARRAY(
    SELECT id FROM gaps WHERE wiki_id = %s
    ORDER BY status = 'open' DESC, by_hand DESC, count DESC, last_asked_at DESC
    OFFSET %s
));

-- name: create
INSERT INTO gaps (id, wiki_id, query, terms, model, embedding, by_hand)
VALUES (%(id)s, %(wiki)s, %(query)s, %(terms)s, %(model)s, %(vector)s::vector, %(by_hand)s)
RETURNING *;

-- name: ask_again
UPDATE gaps SET
    count = count + 1, last_asked_at = clock_timestamp(), status = 'open', closed_with = NULL,
    closed_with_page = NULL, closed_by = NULL, by_hand = by_hand OR %(by_hand)s,
    rewordings = CASE
        WHEN query = %(query)s OR %(query)s = ANY(rewordings) OR cardinality(rewordings) >= %(most)s
        THEN rewordings ELSE rewordings || %(query)s::text END,
    -- A gap that was logged while the embedder was down gets its vector now.
    model = CASE WHEN query = %(query)s THEN coalesce(%(model)s, model) ELSE model END,
    embedding = CASE WHEN query = %(query)s THEN coalesce(%(vector)s::vector, embedding)
                     ELSE embedding END
WHERE id = %(id)s
RETURNING *;

-- name: close
UPDATE gaps SET status = %s, closed_with = %s, closed_with_page = %s, closed_by = %s
WHERE id = %s AND wiki_id = %s RETURNING *;

-- name: page
SELECT id, query, rewordings, count, status, by_hand, first_asked_at, last_asked_at, closed_with,
       closed_with_page, closed_by
FROM gaps WHERE wiki_id = %s AND %s IN (status, 'all')
ORDER BY count DESC, last_asked_at DESC, id
LIMIT %s OFFSET %s;
