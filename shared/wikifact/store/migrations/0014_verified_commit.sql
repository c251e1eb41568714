-- The commit that verify last read a quote in, so that a look from an older one changes nothing.
ALTER TABLE evidence ADD verified_commit text, ADD verified_commit_at timestamptz;
