-- name: of_wiki
wiki_id = %(wiki)s

-- name: of_fact
fact_id IN (SELECT id FROM facts WHERE wiki_id = %(wiki)s)

-- name: of_request
request_id IN (SELECT id FROM requests WHERE wiki_id = %(wiki)s)

-- name: of_alias
wiki_id = %(wiki)s AND version IS NULL

-- name: of_name
wiki = (SELECT name FROM wikis WHERE id = %(wiki)s)

-- name: name
SELECT name AS wiki FROM wikis WHERE id = %s;

-- name: read
COPY (SELECT (SELECT row_to_json(picked.*) FROM (SELECT {columns}) picked)
      FROM {table} WHERE {owned} ORDER BY {order}) TO STDOUT

-- name: any_row
SELECT FROM {table} WHERE {owned} LIMIT 1;

-- name: insert
INSERT INTO {table} ({columns})
SELECT {columns} FROM jsonb_populate_recordset(NULL::{table}, %(rows)s);

-- name: hold_row
SELECT row_to_json(picked.*) AS held FROM (
    SELECT {columns} FROM {table}
    WHERE ({key}) = (SELECT {key} FROM jsonb_populate_record(NULL::{table}, %(key)s))
    FOR NO KEY UPDATE
) picked;

-- name: update_row
UPDATE {table} SET ({columns}) = (SELECT {columns} FROM jsonb_populate_record(NULL::{table}, %(row)s))
WHERE ({key}) = (SELECT {key} FROM jsonb_populate_record(NULL::{table}, %(key)s));

-- name: one_snapshot
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;

-- name: latest_rows
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;

-- name: for_bulk
-- A plan made while a table was small would scan all of it for each row that is added.
SET LOCAL enable_seqscan = off;
DISCARD PLANS;
SET CONSTRAINTS ALL DEFERRED;

-- name: take_writers_place
UPDATE wikis SET fence = fence + 1, revision = revision + 1 WHERE id = %s;

-- name: spare_attempt
-- The attempt that was just fenced off did not fail through any fault of its request.
UPDATE requests SET attempts = attempts - 1
WHERE wiki_id = %s AND finished_at IS NULL AND attempts > 0;

-- name: record
INSERT INTO requests (id, wiki_id, kind, payload, background, actor, outcome, reason, fact_ids)
VALUES (%(id)s, %(wiki)s, %(kind)s, '{}', %(background)s, %(actor)s, %(outcome)s, %(reason)s,
        %(fact_ids)s);

-- name: created_at
SELECT created_at FROM wikis WHERE id = %s;

-- name: adopt
-- The stronger lock also holds back requests that would be filed meanwhile.
UPDATE wikis SET created_at = %(created_at)s
WHERE id = (SELECT id FROM wikis WHERE id = %(wiki)s FOR UPDATE);

-- name: taken
SELECT id FROM {table} WHERE id = ANY(%(ids)s) AND wiki_id <> %(wiki)s;

-- name: promised
-- The ids of facts that an import has yet to write.
SELECT DISTINCT fact ->> 'id' AS id
FROM requests, jsonb_path_query(payload, '$.facts[*]') fact
WHERE kind = 'import' AND (finished_at IS NULL OR status = 'failed');

-- name: share_turns
WITH RECURSIVE family AS (
    SELECT id, turn FROM requests WHERE wiki_id = %s AND parent_id IS NULL
    UNION ALL
    SELECT part.id, family.turn FROM family JOIN requests part ON part.parent_id = family.id
)
UPDATE requests r SET turn = family.turn FROM family WHERE r.id = family.id AND r.turn <> family.turn;

-- name: drop_repeated_calls
-- Calls outlive a deleted wiki, so those of a wiki that comes back are here already.
DELETE FROM model_calls again USING requests r
WHERE r.wiki_id = %s AND again.request_id = r.id AND again.imported
  AND EXISTS (SELECT FROM model_calls first
              WHERE first.request_id = r.id AND first.id < again.id
                AND first.called_at = again.called_at AND first.xmin <> again.xmin);

-- name: drop_page_index
WITH cards AS (DELETE FROM page_cards WHERE wiki_id = %(wiki)s),
     terms AS (DELETE FROM page_terms WHERE wiki_id = %(wiki)s)
DELETE FROM page_verdicts WHERE wiki_id = %(wiki)s;

-- name: unbind
-- A binding holds digests of pages and slugs, and its repository would bring the text back.
DELETE FROM bindings WHERE wiki_id = %s;

-- name: forget_documents
-- A document's text is not kept, so there is no telling which digests cover the purged words.
UPDATE documents SET digest = '' WHERE wiki_id = %s;

-- name: forget_identity
UPDATE documents SET identity = %(random)s WHERE wiki_id = %(wiki)s AND identity = %(identity)s;

-- name: check_references
SET CONSTRAINTS ALL IMMEDIATE;
SET LOCAL enable_seqscan = on;
