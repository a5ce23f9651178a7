"""How a stage tells its caller how far it is."""

from collections.abc import Callable

Progress = Callable[[float], None]  # takes the share that is done, 0 to 1


def no_progress(share: float) -> None:
    """For callers that do not show any."""
