-- Gives each generated fact a request of its own, with a trace and a model call, over 30 days.
CREATE TEMPORARY TABLE made AS
SELECT id, 'r' || substr(id, 2) AS request, text, status, version, seq,
       floor(random() * 5)::integer AS pick,
       now() - interval '30 days' * (1 - cume_dist() OVER (ORDER BY seq)) AS at
FROM facts WHERE wiki_id = {wiki};

INSERT INTO requests (id, wiki_id, kind, payload, background, status, outcome, reason, fact_ids,
                      created_at, finished_at)
SELECT request, {wiki}, 'claim', jsonb_build_object('claim', text), false,
       CASE WHEN seq % 997 = 0 THEN 'failed' ELSE 'done' END,
       CASE WHEN status <> 'active' THEN status WHEN version > 1 THEN 'corrected'
            ELSE (ARRAY['created', 'created', 'confirmed', 'refined', 'rejected'])[1 + pick]
       END,
       'generated for the benchmark', ARRAY[id], at - interval '1 second', at
FROM made ORDER BY seq;

INSERT INTO traces (request_id, entry)
SELECT request, jsonb_build_object(
    'step', 'judge', 'question', question, 'judge', 'generated', 'seconds', 0.2,
    'shown', jsonb_build_object('claim', text), 'answer', jsonb_build_object('sure', true))
FROM made, unnest(ARRAY['claim_check', 'scope_match', 'support']) question;

INSERT INTO model_calls (request_id, model, question, input_tokens, output_tokens, cost_usd,
                         called_at)
SELECT request, 'generated', 'support', 900, 60, 0.0002 * random(), at FROM made;

UPDATE states SET request_id = request, since = at FROM made WHERE fact_id = made.id;

INSERT INTO served_facts SELECT id, 1 + pick FROM made WHERE pick < 3;

INSERT INTO served_days
SELECT {wiki}, at::date, (ARRAY['mcp', 'prompt_hook', 'file_hook'])[1 + pick], sum(1 + pick),
       40 * sum(1 + pick)
FROM made WHERE pick < 3 GROUP BY 2, 3;

DROP TABLE made;
