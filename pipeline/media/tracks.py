"""Which of a video's sound tracks are heard when the user names none.

Cameras and screen recorders keep each microphone on a track, and those belong together. Discs and
broadcasts offer alternatives (languages, commentary, surround), of which one is played.
"""

from collections.abc import Sequence

from videograph.pipeline.media.ffprobe import Stream
from videograph.pipeline.media.segments import SEGMENTED_CONTAINERS

_EXTRA_ROLES = ("comment", "dub", "hearing_impaired", "visual_impaired", "descriptions")


def choose_tracks(tracks: Sequence[Stream], container: str) -> tuple[int, list[int], list[int]]:
    """Numbers from 1: the main track, those to mix with it, and those to try if all are silent."""
    if not tracks:
        return 0, [], []
    numbered = dict(enumerate(tracks, start=1))
    main = next((n for n, track in numbered.items() if track["disposition"]["default"]), 1)
    others = [number for number in numbered if number != main and not _is_extra(numbered[number])]
    # Muxers flag the first track of their own accord, so only a later default is a choice.
    offers_alternatives = main != 1 or container in SEGMENTED_CONTAINERS
    mixed = [
        number
        for number in others
        if not offers_alternatives and _belong_together(numbered[main], numbered[number])
    ]
    return main, mixed, [number for number in others if number not in mixed]


def _is_extra(track: Stream) -> bool:
    title = track.get("tags", {}).get("title", "").lower()
    return "commentary" in title or any(track["disposition"].get(role) for role in _EXTRA_ROLES)


def _belong_together(main: Stream, other: Stream) -> bool:
    is_surround = any(t["channels"] > 2 and has_layout(t) for t in (main, other))
    same_codec = main["codec_name"] == other["codec_name"]
    return same_codec and _language(main) == _language(other) and not is_surround


def has_layout(track: Stream) -> bool:
    """Whether the channels are known to be for speakers, and so can be mixed down as surround."""
    layout = track.get("channel_layout", "unknown")
    is_standard = not any(word in layout for word in ("unknown", "ambisonic", "channels"))
    return track["channels"] <= 2 or is_standard


def _language(track: Stream) -> str:
    return track.get("tags", {}).get("language", "und")
