"""Cheap measures of the picture, which decide where the encoders run and what is blank."""

import numpy as np
from PIL import Image

_GRID = 32
_LOCAL_CHANGE = 24  # grey levels in one cell of the grid, so that a small event counts
_OVERALL_CHANGE = 4  # grey levels, averaged over the picture
_SAME_COLOUR = 12


class ChangeTracker:
    """Compares each picture with the last one that changed, so that slow drift adds up."""

    def __init__(self) -> None:
        self._reference: np.ndarray | None = None

    def has_changed(self, cells: np.ndarray) -> bool:
        if self._reference is not None:
            difference = np.abs(cells - self._reference)
            if difference.max() < _LOCAL_CHANGE and difference.mean() < _OVERALL_CHANGE:
                return False
        self._reference = cells
        return True


def change_cells(picture: Image.Image) -> np.ndarray:
    """All of a picture that `ChangeTracker` looks at."""
    return _cells(picture, _GRID)


def flatness(picture: Image.Image) -> float:
    """The share of the picture that has its median colour: 1 for a black frame or blank slate."""
    cells = _cells(picture, 2 * _GRID).reshape(-1, 3)
    return float((np.abs(cells - np.median(cells, axis=0)).max(axis=1) <= _SAME_COLOUR).mean())


def _cells(picture: Image.Image, grid: int) -> np.ndarray:
    return np.asarray(picture.reduce((picture.width // grid, picture.height // grid)), np.int16)
