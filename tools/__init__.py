"""Development tools. Run them from the checkout's root, as `python -m tools.NAME`."""
