-- name: settings
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET extra_float_digits = 1;
SET statement_timeout = 0;
SET idle_in_transaction_session_timeout = 0;

-- name: tables
SELECT c.relname::text AS name, array_agg(a.attname::text ORDER BY a.attnum) AS columns
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind = 'r' AND c.relname = ANY(%s)
  AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
GROUP BY c.relname ORDER BY c.relname;

-- name: sequences
SELECT c.relname::text AS name, pg_sequence_last_value(c.oid) AS value
FROM pg_class c
WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind = 'S'
  AND (c.relname = ANY(%(names)s) OR EXISTS (
        SELECT FROM pg_depend d JOIN pg_class owner ON owner.oid = d.refobjid
        WHERE d.objid = c.oid AND owner.relname = ANY(%(names)s)));

-- name: set_sequence
SELECT setval(quote_ident(%s), %s);

-- name: foreign_keys_and_indexes
-- Rows load faster without these, and in any order.
SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname) AS remove,
       format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname,
              pg_get_constraintdef(oid)) AS make
FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%(tables)s::regclass[])
UNION ALL
SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
FROM pg_index WHERE NOT indisunique AND indrelid = ANY(%(tables)s::regclass[]);

-- name: highest_count
SELECT coalesce(max(greatest(fence, revision)), 0) AS number FROM wikis;

-- name: outrun
UPDATE wikis SET fence = fence + %(by)s, revision = revision + %(by)s;
