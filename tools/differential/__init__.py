"""Draw seeded random cases on rasterpipe and on the newer llvmpipe, and compare the results."""
