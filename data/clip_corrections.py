"""Corrections that name a clip, as people type them: FILE, or FILE@0:03-0:08."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from videograph.data.errors import InputError
from videograph.data.records.cut import Corrections

_WHOLE_CLIP = "0-"


def parse_clip_corrections(
    keep: Sequence[str], drop: Sequence[str], clips: Collection[Path]
) -> dict[Path, Corrections]:
    """A file is named by its path, or by any end of its path that no other clip has."""
    ranges: dict[Path, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for flag, texts in (("--keep", keep), ("--drop", drop)):
        for clip, times in (found for text in texts for found in _parsed(text, flag, clips)):
            ranges[clip][flag].append(times)
    return {
        clip: Corrections.parse(",".join(typed["--keep"]), ",".join(typed["--drop"]))
        for clip, typed in ranges.items()
    }


def _parsed(text: str, flag: str, clips: Collection[Path]) -> Iterator[tuple[Path, str]]:
    """Commas may join several, though a file's name may have a comma or an @ too."""
    start, _, times = text.rpartition("@")
    for name, ranges in ((text, _WHOLE_CLIP), (start, times)):
        is_one_clip = not any(_clips_named(part, clips) for part in ranges.split(","))
        if ranges.strip() and is_one_clip and (found := _clips_named(name, clips)):
            if len(found) > 1:
                raise InputError(f"{flag} {name!r} fits {len(found)} clips; give more of its path")
            yield found[0], ranges
            return
    if "," not in text:
        raise InputError(
            f"{flag} {text!r} names no clip of this reel; write it like beach.mp4@0:03-0:08, "
            "or beach.mp4 for the whole clip"
        )
    for part in text.split(","):
        yield from _parsed(part, flag, clips)


def _clips_named(name: str, clips: Collection[Path]) -> list[Path]:
    path, parts = Path(os.path.abspath(os.path.expanduser(name))), Path(name).parts  # noqa: PTH100, PTH111
    if path in clips:
        return [path]
    return [clip for clip in clips if parts and clip.parts[-len(parts) :] == parts]
