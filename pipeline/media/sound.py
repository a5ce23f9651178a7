"""A video's sound: how its tracks are opened, put on the picture's clock, and mixed.

FFmpeg only decodes and resamples. Samples are placed here by their timestamps, because FFmpeg
restarts its filters, and their count of time, whenever the channels or the sample rate change.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.records.video import Run, Timeline, VideoInfo
from videograph.pipeline.media import process
from videograph.pipeline.media.segments import seconds_into
from videograph.pipeline.media.source import Stretch, open_stream, stretches_of

SAMPLE_TYPE = np.dtype("<f4")
_SILENT_PEAK = 10 ** (-50 / 20)  # an input with no microphone stays under -50 dBFS
_RUN_UP_SECONDS = 1.0  # decoders need some sound before the first sample that is wanted
_UNINDEXED_RUN_UP_SECONDS = 20.0  # a seek may land late in a file with no index
_SHORTEST_RUN_SECONDS = 0.25  # in less, FFmpeg may not find out how the sound is coded
_LAST_PACKET_SECONDS = 0.7  # how long a run's sound may go on after its last timestamp
_JITTER_SECONDS = 0.01  # a packet this near to where the last one ended follows straight on
_LFE_LEVEL = 0.707  # not dropped, since a recorder may have a microphone on that channel
_INPUTS_A_PROCESS = 12  # each holds the file's index in memory
_BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True)
class Mix:
    """A file of raw interleaved samples, of `SAMPLE_TYPE`."""

    path: Path
    sample_rate: int
    channels: int
    peak: float  # over 1 if tracks or channels add up past full scale

    def samples(self) -> np.ndarray:
        """(samples, channels). Changes are written to the file."""
        return np.memmap(self.path, SAMPLE_TYPE, "r+").reshape(-1, self.channels)


@dataclass(frozen=True)
class _Reading:
    """One track during one stretch."""

    track: int
    stream: Run | int
    stretch: Stretch
    rows: slice  # of the mix
    columns: slice


def mix_sound(
    video: Path,
    info: VideoInfo,
    timeline: Timeline,
    spans: Sequence[tuple[float, int]],
    target: Path,
    sample_rate: int,
    most_channels: int = 2,
) -> Mix:
    """Writes spans, each a start in seconds and a count of samples, one after another.

    The video must have sound. Wherever a track has none, as before a late start, there is silence.
    """
    choices = [[info.audio_track, *info.mixed_tracks], *([track] for track in info.spare_tracks)]
    if len(choices) > 1:
        choices.append(choices[0])  # if every track is quiet, the main one is still the right one
    for tracks in choices:
        mix = _mix_tracks(video, info, timeline, tracks, spans, target, sample_rate, most_channels)
        if mix.peak > _SILENT_PEAK:
            break
    return mix


def _mix_tracks(
    video: Path,
    info: VideoInfo,
    timeline: Timeline,
    tracks: list[int],
    spans: Sequence[tuple[float, int]],
    target: Path,
    sample_rate: int,
    most_channels: int,
) -> Mix:
    channels, columns = _routing(info, tracks, most_channels)
    sample_count = sum(count for _, count in spans)
    mixed = np.memmap(target, SAMPLE_TYPE, "w+", shape=(sample_count, channels))
    readings = [
        _Reading(track, stream, stretch, rows, columns[track])
        for stretch, rows in _stretches(info, timeline, spans, sample_rate)
        for track in tracks
        for stream in _streams_during(info, track, stretch)
    ]
    for first in range(0, len(readings), _INPUTS_A_PROCESS):
        batch = dict(enumerate(readings[first : first + _INPUTS_A_PROCESS]))
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            outputs = [_decoded(video, info, r, sample_rate, str(n)) for n, r in batch.items()]
            seconds = sum(r.rows.stop - r.rows.start for r in batch.values()) / sample_rate
            process.run(outputs, f"read the sound of {str(video)!r}", Path(scratch), seconds)
            for number, reading in batch.items():
                place = mixed[reading.rows, reading.columns]
                _add_packets(Path(scratch, str(number)), place, sample_rate)
    return Mix(target, sample_rate, channels, float(max(mixed.max(), -mixed.min())))


def _routing(
    info: VideoInfo, tracks: list[int], most_channels: int
) -> tuple[int, dict[int, slice]]:
    """How many channels the mix has, and which of them each track goes to."""
    counts = [info.sounds[track - 1].channels for track in tracks]
    if counts == [1, 1] and most_channels > 1:  # how cameras store left and right
        return 2, {tracks[0]: slice(0, 1), tracks[1]: slice(1, 2)}
    channels = min(max(counts), most_channels)
    return channels, dict.fromkeys(tracks, slice(0, channels))


def _stretches(
    info: VideoInfo, timeline: Timeline, spans: Sequence[tuple[float, int]], sample_rate: int
) -> Iterator[tuple[Stretch, slice]]:
    """Each with its rows of the mix."""
    # An AVI stamps its frames in decoding order, so with B-frames each is stamped a little late.
    delay = min(info.reorder_delay_seconds, max(0, timeline.origin_seconds))
    timeline = replace(timeline, origin_seconds=timeline.origin_seconds - delay)
    position = 0
    for start, count in spans:
        for stretch in stretches_of(timeline, start, start + count / sample_rate):
            edges = stretch.start_seconds, stretch.end_seconds
            yield stretch, slice(*(position + round((t - start) * sample_rate) for t in edges))
        position += count


def _streams_during(info: VideoInfo, track: int, stretch: Stretch) -> Sequence[Run | int]:
    segment = info.segment(stretch.segment)
    if segment is None:
        return [info.sounds[track - 1].stream]
    first, last = stretch.stamp_at(stretch.start_seconds), stretch.stamp_at(stretch.end_seconds)
    return [
        run
        for number, run in segment.sounds
        if number == track
        and run.seconds > _SHORTEST_RUN_SECONDS
        and seconds_into(run, first) < run.seconds + _LAST_PACKET_SECONDS
        and seconds_into(run, last) > 0
    ]


def _decoded(video: Path, info: VideoInfo, reading: _Reading, sample_rate: int, name: str) -> Any:
    """An output that writes the samples to NAME.pcm, and a line for each packet to NAME.txt."""
    stretch, sound = reading.stretch, info.sounds[reading.track - 1]
    is_indexed = info.container in process.INDEXED_CONTAINERS or info.stored_segments
    run_up = _RUN_UP_SECONDS if is_indexed else _UNINDEXED_RUN_UP_SECONDS
    stamp = stretch.stamp_at(stretch.start_seconds - run_up)
    is_late = stamp > stretch.segment_stamp
    stream = open_stream(video, info, reading.stream, stamp if is_late else None, threads=1)

    seconds = stretch.end_seconds - stretch.start_seconds + _JITTER_SECONDS
    filters = [f"asetpts='{stretch.pts_from_start(info)}'", f"atrim=start=0:end={seconds:.6f}"]
    channels = reading.columns.stop - reading.columns.start
    if not sound.has_layout:  # each channel may be a microphone
        total = "+".join(f"c{channel}" for channel in range(sound.channels))
        sides = "|".join(f"c{side}={total}" for side in range(channels))
        filters.append(f"pan={'mono' if channels == 1 else 'stereo'}|{sides}")
    filters.append(f"aresample=lfe_mix_level={_LFE_LEVEL}")
    return stream.output(
        f"[f=f32le]{name}.pcm|[f=framecrc]{name}.txt",
        f="tee",
        af=",".join(filters),
        acodec="pcm_f32le",
        ar=sample_rate,
        ac=channels,
    )


def _add_packets(stem: Path, place: np.ndarray, sample_rate: int) -> None:
    """Adds what `_decoded` wrote to its place in the mix. Gaps stay silent, and overlaps go."""
    pcm, channels = stem.with_suffix(".pcm"), place.shape[1]
    if not pcm.exists() or not pcm.stat().st_size:
        return
    samples = np.memmap(pcm, SAMPLE_TYPE, "r").reshape(-1, channels)
    read = filled = 0
    for position, count in _bursts(stem.with_suffix(".txt"), sample_rate, channels):
        for first in range(max(position, filled), position + count, _BLOCK_SAMPLES):
            block = place[first : min(first + _BLOCK_SAMPLES, position + count)]
            block += np.nan_to_num(samples[read + first - position :][: len(block)])
        read, filled = read + count, max(filled, position + count)


def _bursts(packet_log: Path, sample_rate: int, channels: int) -> list[list[int]]:
    """The first sample and the length of each unbroken series of packets.

    The log has a line such as `#tb 0: 1/48000`, then `stream, dts, pts, duration, bytes, checksum`.
    """
    bursts: list[list[int]] = []
    samples_a_tick = 1.0
    with packet_log.open(encoding="ascii", errors="replace") as lines:
        for line in lines:
            if line.startswith("#tb"):
                samples_a_tick = float(sample_rate * Fraction(line.split()[-1]))
            elif not line.startswith("#"):
                _, _, pts, _, size = line.split(",")[:5]
                position = round(int(pts) * samples_a_tick)
                if not bursts or abs(position - sum(bursts[-1])) > _JITTER_SECONDS * sample_rate:
                    bursts.append([position, 0])
                bursts[-1][1] += int(size) // (SAMPLE_TYPE.itemsize * channels)
    return bursts
