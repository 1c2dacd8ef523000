"""Check that every scene and benchmark frame has the same bytes in every set-up."""
