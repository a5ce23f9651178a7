"""Dividing an MPEG transport or program stream wherever its clock leaps or its picture moves.

Such files are joined end to end, or recorded across breaks, and have no index. One pass over the
packets finds the byte ranges that can each be read as a clean file. Another decodes the keyframes,
where reading can start and the picture's shape may change.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from videograph.data.records.video import Run, Segment
from videograph.pipeline.media import ffprobe
from videograph.pipeline.media.process import file_url

SEGMENTED_CONTAINERS = {"mpegts", "mpeg"}
WRAP_SECONDS = 2**33 / 90_000  # MPEG's timestamps start again from zero after 26.5 hours

# FFmpeg would make up timestamps across a leap, and its parsers lose packets after a new codec.
_AS_STORED = "+nofillin+noparse"
_TRANSPORT_PACKET_BYTES = 188
_BACKWARD_LEAP_SECONDS = 0.2  # less is jitter
_FORWARD_LEAP_SECONDS = 1.0  # the standard asks for a timestamp every 0.7 s
_FORWARD_LEAP_FRAMES = 3  # the same, for a very low frame rate
_LONGEST_MUTE_HOLD_SECONDS = 10.0  # with no sound to judge by, a shorter gap is a held frame
_SCRAP_SECONDS = 1.0  # a shorter run of pictures with no keyframe is not worth opening
_SEEK_POINT_SECONDS = 2.0  # the least time between two that are kept


def stamp_difference(later: float, earlier: float) -> float:
    """The shorter way round MPEG's clock, in seconds."""
    return (later - earlier + WRAP_SECONDS / 2) % WRAP_SECONDS - WRAP_SECONDS / 2


def seconds_into(run: Run, stamp: float) -> float:
    """Negative for a timestamp before the run."""
    return run.seconds / 2 + stamp_difference(stamp, run.first_stamp + run.seconds / 2)


def run_url(path: Path, container: str, run: Run, first_byte: int) -> str:
    """For reading a run from one of its packets on."""
    if container == "mpegts":
        # A packet of an M2TS file starts with a time, which FFmpeg may take for the sync byte.
        # This is the sync byte of the packet before, in those files and in plain ones.
        first_byte = max(0, first_byte - _TRANSPORT_PACKET_BYTES)
    return f"subfile,,start,{first_byte},end,{run.stop_byte},,:{file_url(path)}"


@dataclass
class _Packets:
    """A `Run` while it is being found."""

    stream: int  # ffprobe's index
    first_byte: int
    first_stamp: float
    last_byte: int = 0  # where the last packet starts
    stop_byte: int = 0  # where the stream's next run starts, or the file ends
    seconds: float = 0  # from the first packet to the last
    seek_points: list[list[float]] = field(default_factory=list)
    shapes: list[list[float]] = field(default_factory=list)

    @property
    def last_stamp(self) -> float:
        return self.first_stamp + self.seconds

    def add_seek_point(self, seconds: float, byte: int) -> None:
        if not self.seek_points or seconds >= self.seek_points[-1][0] + _SEEK_POINT_SECONDS:
            self.seek_points.append([round(seconds, 6), byte])

    def lies_with(self, other: "_Packets") -> bool:
        """Whether most of the shorter one is interleaved with the longer."""
        shared = min(self.last_byte, other.last_byte) - max(self.first_byte, other.first_byte)
        return 2 * shared >= min(run.last_byte - run.first_byte for run in (self, other))

    def covers(self, stamp: float) -> bool:
        return (stamp - self.first_stamp) % WRAP_SECONDS <= self.seconds

    def meets(self, other: "_Packets") -> bool:
        return self.covers(other.first_stamp) or other.covers(self.first_stamp)


def find_segments(
    path: Path,
    picture_stream: int,
    frame_seconds: float,
    sound_streams: Sequence[int],
    programs: Sequence[set[int]],
) -> list[Segment]:
    """`sound_streams` become the first tracks. `programs` has the streams of each channel."""
    forward_leap = max(_FORWARD_LEAP_SECONDS, _FORWARD_LEAP_FRAMES * frame_seconds)
    runs, ids = _scan(path, forward_leap)
    pictures = _picture_runs(runs["video"], picture_stream)
    track_of = {stream: number for number, stream in enumerate(sound_streams, start=1)}

    def finished(run: _Packets) -> Run:
        seconds = run.seconds + frame_seconds
        where = run.first_byte, run.stop_byte, run.first_stamp
        return Run(ids[run.stream], *where, seconds, run.seek_points, run.shapes)

    segments = []
    pictures = _with_holds_joined(pictures, runs["audio"])
    _read_keyframes(path, pictures)
    is_unbroken = len(pictures) == 1
    pictures = [p for p in pictures if p.seek_points or p.seconds > _SCRAP_SECONDS] or pictures
    opening = next((run for run in runs["video"] if run.stream == picture_stream), None)
    for picture in pictures:
        foreign = streams_of_other_programs(picture.stream, programs)
        sounds = [
            run
            for run in runs["audio"]
            if run.stream not in foreign
            and run.meets(picture)
            and (is_unbroken or run.lies_with(picture))
        ]
        _number_new_tracks(sorted({run.stream for run in sounds}), track_of)
        numbered = [(track_of[run.stream], finished(run)) for run in sounds]
        if picture is opening:  # or FFmpeg would complain of other pictures' missing keyframes
            picture.first_byte = 0
        segments.append(Segment(finished(picture), numbered))
    return segments


def streams_of_other_programs(stream: int, programs: Sequence[set[int]]) -> set[int]:
    together = set().union(*(program for program in programs if stream in program))
    return set().union(*programs) - together if together else set()


def _scan(path: Path, forward_leap: float) -> tuple[dict[str, list[_Packets]], dict[int, int]]:
    """The runs of "video" and of "audio" in the file's order, and each stream's id."""
    entries = "packet=codec_type,stream_index,pts_time,dts_time,pos:stream=index,id"
    runs: dict[str, list[_Packets]] = {"video": [], "audio": []}
    latest: dict[int, _Packets] = {}
    ids, file_size = {}, path.stat().st_size
    for section, row in ffprobe.rows(path, "-fflags", _AS_STORED, "-show_entries", entries):
        if section == "STREAM" and "id" in row:
            ids[int(row["index"])] = int(row["id"], 16)
        if row.get("codec_type") not in runs or not {"pts_time", "pos"} <= row.keys():
            continue
        stream, byte, shown = int(row["stream_index"]), int(row["pos"]), float(row["pts_time"])
        stamp = float(row.get("dts_time", shown))
        run = latest.get(stream)
        step = stamp_difference(stamp, run.last_stamp) if run else 0
        if run and -_BACKWARD_LEAP_SECONDS < step < forward_leap:
            run.seconds += step
        else:
            if run:
                run.stop_byte = byte
            run = latest[stream] = _Packets(stream, byte, stamp, stop_byte=file_size)
            runs[row["codec_type"]].append(run)
        run.last_byte = byte
        if row["codec_type"] == "audio":
            run.add_seek_point(run.seconds, byte)
    return runs, ids


def _picture_runs(runs: list[_Packets], main_stream: int) -> list[_Packets]:
    """Those of the main stream and, wherever that is absent, those of another."""
    chosen = [run for run in runs if run.stream == main_stream]
    for run in runs:
        is_whole = run.stream != main_stream and run.seconds
        if is_whole and not any(run.lies_with(other) for other in chosen):
            chosen.append(run)
    return sorted(chosen, key=lambda run: run.first_byte)


def _with_holds_joined(pictures: list[_Packets], sounds: list[_Packets]) -> list[_Packets]:
    """A gap in the picture is no leap if the sound plays through it: the frame was held."""

    def is_held(before: _Packets, after: _Packets, gap: float) -> bool:
        if before.stream != after.stream or before.stop_byte != after.first_byte or gap <= 0:
            return False
        if not sounds:
            return gap < _LONGEST_MUTE_HOLD_SECONDS
        return any(
            sound.covers(before.last_stamp + gap / 2)
            and sound.first_byte < after.first_byte
            and sound.last_byte > before.last_byte
            for sound in sounds
        )

    joined = pictures[:1]
    for run in pictures[1:]:
        last = joined[-1]
        gap = stamp_difference(run.first_stamp, last.last_stamp)
        if is_held(last, run, gap):
            last.seconds += gap + run.seconds
            last.last_byte, last.stop_byte = run.last_byte, run.stop_byte
        else:
            joined.append(run)
    return joined


def _read_keyframes(path: Path, pictures: list[_Packets]) -> None:
    """Fills in the runs' seek points and shapes."""
    if not pictures:
        return
    streams = {run.stream for run in pictures}
    options = (
        *("-fflags", "+nofillin", "-skip_frame", "nokey", "-skip_loop_filter", "all"),
        *("-select_streams", str(*streams) if len(streams) == 1 else "v", "-show_entries"),
        "frame=stream_index,pkt_pos,pts_time,pkt_pts_time,width,height,sample_aspect_ratio",
    )
    first_bytes = [run.first_byte for run in pictures]
    for _, frame in ffprobe.rows(path, *options):
        stamp = frame.get("pts_time", frame.get("pkt_pts_time"))  # the second is FFmpeg 4's name
        byte = int(frame.get("pkt_pos", -1))
        run = pictures[bisect_right(first_bytes, byte) - 1]
        if not stamp or byte < run.first_byte or int(frame["stream_index"]) != run.stream:
            continue
        middle = run.seconds / 2
        seconds = middle + stamp_difference(float(stamp), run.first_stamp + middle)
        run.add_seek_point(seconds, byte)
        aspect_ratio = ffprobe.aspect_ratio(frame)
        if not run.shapes or run.shapes[-1][1] != aspect_ratio:
            run.shapes.append([seconds, aspect_ratio])


def _number_new_tracks(streams: list[int], track_of: dict[int, int]) -> None:
    """A stream that is new takes the place of a track that has gone, or else is a new track."""
    taken = {track_of[stream] for stream in streams if stream in track_of}
    free = (number for number in range(1, len(track_of) + len(streams) + 1) if number not in taken)
    for stream in streams:
        if stream not in track_of:
            track_of[stream] = next(free)
