"""Filling the library, and searching it."""
