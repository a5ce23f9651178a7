"""What systems, editors and cameras leave among a person's videos.

Skipping a real video is worse than summarizing a copy. So a folder is known only by a name that a
person would not choose, or by where it lies, and a proxy only when its original is there too.
"""

import re
from collections.abc import Sequence

_ANY_NAME = "[^/]*"
# Each pattern matches the end of a folder's path, in any case.
_CLUTTER_FOLDERS = (
    # Previews, recycle bins and snapshots of Synology, QNAP, Asustor and NetApp servers
    "@eaDir|#recycle|#snapshot|@sharesnap|@Recycle|@Recently-Snapshot|@Transcode|@__thumb|~snapshot",
    # Operating systems. Windows XP's bin has a folder for each account.
    r"\$RECYCLE\.BIN|RECYCLER/S-1-[\d-]+|System Volume Information|lost\+found",
    "__MACOSX|Network Trash Folder",
    # Premiere Pro and Lightroom
    rf"Adobe Premiere Pro (Video Previews|Preview Files)|{_ANY_NAME}\.lrdata",
    # Final Cut Pro, iMovie and Photos, whose libraries also hold the originals
    rf"{_ANY_NAME}\.(fcpbundle|imovielibrary)/{_ANY_NAME}/(Render Files|Transcoded Media)",
    rf"Final Cut (Proxy|Optimized) Media|{_ANY_NAME}\.fcpcache",
    rf"{_ANY_NAME}\.photoslibrary/(resources|private)",
    # DaVinci Resolve, Blender and Plex
    "CacheClip|ProxyMedia|OptimizedMedia|BL_proxy|Plex Versions",
)
_CLUTTER_FOLDER = re.compile(f"(^|/)({'|'.join(_CLUTTER_FOLDERS)})$", re.IGNORECASE)

# A proxy's path and its original's, in lower case and without their suffixes.
_PROXY_TO_ORIGINAL = (
    (re.compile(r"(^|/)prox(?:y|ies)/([^/]+?)(?:[_ .-]proxy)?$"), r"\1\2"),  # Premiere, Blackmagic
    (re.compile(r"[_ .-]proxy$"), ""),
    (re.compile(r"(^|/)sub/([^/]+)s\d\d$"), r"\1clip/\2"),  # Sony
    (re.compile(r"(^|/)lrv(_\d{8}_\d{6})_\d\d(_\d+)$"), r"\1vid\2_00\3"),  # Insta360
)
_PROXY_HINT = re.compile("prox|sub/|lrv_", re.IGNORECASE)  # spares most names the patterns above


def is_clutter_folder(path: str) -> bool:
    return bool(_CLUTTER_FOLDER.search(path))


def proxies_among(paths: Sequence[str]) -> set[str]:
    """The videos that are small copies of others in the list."""
    suspects = list(filter(_PROXY_HINT.search, paths))
    stems = set(map(_stem, paths)) if suspects else set()
    return {
        path
        for path in suspects
        for pattern, replacement in _PROXY_TO_ORIGINAL
        if pattern.search(_stem(path)) and pattern.sub(replacement, _stem(path)) in stems
    }


def _stem(path: str) -> str:
    return path.lower().rpartition(".")[0]
