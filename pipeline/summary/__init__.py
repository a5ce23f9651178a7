"""Stages that turn a video's description into a choice of shots."""
