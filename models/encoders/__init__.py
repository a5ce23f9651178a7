"""The pretrained encoders, and the runtimes that run every network."""
