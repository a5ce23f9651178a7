"""A video as VideoGraph takes it, and scoring all of one through graphs of a fixed size.

Shapes:  T: samples    D: detections    N: objects    W: words or sentences    K: iterations
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from videograph.models.runtime.networks import Runner
from videograph.models.videograph.config import NetworkConfig

_GRAPHS_AT_ONCE = 16


@dataclass(frozen=True)
class VideoInputs:
    objects: np.ndarray  # (D, N, object_width) float16, centred on this video's mean
    row_of_sample: np.ndarray  # (T,)
    context: np.ndarray  # (T, context_width)
    guide: np.ndarray  # (W, clip_width)

    def __len__(self) -> int:
        return len(self.row_of_sample)

    def at(self, samples: np.ndarray) -> tuple[np.ndarray, ...]:
        """The network's arguments for one graph, without the batch axis."""
        positions = (samples / len(self)).astype(np.float32)
        # A runtime cannot take an empty array, so an unused input is a single zero.
        context = self.context[samples] if self.context.size else np.zeros((1, 1), np.float32)
        guide = self.guide if self.guide.size else np.zeros((1, 1), np.float32)
        return self.objects[self.row_of_sample[samples]], positions, context, guide


def input_shapes(config: NetworkConfig) -> list[tuple[str, tuple[int, ...]]]:
    """The types and shapes that `VideoInputs.at` gives."""
    return [
        ("float16", (config.nodes, config.objects, config.object_width)),
        ("float32", (config.nodes,)),
        ("float32", (config.nodes, config.context_width) if config.context else (1, 1)),
        ("float32", (config.guide_slots, config.clip_width) if config.guide_slots else (1, 1)),
    ]


def spread_samples(first: int, length: int, count: int, phase: float) -> np.ndarray:
    """`count` samples evenly over a window. The phase, from 0 up to 1, shifts them."""
    return first + ((np.arange(count) + phase) * length / count).astype(int)


def stack_graphs(graphs: list[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    return [np.stack(arrays) for arrays in zip(*graphs, strict=True)]


def score_video(
    run: Runner, video: VideoInputs, config: NetworkConfig, samples_per_second: float
) -> tuple[np.ndarray, np.ndarray]:
    """Gives scores (T, K + 1) and dominance (T, N).

    Interleaved graphs cover each window. Windows overlap by half and are blended, and their inputs
    are scaled by the whole video, so scores compare across them.
    """
    length = min(len(video), config.window)
    window_count = int(np.ceil(2 * (len(video) - length) / length)) + 1
    phases = int(np.ceil(length / config.nodes))
    graphs = (
        (first, spread_samples(first, length, config.nodes, (phase + 0.5) / phases))
        for first in np.linspace(0, len(video) - length, window_count).astype(int)
        for phase in range(phases)
    )
    totals = np.zeros((len(video), config.iterations + 1 + config.objects))
    weights = np.zeros((len(video), 1))
    while batch := list(islice(graphs, _GRAPHS_AT_ONCE)):
        outputs = np.concatenate(run(*stack_graphs([video.at(s) for _, s in batch])), axis=-1)
        for (first, samples), output in zip(batch, outputs, strict=True):
            weight = np.minimum(samples - first + 1, first + length - samples)[:, None]
            np.add.at(totals, samples, weight * output)
            np.add.at(weights, samples, weight)
    scores, dominance = np.split(totals / weights, [config.iterations + 1], axis=1)
    return smooth(scores, config.smoothing_seconds * samples_per_second), dominance


def smooth(values: np.ndarray, deviation: float) -> np.ndarray:
    """A Gaussian along the first axis. SciPy's would add its import to every run."""
    if not deviation:
        return values
    reach = int(np.ceil(3 * deviation))
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    kernel = (kernel / kernel.sum()).astype(values.dtype)
    padded = np.pad(values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1), "symmetric")
    total = np.zeros_like(values)
    for shift, weight in enumerate(kernel):
        total += weight * padded[shift : shift + len(values)]
    return total
