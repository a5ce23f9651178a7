"""Sentences as vectors, and the networks that score a talk's sentences."""
