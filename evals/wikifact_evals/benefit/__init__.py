"""Does the wiki help an agent? The same tasks, done with it and without it."""
