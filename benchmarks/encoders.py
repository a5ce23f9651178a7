"""Times each network on a video's pictures, beside torch in fp32, on the device that is found.

python -m benchmarks.encoders VIDEO [--precision fp32]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import processor
from videograph.data.cache.entries import Entry
from videograph.data.cache.pictures import read_pictures
from videograph.data.records.video import Timeline
from videograph.models.detection.owlvit import OwlVitDetector
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.encoder import Encoder
from videograph.models.runtime.torch_runner import TorchRunner
from videograph.models.videograph.checkpoint import SummaryCheckpoint, shipped_path
from videograph.models.videograph.inputs import VideoInputs, score_video
from videograph.pipeline.media.frames import sample_frames
from videograph.pipeline.media.probe import probe
from videograph.pipeline.vision.encoders import backend_for, detector_on, owlvit_on

_GRAPH_FRAMES = 320


def best_milliseconds(work: Callable[[], object], runs: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - start)

    return min(once() for _ in range(runs))


def time_encoder(encoder: Encoder, frames: Entry) -> None:
    """The cosine is with fp32: of the frames' vectors, or else of the regions' features."""
    count = 16 if encoder.backend.device == "cpu" else encoder.batch_size
    samples = np.linspace(0, frames.load(Timeline).sample_count - 1, count).astype(int)
    pictures = np.stack(list(read_pictures(frames, samples, encoder.side)))
    encoder.prepare()
    module = encoder.build(encoder.source.download())
    plain = TorchRunner(module, Backend(encoder.backend.device, "fp32"))
    output = -1 if isinstance(encoder, OwlVitDetector) else 0
    cosine = (encoder.run(pictures)[output] * plain(pictures)[output]).sum(axis=-1).mean()
    ours, theirs = (
        best_milliseconds(partial(run, pictures)) / count for run in (encoder.encode, plain)
    )
    print(f"{encoder.name}: {ours:.2f} ms a frame, torch fp32 {theirs:.2f}, cosine {cosine:.4f}")


def time_graph(backend: Backend) -> None:
    checkpoint = SummaryCheckpoint.open(shipped_path("words"))
    random = np.random.default_rng(0)
    objects, _, context, guide = (shape for _, shape in checkpoint.input_shapes())
    video = VideoInputs(
        random.normal(size=(_GRAPH_FRAMES, *objects[1:])).astype(np.float16),
        np.arange(_GRAPH_FRAMES),
        random.normal(size=(_GRAPH_FRAMES, context[1])).astype(np.float32),
        random.normal(size=guide).astype(np.float32),
    )
    score = partial(score_video, checkpoint.runner(backend.device), video, checkpoint.config, 2)
    print(f"VideoGraph: {best_milliseconds(score, 10):.1f} ms for {_GRAPH_FRAMES} frames")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--precision", default="auto")
    flags = parser.parse_args()
    print(processor(), backend := backend_for("auto", flags.precision))
    with TemporaryDirectory() as scratch:
        frames = Entry(Path(scratch), "frames", "benchmark")
        with frames.writing() as writer:
            sample_frames(flags.video, probe(flags.video), (OwlVitDetector.side,) * 2, writer)
        for encoder in (detector_on(backend), owlvit_on(backend)):
            time_encoder(encoder, frames)
    time_graph(backend)


if __name__ == "__main__":
    main()
