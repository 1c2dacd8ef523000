"""The same moderngl frames on rasterpipe and on both llvmpipes: `python -m tools.benchmark -h`."""
