"""The default search of the picture: spans from a simple rule, ranked and judged."""
