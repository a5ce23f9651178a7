"""The frames stage: samples pictures at 2 fps, and times every frame and cut."""

import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import numpy as np

from videograph.data.cache.entries import EntryWriter
from videograph.data.cache.pictures import PICTURES, append_pictures
from videograph.data.errors import UnreadableError
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, VideoInfo
from videograph.models.runtime.cores import usable_cores
from videograph.pipeline.media.changes import ChangeTracker
from videograph.pipeline.media.cuts import find_cuts
from videograph.pipeline.media.decoding import Decoding
from videograph.pipeline.media.parts import MOST_DECODERS, Part, plan_parts
from videograph.pipeline.progress import Progress, no_progress

VERSION = 1
_SAME_STAMP_SECONDS = 2e-6


class _SeamError(Exception):
    """The parts may not add up to what one pass would give."""


def sample_frames(
    video: Path,
    info: VideoInfo,
    size: tuple[int, int],
    writer: EntryWriter,
    progress: Progress = no_progress,
    check_source: Callable[[], None] = lambda: None,
) -> None:
    """Writes a `Timeline` and the samples, scaled to a width and height.

    `check_source` is called after reading and before anything is kept.
    """
    cores, folder = usable_cores(), writer.scratch / "parts"
    parts, decoded = plan_parts(video, info, cores), None
    if len(parts) > 1:
        with suppress(_SeamError, UnreadableError):  # then one pass decides what is wrong
            decoded = _decode(video, info, size, parts, cores, folder, progress)
    try:
        decoded = decoded or _decode(video, info, size, [Part()], cores, folder, progress)
    finally:
        check_source()  # a file that is still being copied is not a broken one
    if not decoded[0].sample_count:
        raise UnreadableError(f"{str(video)!r} has no frames to decode; check that the video plays")
    changed, flat = _keep_samples(decoded, writer)
    stamps, differences = _joined_frames(decoded)

    times = stamps - stamps[0]
    latest = np.maximum.accumulate(times)
    if (latest - times).max() > 1:
        raise UnreadableError(
            f"the timestamps in {str(video)!r} jump backwards; "
            "mend them with 'ffmpeg -i VIDEO -c copy mended.mkv' and use that file"
        )
    in_order = np.diff(latest, prepend=-1) > 0
    times, differences = times[in_order], differences[in_order]
    duration = _duration(times, len(changed), info)
    writer.put_record(
        Timeline(
            duration_seconds=duration,
            origin_seconds=float(stamps[0]),
            frame_seconds=times,
            frame_differences=differences,
            cut_seconds=times[find_cuts(times, differences)],
            changed=np.array(changed),
            flatness=np.array(flat, np.float32),
            damage=_damage(decoded[0].complaint, duration, info),
        )
    )


def _decode(
    video: Path,
    info: VideoInfo,
    size: tuple[int, int],
    parts: list[Part],
    cores: int,
    folder: Path,
    progress: Progress,
) -> list[Decoding]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    decoded = [Decoding(part, folder / str(part.first_sample)) for part in parts]
    pool, cancel = ThreadPoolExecutor(min(cores, MOST_DECODERS)), threading.Event()
    try:
        jobs = [pool.submit(own.run, video, info, size, cancel) for own in decoded]
        for index, job in enumerate(jobs):
            while wait([job], timeout=0.2).not_done:
                if info.declared_seconds:
                    seconds = sum(own.sample_count for own in decoded) / SAMPLES_PER_SECOND
                    progress(min(1, seconds / info.declared_seconds))
            job.result()
            if len(parts) > 1 and not _fits(decoded[index], decoded[index - 1] if index else None):
                raise _SeamError
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)
    return decoded


def _fits(own: Decoding, before: Decoding | None) -> bool:
    """Whether a part is whole and clean, and goes on from the very frame where the last ended."""
    part = own.part
    if own.complaint or not own.sample_count or (np.diff(own.stamps) <= 0).any():
        return False
    if part.stop_sample and own.sample_count != part.stop_sample - part.first_sample:
        return False
    if before is None:
        return bool(abs(own.stamps[0] - part.origin_seconds) < _SAME_STAMP_SECONDS)
    return before.stamps[-1] in own.stamps and own.stamps[0] <= part.start_seconds


def _joined_frames(decoded: list[Decoding]) -> tuple[np.ndarray, np.ndarray]:
    stamps, differences, last = [], [], -np.inf
    for own in decoded:
        is_new = own.stamps > last
        stamps.append(own.stamps[is_new])
        differences.append(own.differences[is_new])
        last = own.stamps[-1]
    return np.concatenate(stamps), np.concatenate(differences)


def _keep_samples(decoded: list[Decoding], writer: EntryWriter) -> tuple[list[bool], list[float]]:
    """Stores the pictures. Gives whether each has changed, and its flatness."""
    tracker, samples = ChangeTracker(), chain.from_iterable(own.take_samples() for own in decoded)
    changed: list[bool] = []
    flat: list[float] = []
    with writer.entry.beside(PICTURES).writing() as album:
        while block := list(islice(samples, 64)):
            append_pictures(album, [sample.jpeg for sample in block])
            changed += (tracker.has_changed(sample.cells) for sample in block)
            flat += (sample.flatness for sample in block)
    return changed, flat


def _duration(times: np.ndarray, sample_count: int, info: VideoInfo) -> float:
    """The end of the last frame. Headers can be missing or wrong, so the frames decide."""
    end = float(times[-1] + 1 / Fraction(info.frame_rate))
    last_sample = (sample_count - 1) / SAMPLES_PER_SECOND
    held = last_sample > end + 0.01  # a variable-rate file may show its last frame for long
    return round(sample_count / SAMPLES_PER_SECOND if held else end, 6)


def _damage(complaint: str, duration: float, info: VideoInfo) -> str:
    declared = info.declared_seconds or 0
    is_short = duration < declared - max(2, 0.02 * declared)
    # Other containers may declare the length of a sound track that outlasts the picture.
    if is_short and (complaint or info.container in ("mov", "avi")):
        return f"only {duration:.1f} s of {declared:.1f} s could be read"
    return complaint and f"some of the picture could not be decoded ({complaint})"
