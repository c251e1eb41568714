-- The folders or globs where a fact holds. Empty: everywhere. It never changes.
ALTER TABLE facts ADD scope text[] NOT NULL DEFAULT '{}';

-- For each glob, the folder before its first wildcard ('=apps/legacy'), and each folder that this
-- lies in ('>apps'). They narrow a look-up, and domain/scopes.py decides.
CREATE FUNCTION scope_starts(scope text[]) RETURNS text[] IMMUTABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT DISTINCT CASE WHEN depth = cardinality(names) THEN '=' ELSE '>' END
                    || array_to_string(names[:depth], '/')
    FROM unnest(scope) glob,
         array_remove(array_remove(
             string_to_array(regexp_replace(glob, '[^/]*[*?[{].*', ''), '/'), ''), '.') names,
         generate_series(least(cardinality(names), 1), cardinality(names)) depth);

CREATE INDEX facts_by_scope_start ON facts USING gin (scope_starts(scope)) WITH (fastupdate = off)
    WHERE scope <> '{}';
CREATE INDEX facts_by_scope ON facts USING gin (scope) WITH (fastupdate = off) WHERE scope <> '{}';

-- With a slash at its end, so that a file and all that a folder holds are one range.
CREATE FUNCTION ref_place(ref text) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN left(ref_path(ref) || '/', 501);

CREATE INDEX evidence_by_place ON evidence (ref_place(ref) text_pattern_ops)
    WHERE kind IN ('file', 'document');
