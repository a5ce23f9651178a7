"""The regions, glances and embeddings stages: an encoder run over the samples that need it."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice

import numpy as np

from videograph.data.cache.entries import Entry, EntryWriter
from videograph.data.cache.pictures import read_pictures
from videograph.data.records.video import (
    SAMPLES_PER_SECOND,
    Timeline,
    glanced_samples,
    sample_times,
)
from videograph.data.records.vision import FrameEmbeddings
from videograph.models.embedding.clip import Clip
from videograph.models.runtime.cores import usable_cores
from videograph.models.runtime.encoder import Encoder
from videograph.pipeline.progress import Progress, no_progress
from videograph.pipeline.vision.encoders import AnyDetector

REGIONS_VERSION = 1
EMBEDDINGS_VERSION = 1
_DETECTION_GAP = 2 * SAMPLES_PER_SECOND


def embed_glances(
    frames: Entry,
    clip: Clip,
    every_frame: bool,
    writer: EntryWriter,
    progress: Progress = no_progress,
    aspect_ratio: float = 1,
) -> None:
    """Writes `FrameEmbeddings` of one picture a second, which is all that a search needs.

    They are of whole frames or, given their aspect ratio, of their centres.
    """
    samples, rows = np.unique(_glanced(frames, every_frame), return_inverse=True)
    for block in _encoded(frames, samples, clip, clip.encode, progress, aspect_ratio):
        writer.append(**block)
    writer.put(row_of_sample=rows)


def embed_frames(
    frames: Entry,
    glances: Entry,
    clip: Clip,
    every_frame: bool,
    writer: EntryWriter,
    progress: Progress = no_progress,
) -> None:
    """Writes `FrameEmbeddings` of every sample that changed: the glances, and those between."""
    samples, row_of_sample = np.unique(_shown(frames, every_frame), return_inverse=True)
    is_glance = np.isin(samples, _glanced(frames, every_frame))
    known = glances.load(FrameEmbeddings).rows
    rows = np.empty((len(samples), known.shape[1]), known.dtype)
    rows[is_glance] = known
    blocks = _encoded(frames, samples[~is_glance], clip, clip.encode, progress)
    rows[~is_glance] = np.concatenate([known[:0], *(block["rows"] for block in blocks)])
    writer.put_record(FrameEmbeddings(row_of_sample, rows))


def _shown(frames: Entry, every_frame: bool) -> np.ndarray:
    """For each sample, the last one that changed."""
    changed = frames.load(Timeline).changed | every_frame
    return np.flatnonzero(changed)[np.cumsum(changed) - 1]


def _glanced(frames: Entry, every_frame: bool) -> np.ndarray:
    shown = _shown(frames, every_frame)
    return shown if every_frame else shown[glanced_samples(len(shown))]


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
    encode = partial(detector.encode, count=count)
    for block in _encoded(frames, np.flatnonzero(wanted), detector, encode, progress):
        writer.append(**block)
    writer.put(row_of_sample=np.cumsum(wanted) - 1, names=detector.vocabulary)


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


def _encoded(
    frames: Entry,
    samples: np.ndarray,
    encoder: Clip | AnyDetector,
    encode: Callable[[np.ndarray], dict[str, np.ndarray]],
    progress: Progress,
    aspect_ratio: float = 1,
) -> Iterator[dict[str, np.ndarray]]:
    if not len(samples):
        return
    pictures = read_pictures(frames, samples, encoder.side, aspect_ratio, usable_cores())
    done = 0
    # The next batch is read while this one is encoded.
    with closing(pictures), ThreadPoolExecutor(1) as reader:
        coming: Future[list[np.ndarray]] = reader.submit(list, islice(pictures, encoder.batch_size))
        if isinstance(encoder, Encoder):
            encoder.start_loading()
        while batch := coming.result():
            coming = reader.submit(list, islice(pictures, encoder.batch_size))
            yield encode(np.stack(batch))
            done += len(batch)
            progress(done / len(samples))
