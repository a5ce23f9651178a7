"""Readers for labelled summarization data."""
