"""The demo wiki, which is about WikiFact itself."""
