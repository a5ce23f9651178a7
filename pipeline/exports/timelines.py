"""The cut for an editing program: OpenTimelineIO, CMX 3600 EDL and FCPXML. All use the sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

from videograph.pipeline.exports.excerpts import Edited, Excerpt, PictureFormat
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
    """One source's part, counted in frames at `rate`. Its frames count from timecode zero."""

    rate: Fraction
    drops_frames: bool
    media_start: int
    media_length: int
    events: list[tuple[int, int, int]]  # source start, record start, length

    @classmethod
    def of(cls, excerpt: Excerpt, rate: Fraction, position: int = 0) -> "Edit":
        """`position` is where it starts in the cut."""
        timecode, delay = excerpt.info.timecode, excerpt.info.picture_delay_seconds
        start = frames_of_timecode(timecode, rate, Fraction(excerpt.info.frame_rate))
        # Our times count from the first frame, and an editor's from the start of the file.
        first_frame = start + round(delay * rate)
        events = []
        for first, stop in excerpt.spans:
            length = max(1, round(stop * rate) - round(first * rate))
            events.append((first_frame + round(first * rate), position, length))
            position += length
        last_start, _, last_length = events[-1]
        end = first_frame + round(excerpt.timeline.duration_seconds * rate)
        length = max(end, last_start + last_length) - start
        return cls(rate, _dropped_per_minute(timecode, rate) > 0, start, length, events)

    @property
    def record_end(self) -> int:
        _, position, length = self.events[-1]
        return position + length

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


def write_otio(cut: Edited, target: Path, progress: Progress) -> None:
    import opentimelineio as otio

    def frames(start: int, length: int, rate: Fraction) -> "otio.opentime.TimeRange":
        times = (otio.opentime.RationalTime(count, float(rate)) for count in (start, length))
        return otio.opentime.TimeRange(*times)

    zero = frames(0, 0, PictureFormat.of(cut.excerpts).rate).start_time
    timeline = otio.schema.Timeline(printable(cut.title), global_start_time=zero)
    has_sound = any(excerpt.info.sound for excerpt in cut.excerpts)
    for kind in ("Video", "Audio")[: 1 + has_sound]:
        track = otio.schema.Track(f"{kind[0]}1", kind=kind)
        for excerpt in cut.excerpts:
            edit = Edit.of(excerpt, Fraction(excerpt.info.frame_rate))
            available = frames(edit.media_start, edit.media_length, edit.rate)
            for start, _, length in edit.events:
                if kind == "Audio" and not excerpt.info.sound:
                    track.append(otio.schema.Gap(source_range=frames(0, length, edit.rate)))
                else:
                    media = otio.schema.ExternalReference(_otio_path(excerpt.source), available)
                    name = printable(excerpt.source.name)
                    track.append(otio.schema.Clip(name, media, frames(start, length, edit.rate)))
        timeline.tracks.append(track)
    target.write_text(timeline.to_json_string(), "utf-8")


def write_edl(cut: Edited, target: Path, progress: Progress) -> None:
    edits = _on_one_clock(cut.excerpts)
    record = _record_clock(edits)
    lines = [f"TITLE: {printable(cut.title)[:63]}", _frame_code_mode(record)]
    previous, count = record, 0
    for excerpt, edit in zip(cut.excerpts, edits, strict=True):
        source, sound = excerpt.source, excerpt.info.sound
        tracks = "V" if not sound else "B" if sound.channels == 1 else "AA/V"
        for index, (start, position, length) in enumerate(edit.events):
            lines.append("")
            if edit.drops_frames != previous.drops_frames:
                lines.append(_frame_code_mode(edit))
            times = [
                *map(edit.timecode, (start, start + length)),
                *map(record.timecode, (position, position + length)),
            ]
            lines += [
                f"{count % _LAST_EDL_EVENT + 1:03}  AX       {tracks:5} C        {' '.join(times)}",
                f"* FROM CLIP NAME: {printable(source.name)}",
                f"* SOURCE FILE: {printable(str(source))}",
            ]
            if not index:
                source_rate = float(Fraction(excerpt.info.frame_rate))
                lines.append(f"* TIMECODE RATE: {float(edit.rate):.5g} (SOURCE {source_rate:.5g})")
            previous, count = edit, count + 1
    target.write_bytes("\r\n".join([*lines, ""]).encode())


def write_fcpxml(cut: Edited, target: Path, progress: Progress) -> None:
    edits, picture = _on_one_clock(cut.excerpts), PictureFormat.of(cut.excerpts)
    record = _record_clock(edits)
    root = ElementTree.Element("fcpxml", version="1.9")
    resources = _add(root, "resources")
    sequence_format = _add_format(resources, replace(picture, rate=record.rate))
    event = _add(_add(root, "library"), "event", name="VideoGraph")
    sequence = _add(
        _add(event, "project", name=printable(cut.title)),
        "sequence",
        format=sequence_format,
        duration=_time(edits[-1].record_end, record),
        tcStart="0s",
        tcFormat=_timecode_style(record),
    )
    spine = _add(sequence, "spine")
    for excerpt, edit in zip(cut.excerpts, edits, strict=True):
        media = Edit.of(excerpt, Fraction(excerpt.info.frame_rate))
        asset = _add_asset(resources, excerpt, media)
        link = {"ref": asset.get("id"), "name": asset.get("name"), "format": asset.get("format")}
        for (start, _, _), (_, position, length) in zip(media.events, edit.events, strict=True):
            times = {"offset": _time(position, edit), "duration": _time(length, edit)}
            times |= {"start": _time(start, media), "tcFormat": _timecode_style(media)}
            clip = _add(spine, "asset-clip", **link, **times)
            if media.rate != picture.rate:  # or Final Cut plays a near rate faster or slower
                _add(clip, "conform-rate", scaleEnabled=0)
    ElementTree.indent(root)
    heading = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE fcpxml>\n'
    target.write_text(heading + ElementTree.tostring(root, "unicode") + "\n", "utf-8")


def _on_one_clock(excerpts: Sequence[Excerpt]) -> list[Edit]:
    """One after another, at the standard rate for most of the footage."""
    rate, edits = standard_rate(PictureFormat.of(excerpts).rate), list[Edit]()
    for excerpt in excerpts:
        edits.append(Edit.of(excerpt, rate, edits[-1].record_end if edits else 0))
    return edits


def _record_clock(edits: list[Edit]) -> Edit:
    """The cut's own timecode drops frames only if every source's does."""
    return min(edits, key=lambda edit: edit.drops_frames)


def _otio_path(source: Path) -> str:
    """Resolve refuses a file: URL. Only a URL can hold a name that is not UTF-8."""
    path = str(source)
    return path if path == path.encode(errors="replace").decode() else source.as_uri()


def _frame_code_mode(edit: Edit) -> str:
    return f"FCM: {'' if edit.drops_frames else 'NON-'}DROP FRAME"


def _add(parent: ElementTree.Element, tag: str, **values: object) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {key: str(value) for key, value in values.items()})


def _add_format(resources: ElementTree.Element, picture: PictureFormat) -> str:
    """Gives its id."""
    key, pixel = f"r{len(resources) + 1}", picture.pixel_aspect
    size = {"width": picture.width, "height": picture.height}
    size |= {"paspH": pixel.numerator, "paspV": pixel.denominator} if pixel != 1 else {}
    _add(resources, "format", id=key, frameDuration=f"{1 / picture.rate}s", **size)
    return key


def _add_asset(
    resources: ElementTree.Element, excerpt: Excerpt, media: Edit
) -> ElementTree.Element:
    info, format_id = excerpt.info, _add_format(resources, PictureFormat.of([excerpt]))
    names = {"id": f"r{len(resources) + 1}", "name": printable(excerpt.source.name)}
    extent = {
        "start": _time(media.media_start, media),
        "duration": _time(media.media_length, media),
    }
    asset = _add(resources, "asset", **names, **extent, hasVideo=1, format=format_id)
    if info.sound:
        asset.attrib |= {
            "hasAudio": "1",
            "audioSources": str(len(info.sounds)),
            "audioChannels": str(sum(sound.channels for sound in info.sounds)),
            "audioRate": str(info.sound.sample_rate),
        }
    _add(asset, "media-rep", kind="original-media", src=excerpt.source.as_uri())
    return asset


def _time(frames: int, clock: Edit) -> str:
    return f"{frames / clock.rate}s"


def _timecode_style(edit: Edit) -> str:
    return "DF" if edit.drops_frames else "NDF"


def _dropped_per_minute(timecode: str, rate: Fraction) -> int:
    is_ntsc = (rate / (30 * _NTSC)).denominator == 1
    return round(rate) // 15 if is_ntsc and ";" in timecode else 0
