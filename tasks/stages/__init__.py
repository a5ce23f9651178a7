"""One Luigi task for each cached result."""
