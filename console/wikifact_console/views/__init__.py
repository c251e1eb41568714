"""One module a view. Each has `draw(visit)`, and a line in `navigation.VIEWS`."""
