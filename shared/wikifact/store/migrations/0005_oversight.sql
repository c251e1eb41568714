-- What the console's pages and the list of requests read by.
CREATE INDEX facts_by_status ON facts (wiki_id, status, seq);
CREATE INDEX requests_in_order ON requests (wiki_id, turn) WHERE parent_id IS NULL;
CREATE INDEX requests_failed ON requests (wiki_id, turn) WHERE status = 'failed';
CREATE INDEX requests_finished ON requests (wiki_id, finished_at) WHERE finished_at IS NOT NULL;
