"""Asking whether work is done must change nothing, and read no whole video."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

is_inspecting = ContextVar("is_inspecting", default=False)


@contextmanager
def inspecting() -> Iterator[None]:
    """Inside the block, the cache is only looked at: nothing is hashed, touched or removed."""
    token = is_inspecting.set(True)
    try:
        yield
    finally:
        is_inspecting.reset(token)
