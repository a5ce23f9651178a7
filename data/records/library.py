"""What the library keeps of a video's picture, beside its vectors.

Shapes:  L: seconds    N: stills
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Stills:
    """Few small pictures, of which each second has one that looks like it."""

    still_of_second: np.ndarray  # (L,)
    webp_bytes: np.ndarray  # the files, laid end to end
    webp_sizes: np.ndarray  # (N,)

    def files(self) -> list[bytes]:
        return [part.tobytes() for part in np.split(self.webp_bytes, self.webp_sizes.cumsum()[:-1])]


@dataclass(frozen=True)
class Outline:
    """A video's clock and cuts, with the names that they have in its `Timeline`."""

    duration_seconds: float
    origin_seconds: float
    joins: Sequence[Sequence[float]]
    cut_seconds: np.ndarray
    still_of_second: list[int]
