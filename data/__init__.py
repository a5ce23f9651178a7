"""Typed records, the cache, benchmark readers and the object vocabulary."""
