-- An archive may list a part before its parent.
ALTER TABLE requests ALTER CONSTRAINT requests_parent_id_fkey DEFERRABLE;

-- A call that came in an archive shows in its request's cost, but was not paid for here.
ALTER TABLE model_calls ADD imported boolean NOT NULL DEFAULT false;
