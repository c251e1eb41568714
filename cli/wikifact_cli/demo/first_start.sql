-- The sequence remembers a wiki that was deleted, and travels with the data.
SELECT pg_sequence_last_value(pg_get_serial_sequence('wikis', 'id')) IS NULL
   AND NOT EXISTS (SELECT FROM wikis) AS never_had_a_wiki;
