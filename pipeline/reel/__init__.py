"""Choosing one cut from many clips."""
