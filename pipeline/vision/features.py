"""The regions, glances and embeddings stages: an encoder run over the samples that need it."""

from collections.abc import Callable, Iterator, Sequence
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
from videograph.data.records.vision import DescribedFrames, Regions
from videograph.models.detection.patch_detector import PatchDetector
from videograph.models.runtime.cores import usable_cores
from videograph.models.runtime.encoder import Encoder
from videograph.pipeline.progress import Progress, no_progress
from videograph.pipeline.vision.encoders import AnyDetector, SeparateDetector

REGIONS_VERSION = 1
EMBEDDINGS_VERSION = 2
_DETECTION_GAP = 2 * SAMPLES_PER_SECOND  # samples between two runs of a separate detector


def embed_glances(
    frames: Entry,
    encoder: PatchDetector,
    every_frame: bool,
    writer: EntryWriter,
    progress: Progress = no_progress,
    aspect_ratio: float = 1,
) -> None:
    """Writes `DescribedFrames` of the glances: one sample a second, which is all a search needs.

    They are of whole frames or, given their aspect ratio, of their centres.
    """
    samples, rows = np.unique(_glanced(frames.load(Timeline), every_frame), return_inverse=True)
    for block in _encoded(frames, samples, encoder, encoder.encode, progress, aspect_ratio):
        writer.append(**block)
    writer.put(row_of_sample=rows)


def embed_frames(
    frames: Entry,
    glances: Entry,
    encoder: PatchDetector,
    every_change: bool,
    every_frame: bool,
    writer: EntryWriter,
    progress: Progress = no_progress,
) -> None:
    """Writes `DescribedFrames` for a summary: the glances, and the samples that it needs too."""
    timeline = frames.load(Timeline)
    samples = samples_to_embed(timeline, every_change, every_frame)
    is_glance = np.isin(samples, _glanced(timeline, every_frame))
    blocks = list(_encoded(frames, samples[~is_glance], encoder, encoder.encode, progress))
    for name, known in vars(glances.load(DescribedFrames)).items():
        if name != "row_of_sample":
            rows = np.empty((len(samples), *known.shape[1:]), known.dtype)
            rows[is_glance] = known
            rows[~is_glance] = np.concatenate([known[:0], *(block[name] for block in blocks)])
            writer.put(**{name: rows})
    # Each sample takes the row of the last one that was embedded.
    writer.put(row_of_sample=samples.searchsorted(np.arange(timeline.sample_count), "right") - 1)


def samples_to_embed(timeline: Timeline, every_change: bool, every_frame: bool) -> np.ndarray:
    """The glances and each shot's first sample, so that none borrows from another shot."""
    shown = _shown(timeline, every_frame)
    if every_change:
        return np.unique(shown)
    starts_shot = _starts_shot(timeline.sample_count, timeline.cut_seconds)
    return np.union1d(_glanced(timeline, every_frame), shown[starts_shot])


def regions_found_in(embeddings: Entry, names: Sequence[str], count: int) -> Regions:
    """The patch detector's best `count` regions, which it found while it embedded the frames."""
    seen = embeddings.load(DescribedFrames)
    boxes, confidences, labels, features = (
        array[:, :count] for array in (seen.boxes, seen.confidences, seen.labels, seen.features)
    )
    return Regions(seen.row_of_sample, boxes, confidences, labels, features, list(names))


def _shown(timeline: Timeline, every_frame: bool) -> np.ndarray:
    """For each sample, the last one that changed."""
    changed = timeline.changed | every_frame
    return np.flatnonzero(changed)[np.cumsum(changed) - 1]


def _glanced(timeline: Timeline, every_frame: bool) -> np.ndarray:
    shown = _shown(timeline, every_frame)
    return shown if every_frame else shown[glanced_samples(len(shown))]


def detect_regions(
    frames: Entry,
    detector: SeparateDetector,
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
    starts_shot = _starts_shot(len(changed), cut_seconds)
    wanted = np.zeros(len(changed), bool)
    last, stale = 0, False
    for sample in range(len(changed)):
        stale = stale or changed[sample]
        # A shot's last moment is not worth a detection of its own.
        due = sample - last >= _DETECTION_GAP and not starts_shot[sample + 1 : sample + 2].any()
        if stale and (starts_shot[sample] or due):
            wanted[sample], last, stale = True, sample, False
    return wanted


def _starts_shot(sample_count: int, cut_seconds: np.ndarray) -> np.ndarray:
    shot_of_sample = np.searchsorted(cut_seconds, sample_times(sample_count) + 1e-4)
    return np.diff(shot_of_sample, prepend=-1).astype(bool)


def _encoded(
    frames: Entry,
    samples: np.ndarray,
    encoder: AnyDetector,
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
