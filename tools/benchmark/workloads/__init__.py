"""Each function sets up one kind of work on a stage, and returns what draws a frame of it."""
