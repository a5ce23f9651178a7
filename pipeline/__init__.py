"""Stages, exports, training and evaluation, as plain functions."""
