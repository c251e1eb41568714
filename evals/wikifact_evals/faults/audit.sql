-- name: install
CREATE SCHEMA IF NOT EXISTS audit;

-- Written inside the writer's own transaction, so only what commits is here. The wiki's row is
-- locked meanwhile, so within a wiki seq is the order of the commits.
CREATE TABLE IF NOT EXISTS audit.events (
    seq bigint GENERATED ALWAYS AS IDENTITY,
    wiki_id integer NOT NULL,
    event text NOT NULL,
    request_id text,
    process text NOT NULL DEFAULT current_setting('application_name'),
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (wiki_id, seq)
);

CREATE OR REPLACE FUNCTION audit.note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'wikis' THEN
        INSERT INTO audit.events (wiki_id, event) VALUES (NEW.id, 'took over');
    ELSIF TG_TABLE_NAME = 'requests' THEN
        INSERT INTO audit.events (wiki_id, request_id, event)
        VALUES (NEW.wiki_id, NEW.id, CASE WHEN NEW.finished_at IS NOT NULL THEN 'ended'
                                          WHEN NEW.attempts > OLD.attempts THEN 'began'
                                          ELSE 'advanced' END);
    ELSIF TG_TABLE_NAME = 'questions' THEN
        INSERT INTO audit.events (wiki_id, event) VALUES (NEW.wiki_id, 'answered ' || NEW.id);
    ELSE
        INSERT INTO audit.events (wiki_id, event) VALUES (NEW.wiki_id, 'wrote ' || TG_TABLE_NAME);
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER audit AFTER UPDATE OF fence ON wikis
    FOR EACH ROW EXECUTE FUNCTION audit.note();
CREATE OR REPLACE TRIGGER audit AFTER UPDATE OF status, outcome, finished_at ON requests
    FOR EACH ROW EXECUTE FUNCTION audit.note();
CREATE OR REPLACE TRIGGER audit AFTER INSERT OR UPDATE OF text, status ON facts
    FOR EACH ROW EXECUTE FUNCTION audit.note();
CREATE OR REPLACE TRIGGER audit AFTER INSERT ON vectors
    FOR EACH ROW EXECUTE FUNCTION audit.note();
CREATE OR REPLACE TRIGGER audit AFTER UPDATE OF choice ON questions
    FOR EACH ROW EXECUTE FUNCTION audit.note();

-- name: remove
DROP SCHEMA audit CASCADE;

-- name: open_requests
SELECT count(*) FROM requests WHERE finished_at IS NULL;

-- name: unsettled
SELECT EXISTS (SELECT FROM requests WHERE finished_at IS NULL)
    OR EXISTS (SELECT FROM unembedded) OR EXISTS (SELECT FROM facts WHERE rematch)
    OR EXISTS (SELECT FROM questions WHERE status = 'open');

-- name: last_event
SELECT coalesce(max(seq), 0) FROM audit.events WHERE wiki_id = %s;

-- name: judged_by_another
SELECT EXISTS (SELECT FROM audit.events
               WHERE wiki_id = %s AND seq > %s AND process <> %s AND event = 'ended');

-- name: outcomes
SELECT coalesce(jsonb_object_agg(outcome, requests), '{}') FROM (
    SELECT coalesce(outcome, status) AS outcome, count(*) AS requests
    FROM requests r JOIN wikis w ON w.id = r.wiki_id
    WHERE w.name = ANY(%s) AND r.kind = 'claim' AND r.parent_id IS NULL GROUP BY 1
) counted;

-- name: questions
SELECT coalesce(jsonb_object_agg(kind, questions), '{}') FROM (
    SELECT q.kind || ' ' || q.status AS kind, count(*) AS questions
    FROM questions q JOIN wikis w ON w.id = q.wiki_id WHERE w.name = ANY(%s) GROUP BY 1
) counted;

-- name: facts
SELECT coalesce(jsonb_object_agg(kind, facts), '{}') FROM (
    SELECT f.status || CASE WHEN f.source = 'derived' THEN ' derived' ELSE '' END AS kind,
           count(*) AS facts
    FROM facts f JOIN wikis w ON w.id = f.wiki_id WHERE w.name = ANY(%s) GROUP BY 1
) counted;
