"""What the encoders see in a video's samples.

Shapes:  T: samples    D: samples that the detector saw    N: regions of a sample
         C: feature width    W: words or sentences
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Regions:
    """Detected objects, most confident first. Samples between detections share a row."""

    row_of_sample: np.ndarray  # (T,)
    boxes: np.ndarray  # (D, N, 4) left, top, right, bottom, as shares of the picture
    confidences: np.ndarray  # (D, N)
    labels: np.ndarray  # (D, N) indices into names
    features: np.ndarray  # (D, N, C)
    names: list[str]

    def confidence_by_name(self) -> np.ndarray:
        """(D, len(names)): the most confident sighting of each name, or 0."""
        rows = np.arange(len(self.labels))[:, None]
        confidences = np.zeros((len(rows), len(self.names)), np.float32)
        np.maximum.at(confidences, (rows, self.labels), self.confidences)
        return confidences


@dataclass(frozen=True)
class FrameEmbeddings:
    """CLIP's unit vectors. A sample that was not embedded shares a neighbour's row."""

    row_of_sample: np.ndarray  # (T,)
    rows: np.ndarray

    def per_sample(self) -> np.ndarray:
        return self.rows[self.row_of_sample].astype(np.float32)


@dataclass(frozen=True)
class DescribedFrames(FrameEmbeddings):
    """With each row, the regions that the patch detector found in it, as in `Regions`."""

    boxes: np.ndarray
    confidences: np.ndarray
    labels: np.ndarray
    features: np.ndarray


@dataclass(frozen=True)
class Keywords:
    words: list[str]  # most frequent first
    presence: np.ndarray  # (D, names) how surely each detection shows each name, 0 to 1


@dataclass(frozen=True)
class Captions:
    sentences: list[str]  # in time order


@dataclass(frozen=True)
class TextEmbeddings:
    rows: np.ndarray  # (W, C) CLIP's unit vectors


@dataclass(frozen=True)
class Shots:
    edge_seconds: np.ndarray  # rising from 0 to the duration


@dataclass(frozen=True)
class Slates:
    is_slate: np.ndarray  # (T,) a logo, title card, credits, end card or opening montage
