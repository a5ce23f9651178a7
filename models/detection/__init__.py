"""Detectors of the objects in a frame."""
