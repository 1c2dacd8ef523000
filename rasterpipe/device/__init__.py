"""Storage, the queue of recorded draws, and the workers that run it."""
