"""Searching what is said, by its words and by their meaning."""
