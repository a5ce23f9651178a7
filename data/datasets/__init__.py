"""Readers for labelled data: summaries, moments and splits."""
