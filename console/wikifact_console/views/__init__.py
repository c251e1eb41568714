"""One module a view. Each has `draw(session)`, and a line in `navigation.VIEWS`."""
