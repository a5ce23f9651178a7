"""How alike two spans look: 0 for a typical pair of the video's pictures, and 1 for equal ones."""

import numpy as np

from videograph.pipeline.spans import Span
from videograph.pipeline.summary.material import Material

REPEAT_LIKENESS = 0.8
_MOST_TYPICAL_COSINE = 0.9  # or in a video of one view, its noise would pass for variety


class Likeness:
    def __init__(self, material: Material) -> None:
        self._looks, self._samples = material.looks, material.footage.sample_of_step
        mean_look = material.looks.mean(axis=0)
        self._typical_cosine = min(float(mean_look @ mean_look), _MOST_TYPICAL_COSINE)

    def looks_of(self, spans: list[Span]) -> np.ndarray:
        """A unit vector for each span."""
        samples = self._samples
        rows = [self._looks[samples[a] : samples[b - 1] + 1].sum(axis=0) for a, b in spans]
        sums = np.reshape(rows, (len(spans), self._looks.shape[1]))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)

    def between(self, looks: np.ndarray, span: Span) -> np.ndarray:
        if not len(looks):
            return np.zeros(0)
        cosines = looks @ self.looks_of([span])[0]
        return (cosines - self._typical_cosine) / (1 - self._typical_cosine)
