-- Where the names of a lost quote are now, for whoever is asked about its fact.
ALTER TABLE evidence ADD leads text;
