"""The frames stage: samples pictures at 2 fps, and times every frame and cut."""

import math
import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np

from videograph.data.cache.entries import EntryWriter
from videograph.data.cache.pictures import PICTURES, append_pictures
from videograph.data.errors import UnreadableError
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, VideoInfo
from videograph.models.runtime.cores import usable_cores
from videograph.pipeline.media.changes import ChangeTracker
from videograph.pipeline.media.cuts import find_cuts
from videograph.pipeline.media.decoding import Decoding, Sample
from videograph.pipeline.media.parts import MOST_DECODERS, Part, plan_parts
from videograph.pipeline.media.probe import LEAST_HOLD_SECONDS, check_duration
from videograph.pipeline.progress import Progress, no_progress

VERSION = 2
_SAME_STAMP_SECONDS = 2e-6
_MOST_DISORDER_SECONDS = 1.0  # frames that are out of order by less are just left out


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
    try:
        segments = _decode_segments(video, info, size, writer.scratch / "parts", progress)
    finally:
        check_source()  # a file that is still being copied is not a broken one
    readable = [segment for segment in segments if len(segment.times)]
    if not readable:
        raise UnreadableError(f"{str(video)!r} has no frames to decode; check that the video plays")
    last = readable[-1]
    complaint = next(filter(None, (segment.complaint for segment in segments)), "")
    is_cut_short = _is_cut_short(complaint, last.end_seconds, info)
    damage = _damage(complaint, is_cut_short, last.end_seconds, info)
    if info.sound_end_stamp is not None and last is segments[-1] and not is_cut_short:
        last.hold_until(info.sound_end_stamp)
        check_duration(video, last.end_seconds)

    changed, flat = _keep_samples(chain.from_iterable(s.samples() for s in readable), writer)
    times = np.concatenate([segment.times for segment in readable])
    differences = np.concatenate([segment.differences for segment in readable])
    joins = [segment.start_seconds for segment in readable[1:]]
    writer.put_record(
        Timeline(
            duration_seconds=last.end_seconds,
            origin_seconds=segments[0].first_stamp,
            frame_seconds=times,
            frame_differences=differences,
            cut_seconds=np.union1d(times[find_cuts(times, differences)], joins),
            changed=np.array(changed),
            flatness=np.array(flat, np.float32),
            damage=damage,
            joins=[(segment.start_seconds, segment.first_stamp) for segment in segments[1:]],
        )
    )


class _DecodedSegment:
    """A segment's frames on the mended clock. A file with no leaps is one segment."""

    def __init__(
        self, video: Path, info: VideoInfo, start_seconds: float, parts: list[Decoding]
    ) -> None:
        self._parts = parts
        self.start_seconds = self.end_seconds = start_seconds
        self.complaint = parts[0].complaint
        self.first_stamp, self.times, self.differences = 0.0, np.zeros(0), np.zeros(0)
        if not parts[0].sample_count:
            return
        stamps, differences = _joined_frames(parts)
        latest = np.maximum.accumulate(stamps)
        if (latest - stamps).max() > _MOST_DISORDER_SECONDS:
            raise UnreadableError(
                f"the timestamps in {str(video)!r} jump backwards; mend them with 'ffmpeg -i VIDEO "
                "-vf setpts=N/FRAME_RATE/TB -af asetpts=N/SR/TB mended.mp4' and use that file"
            )
        in_order = np.diff(latest, prepend=-np.inf) > 0
        self.first_stamp, self.differences = float(stamps[0]), differences[in_order]
        self.times = stamps[in_order] - stamps[0] + start_seconds

        # Headers can be missing or wrong, so the frames decide where the end is.
        end = float(self.times[-1] + 1 / Fraction(info.frame_rate))
        stop_sample = _samples_before(start_seconds) + sum(part.sample_count for part in parts)
        is_held = (stop_sample - 1) / SAMPLES_PER_SECOND > end + 0.01  # a long last frame
        self.end_seconds = round(stop_sample / SAMPLES_PER_SECOND if is_held else end, 6)

    def hold_until(self, stamp: float) -> None:
        """Keeps the last frame on screen, if that timestamp is well after it."""
        seconds = self.start_seconds + stamp - self.first_stamp
        if seconds > self.end_seconds + LEAST_HOLD_SECONDS:
            self.end_seconds = round(seconds, 6)

    def samples(self) -> Iterator[Sample]:
        """One for each sample time in the segment. The last is repeated if need be."""
        missing = _samples_before(self.end_seconds) - _samples_before(self.start_seconds)
        for sample in chain.from_iterable(part.take_samples() for part in self._parts):
            if missing > 0:
                yield sample
            missing -= 1
        yield from repeat(sample, missing)


def _samples_before(seconds: float) -> int:
    return math.ceil((seconds - _SAME_STAMP_SECONDS) * SAMPLES_PER_SECOND)


def _decode_segments(
    video: Path, info: VideoInfo, size: tuple[int, int], folder: Path, progress: Progress
) -> list[_DecodedSegment]:
    """In order, since each starts where the frames of the last one ended."""
    cores = usable_cores()
    parts = plan_parts(video, info, cores)
    if len(parts) > 1:
        with suppress(_SeamError, UnreadableError):  # then one pass decides what is wrong
            decoded = _decode(video, info, size, parts, cores, folder, progress)
            return [_DecodedSegment(video, info, 0, decoded)]
    segments: list[_DecodedSegment] = []
    for number in range(max(1, len(info.stored_segments))):
        start = segments[-1].end_seconds if segments else 0
        whole = Part(segment=number, segment_start_seconds=start)
        place = folder.with_name(f"segment {number}") if number else folder
        try:
            decoded = _decode(video, info, size, [whole], cores, place, progress)
        except UnreadableError as error:
            if len(info.stored_segments) < 2:
                raise
            decoded = [Decoding(whole, place)]  # a scrap between two breaks; the rest is kept
            decoded[0].complaint = str(error).rpartition("; ")[0]
        segments.append(_DecodedSegment(video, info, start, decoded))
    return segments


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
        jobs = [pool.submit(decoding.run, video, info, size, cancel) for decoding in decoded]
        for index, job in enumerate(jobs):
            while wait([job], timeout=0.2).not_done:
                if info.declared_seconds:
                    sample_count = sum(decoding.sample_count for decoding in decoded)
                    seconds = parts[0].segment_start_seconds + sample_count / SAMPLES_PER_SECOND
                    progress(min(1, seconds / info.declared_seconds))
            job.result()
            if len(parts) > 1 and not _fits(decoded[index], decoded[index - 1] if index else None):
                raise _SeamError
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)
    return decoded


def _fits(decoding: Decoding, before: Decoding | None) -> bool:
    """Whether a part is whole and clean, and goes on from the very frame where the last ended."""
    part = decoding.part
    if decoding.complaint or not decoding.sample_count or (np.diff(decoding.stamps) <= 0).any():
        return False
    if part.stop_sample and decoding.sample_count != part.stop_sample - part.first_sample:
        return False
    if before is None:
        return bool(abs(decoding.stamps[0] - part.origin_seconds) < _SAME_STAMP_SECONDS)
    return before.stamps[-1] in decoding.stamps and decoding.stamps[0] <= part.start_seconds


def _joined_frames(decoded: list[Decoding]) -> tuple[np.ndarray, np.ndarray]:
    stamps, differences, last = [], [], -np.inf
    for decoding in decoded:
        is_new = decoding.stamps > last
        stamps.append(decoding.stamps[is_new])
        differences.append(decoding.differences[is_new])
        last = decoding.stamps[-1]
    return np.concatenate(stamps), np.concatenate(differences)


def _keep_samples(samples: Iterator[Sample], writer: EntryWriter) -> tuple[list[bool], list[float]]:
    """Stores the pictures. Gives whether each has changed, and its flatness."""
    tracker = ChangeTracker()
    changed: list[bool] = []
    flat: list[float] = []
    with writer.entry.beside(PICTURES).writing() as album:
        while block := list(islice(samples, 64)):
            append_pictures(album, [sample.jpeg for sample in block])
            changed += (tracker.has_changed(sample.cells) for sample in block)
            flat += (sample.flatness for sample in block)
    return changed, flat


def _is_cut_short(complaint: str, duration: float, info: VideoInfo) -> bool:
    declared = info.declared_seconds or 0
    is_short = duration < declared - max(2, 0.02 * declared)
    # Other containers may declare the length of a sound track that outlasts the picture.
    return is_short and (bool(complaint) or info.container in ("mov", "avi"))


def _damage(complaint: str, is_cut_short: bool, duration: float, info: VideoInfo) -> str:
    if is_cut_short:
        return f"only {duration:.1f} s of {info.declared_seconds:.1f} s could be read"
    return complaint and f"some of the picture could not be decoded ({complaint})"
