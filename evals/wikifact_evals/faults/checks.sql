-- name: requests
SELECT r.id, w.name AS wiki, r.parent_id, r.kind, r.key_digest, r.payload ->> 'claim' AS claim,
       r.status, r.outcome, r.reason, r.fact_ids, coalesce(e.endings, 0) AS endings,
       ARRAY(SELECT text FROM versions WHERE fact_id = r.fact_ids[1]) AS wordings
FROM requests r JOIN wikis w ON w.id = r.wiki_id
LEFT JOIN (SELECT request_id, count(*) AS endings FROM audit.events WHERE event = 'ended'
           GROUP BY request_id) e ON e.request_id = r.id
WHERE r.wiki_id = ANY(%(wikis)s);

-- name: active_facts
SELECT id, wiki_id, text, rivals FROM facts WHERE wiki_id = ANY(%(wikis)s) AND status = 'active';

-- name: wordings
SELECT f.id, ARRAY(SELECT v.text FROM versions v WHERE v.fact_id IN (f.id, f.replaced_by)) AS texts
FROM facts f WHERE f.wiki_id = ANY(%(wikis)s);

-- name: half_applied
SELECT format('%%s %%s', f.id, fault) AS problem
FROM facts f, LATERAL (VALUES
    ('lacks a version, or has one too many',
     ARRAY(SELECT version FROM versions WHERE fact_id = f.id ORDER BY version)
        = ARRAY(SELECT generate_series(1, f.version))),
    ('differs from its last version',
     f.text = (SELECT text FROM versions WHERE fact_id = f.id AND version = f.version)),
    ('differs from its last recorded state',
     (f.version, f.status)
        = (SELECT version, status FROM states WHERE fact_id = f.id ORDER BY id DESC LIMIT 1)),
    ('is not in the search index as it stands',
     ARRAY(SELECT text FROM entries WHERE fact_id = f.id AND live AND version IS NOT NULL)
        = CASE WHEN f.status = 'retired' THEN '{}' ELSE ARRAY[f.text] END),
    ('has an entry with no vector and none on order',
     NOT EXISTS (SELECT FROM entries e WHERE e.fact_id = f.id
                 AND NOT EXISTS (SELECT FROM vectors WHERE entry_id = e.id)
                 AND NOT EXISTS (SELECT FROM unembedded WHERE entry_id = e.id))),
    ('is active with neither evidence nor a premise',
     f.status <> 'active' OR EXISTS (SELECT FROM dependencies WHERE fact_id = f.id)
        OR EXISTS (SELECT FROM evidence WHERE fact_id = f.id AND state = 'current')),
    ('has a rival, and no open question with its rival',
     NOT EXISTS (SELECT FROM unnest(f.rivals) rival WHERE NOT EXISTS (
         SELECT FROM questions q WHERE q.status = 'open'
            AND (q.fact_id, q.other_id) IN ((f.id, rival), (rival, f.id))))),
    ('has an open question about a wording that no longer stands',
     NOT EXISTS (SELECT FROM questions q WHERE q.status = 'open' AND q.fact_id = f.id
                 AND (f.status = 'retired' OR q.version <> f.version)))
) AS rule (fault, holds)
WHERE f.wiki_id = ANY(%(wikis)s) AND holds IS NOT TRUE
UNION ALL
SELECT format('version %%s of %%s has no verdict behind it', v.version, f.id)
FROM facts f JOIN versions v ON v.fact_id = f.id LEFT JOIN requests r ON r.id = v.request_id
WHERE f.wiki_id = ANY(%(wikis)s) AND (r.outcome <> 'rejected' AND f.id = ANY(r.fact_ids)) IS NOT TRUE
UNION ALL
SELECT format('%%s says %%s, and changed no fact', id, outcome) FROM requests r
WHERE wiki_id = ANY(%(wikis)s) AND outcome IN ('created', 'corrected', 'refined') AND kind <> 'answers'
  AND NOT EXISTS (SELECT FROM states WHERE request_id = r.id)
UNION ALL
SELECT format('the entry count of %%s is off', name) FROM wikis w
WHERE id = ANY(%(wikis)s) AND entries <> (SELECT count(*) FROM entries WHERE wiki_id = w.id);

-- name: applied_twice
SELECT format('%%s wrote %%s versions', v.request_id, count(*)) AS problem
FROM facts f JOIN versions v ON v.fact_id = f.id
WHERE f.wiki_id = ANY(%(wikis)s) GROUP BY v.request_id HAVING count(*) > 1;

-- name: answered_twice
SELECT format('a reader %%s %%s times', event, count(*)) AS problem FROM audit.events
WHERE wiki_id = ANY(%(wikis)s) AND event LIKE 'answered %%' GROUP BY event HAVING count(*) > 1;

-- name: fallen_premises
SELECT format('%%s is active and rests on %%s, which is %%s', f.id, p.id,
              CASE WHEN p.status = 'retired' THEN 'retired' ELSE 'reworded' END) AS problem
FROM facts f JOIN dependencies d ON d.fact_id = f.id JOIN facts p ON p.id = d.premise_id
WHERE f.wiki_id = ANY(%(wikis)s) AND f.status = 'active'
  AND (p.status = 'retired' OR p.text <> d.premise_text);

-- name: second_writers
SELECT DISTINCT format('%%s wrote to wiki %%s while %%s held it', process, wiki_id, holder) AS problem
FROM (SELECT *, first_value(process) OVER (PARTITION BY wiki_id, turn ORDER BY seq) AS holder
      FROM (SELECT *, count(*) FILTER (WHERE event = 'took over')
                          OVER (PARTITION BY wiki_id ORDER BY seq) AS turn
            FROM audit.events WHERE wiki_id = ANY(%(wikis)s)) numbered) held
WHERE process <> holder;

-- name: first_after_pause
SELECT event, request_id FROM audit.events
WHERE wiki_id = %(wiki_id)s AND process = %(process)s AND seq > %(after)s ORDER BY seq LIMIT 1;

-- name: history
-- Every request that changed or named these facts, and these requests themselves.
SELECT r.id, r.kind, r.payload, r.status, r.outcome, r.reason, r.fact_ids, r.created_at,
       ARRAY(SELECT format('%%s v%%s %%s: %%s', s.fact_id, s.version, s.status, v.text)
                    || coalesce(' (' || s.reason || ')', '')
             FROM states s LEFT JOIN versions v USING (fact_id, version)
             WHERE s.request_id = r.id ORDER BY s.id) AS states,
       (SELECT jsonb_agg(entry ORDER BY id) FROM traces WHERE request_id = r.id) AS trace
FROM requests r
WHERE r.id = ANY(%(ids)s) OR r.fact_ids && %(ids)s
   OR r.id IN (SELECT request_id FROM states WHERE fact_id = ANY(%(ids)s))
ORDER BY coalesce((SELECT min(since) FROM states WHERE request_id = r.id), r.finished_at);
