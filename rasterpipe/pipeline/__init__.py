"""Kernel generators: geometry up to binning, then the tiles; formats and sampling."""
