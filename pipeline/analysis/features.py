"""The regions and embeddings stages: an encoder run over the samples that need it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import numpy as np

from data.cache import Entry, EntryWriter
from data.pictures import read_pictures
from data.records import SAMPLES_PER_SECOND, Timeline, sample_times
from models.encoders.clip import Clip
from pipeline.analysis.encoders import AnyDetector
from pipeline.progress import Progress, no_progress

REGIONS_VERSION = 1
EMBEDDINGS_VERSION = 1
_DETECTION_GAP = 2 * SAMPLES_PER_SECOND


def embed_frames(
    frames: Entry,
    clip: Clip,
    every_frame: bool,
    writer: EntryWriter,
    progress: Progress = no_progress,
    aspect_ratio: float = 1,
) -> None:
    """Writes `FrameEmbeddings`: of whole frames or, given their aspect ratio, of their centres."""
    wanted = frames.load(Timeline).changed | every_frame
    _encode(frames, wanted, clip, clip.encode, writer, progress, aspect_ratio)


def detect_regions(
    frames: Entry,
    detector: AnyDetector,
    count: int,
    every_frame: bool,
    writer: EntryWriter,
    progress: Progress = no_progress,
) -> None:
    """Writes `Regions`."""
    timeline = frames.load(Timeline)
    wanted = samples_to_detect(timeline.changed, timeline.cut_seconds) | every_frame
    _encode(frames, wanted, detector, lambda batch: detector.encode(batch, count), writer, progress)
    writer.put(names=detector.vocabulary)


def samples_to_detect(changed: np.ndarray, cut_seconds: np.ndarray) -> np.ndarray:
    """Marks the first sample of each shot, then one every 2 s while the picture changes."""
    starts_shot = np.diff(
        np.searchsorted(cut_seconds, sample_times(len(changed)) + 1e-4), prepend=-1
    ).astype(bool)
    wanted = np.zeros(len(changed), bool)
    last, stale = 0, False
    for sample in range(len(changed)):
        stale = stale or changed[sample]
        # A shot's last moment is not worth a detection of its own.
        due = sample - last >= _DETECTION_GAP and not starts_shot[sample + 1 : sample + 2].any()
        if stale and (starts_shot[sample] or due):
            wanted[sample], last, stale = True, sample, False
    return wanted


def _encode(
    frames: Entry,
    wanted: np.ndarray,
    encoder: Clip | AnyDetector,
    encode: Callable[[np.ndarray], dict[str, np.ndarray]],
    writer: EntryWriter,
    progress: Progress,
    aspect_ratio: float = 1,
) -> None:
    samples = np.flatnonzero(wanted)
    pictures = read_pictures(frames, samples, encoder.side, aspect_ratio)
    done = 0
    # The next batch is read while this one is encoded.
    with closing(pictures), ThreadPoolExecutor(1) as reader:
        coming: Future[list[np.ndarray]] = reader.submit(list, islice(pictures, encoder.batch_size))
        while batch := coming.result():
            coming = reader.submit(list, islice(pictures, encoder.batch_size))
            writer.append(**encode(np.stack(batch)))
            done += len(batch)
            progress(done / len(samples))
    writer.put(row_of_sample=np.cumsum(wanted) - 1)
