"""Encoders that put pictures and text in one space."""
