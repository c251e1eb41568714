-- An import looks up the wordings that the wiki has had.
CREATE INDEX versions_by_text ON versions (hashtextextended(text, 0));
