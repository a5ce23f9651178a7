"""The cut for an editing program: OpenTimelineIO, CMX 3600 EDL and FCPXML. All use the source."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.exports.text import printable
from videograph.pipeline.progress import Progress

VERSION = 2
_LAST_EDL_EVENT = 999  # its number has three columns, so the next is 001 again
_NTSC = Fraction(1000, 1001)
_STANDARD_RATES = [Fraction(rate) for rate in (30, 25, 24, 60, 50)] + [
    r * _NTSC for r in (30, 24, 60)
]


@dataclass(frozen=True)
class Edit:
    """Everything is counted in frames at `rate`. Source frames count from timecode zero."""

    rate: Fraction
    drops_frames: bool
    media_start: int
    media_length: int
    events: list[tuple[int, int, int]]  # source start, record start, length

    @classmethod
    def of(cls, summary: Summary, rate: Fraction) -> "Edit":
        timecode, delay = summary.info.timecode, summary.info.picture_delay_seconds
        start = frames_of_timecode(timecode, rate, Fraction(summary.info.frame_rate))
        # Our times count from the first frame, and an editor's from the start of the file.
        first_frame = start + round(delay * rate)
        events, position = [], 0
        for first, stop, _ in summary.shots:
            length = max(1, round(stop * rate) - round(first * rate))
            events.append((first_frame + round(first * rate), position, length))
            position += length
        last_start, _, last_length = events[-1]
        end = first_frame + round(summary.timeline.duration_seconds * rate)
        length = max(end, last_start + last_length) - start
        return cls(rate, _dropped_per_minute(timecode, rate) > 0, start, length, events)

    def timecode(self, frame: int) -> str:
        """Hours go on past 23, so that an event across midnight still ends after it starts."""
        base = round(self.rate)
        if self.drops_frames:
            skip = base // 15
            tens, rest = divmod(frame, 600 * base - 9 * skip)
            frame += 9 * skip * tens + skip * max(0, (rest - skip) // (60 * base - skip))
        seconds, frames = divmod(frame, base)
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drops_frames else ':'}{frames:02}"


def frames_of_timecode(timecode: str, rate: Fraction, source_rate: Fraction | None = None) -> int:
    """The frame that has this label at `rate`, for a timecode that was written at `source_rate`.

    OpenTimelineIO reads timecode only at standard rates, and cameras write it at any.
    """
    hours, minutes, seconds, frames = map(int, (timecode or "0:0:0:0").replace(";", ":").split(":"))
    frames = frames * round(rate) // max(1, round(source_rate or rate))
    minutes += 60 * hours
    skipped = _dropped_per_minute(timecode, rate) * (minutes - minutes // 10)
    return (60 * minutes + seconds) * round(rate) + frames - skipped


def standard_rate(rate: Fraction) -> Fraction:
    """The rate itself, or the lowest standard multiple, or the highest divisor, or the nearest."""
    multiples = [other for other in _STANDARD_RATES if (other / rate).denominator == 1]
    divisors = [other for other in _STANDARD_RATES if (rate / other).denominator == 1]
    nearest = min(_STANDARD_RATES, key=lambda other: abs(other - rate))
    return min(multiples) if multiples else max(divisors, default=nearest)


def write_otio(summary: Summary, target: Path, progress: Progress) -> None:
    import opentimelineio as otio

    edit = Edit.of(summary, Fraction(summary.info.frame_rate))

    def frames(start: int, length: int) -> "otio.opentime.TimeRange":
        times = (otio.opentime.RationalTime(count, float(edit.rate)) for count in (start, length))
        return otio.opentime.TimeRange(*times)

    name = printable(summary.source.name)
    # Resolve refuses a file: URL. Only a URL can hold a name that is not UTF-8.
    path = str(summary.source)
    if path != path.encode(errors="replace").decode():
        path = summary.source.as_uri()
    timeline = otio.schema.Timeline(f"Summary of {name}", global_start_time=frames(0, 0).start_time)
    for kind in ("Video", "Audio")[: 1 + bool(summary.info.sound)]:
        track = otio.schema.Track(f"{kind[0]}1", kind=kind)
        for start, _, length in edit.events:
            available = frames(edit.media_start, edit.media_length)
            media = otio.schema.ExternalReference(path, available)
            track.append(otio.schema.Clip(name, media, frames(start, length)))
        timeline.tracks.append(track)
    target.write_text(timeline.to_json_string(), "utf-8")


def write_edl(summary: Summary, target: Path, progress: Progress) -> None:
    source_rate, sound = Fraction(summary.info.frame_rate), summary.info.sound
    edit = Edit.of(summary, standard_rate(source_rate))
    name = printable(summary.source.name)
    tracks = "V" if not sound else "B" if sound.channels == 1 else "AA/V"
    lines = [
        f"TITLE: {f'Summary of {name}'[:63]}",
        f"FCM: {'' if edit.drops_frames else 'NON-'}DROP FRAME",
    ]
    for index, (start, position, length) in enumerate(edit.events):
        number = index % _LAST_EDL_EVENT + 1
        times = " ".join(map(edit.timecode, (start, start + length, position, position + length)))
        lines += ["", f"{number:03}  AX       {tracks:5} C        {times}"]
        lines += [f"* FROM CLIP NAME: {name}", f"* SOURCE FILE: {printable(str(summary.source))}"]
        if not index:
            rates = f"{float(edit.rate):.5g} (SOURCE {float(source_rate):.5g})"
            lines.append(f"* TIMECODE RATE: {rates}")
    target.write_bytes("\r\n".join([*lines, ""]).encode())


def write_fcpxml(summary: Summary, target: Path, progress: Progress) -> None:
    info, name = summary.info, printable(summary.source.name)
    media = Edit.of(summary, Fraction(info.frame_rate))
    edit = Edit.of(summary, standard_rate(media.rate))

    def add(parent: ElementTree.Element, tag: str, **values: object) -> ElementTree.Element:
        return ElementTree.SubElement(
            parent, tag, {key: str(value) for key, value in values.items()}
        )

    def time(frames: int, clock: Edit = edit) -> str:
        return f"{frames / clock.rate}s"

    root = ElementTree.Element("fcpxml", version="1.9")
    resources = add(root, "resources")
    pixel = info.pixel_aspect
    shape = {"paspH": pixel.numerator, "paspV": pixel.denominator} if pixel != 1 else {}
    for key, clock in (("r1", edit), ("r2", media)):
        size = {"width": info.width, "height": info.height}
        add(resources, "format", id=key, frameDuration=time(1, clock), **size, **shape)
    extent = {"start": time(media.media_start, media), "duration": time(media.media_length, media)}
    asset = add(resources, "asset", id="r3", name=name, **extent, hasVideo=1, format="r2")
    if info.sound:
        asset.attrib |= {
            "hasAudio": "1",
            "audioSources": str(len(info.sounds)),
            "audioChannels": str(sum(sound.channels for sound in info.sounds)),
            "audioRate": str(info.sound.sample_rate),
        }
    add(asset, "media-rep", kind="original-media", src=summary.source.as_uri())

    style = "DF" if edit.drops_frames else "NDF"
    project = add(add(add(root, "library"), "event", name="VideoGraph"), "project", name=name)
    total = time(sum(length for _, _, length in edit.events))
    sequence = add(project, "sequence", format="r1", duration=total, tcStart="0s", tcFormat=style)
    spine = add(sequence, "spine")
    for (start, _, _), (_, position, length) in zip(media.events, edit.events, strict=True):
        times = {"offset": time(position), "start": time(start, media), "duration": time(length)}
        add(spine, "asset-clip", ref="r3", name=name, **times, format="r2", tcFormat=style)
    ElementTree.indent(root)
    heading = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE fcpxml>\n'
    target.write_text(heading + ElementTree.tostring(root, "unicode") + "\n", "utf-8")


def _dropped_per_minute(timecode: str, rate: Fraction) -> int:
    is_ntsc = (rate / (30 * _NTSC)).denominator == 1
    return round(rate) // 15 if is_ntsc and ";" in timecode else 0
