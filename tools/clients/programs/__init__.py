"""A program for each client, which knows nothing of rasterpipe.

Each has `frames(width, height)`, which yields named arrays for ever, top row first: bytes are
colours, floats are distances and other integers are labels.
"""
