-- The field and key of each secret that was masked on arrival, and never its value.
ALTER TABLE requests ADD masked jsonb NOT NULL DEFAULT '[]';
