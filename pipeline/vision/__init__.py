"""Stages that describe a video's frames."""
