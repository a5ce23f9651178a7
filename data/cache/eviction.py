"""Measuring and pruning the cache. Only files with our own names in our own places are touched."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from videograph.data.errors import InputError
from videograph.data.locks import sweep

_OURS = re.compile(r"[^/]+/[0-9a-f]{2}/[0-9a-f]{32}\.v\d+(\.h5)?")
_BULKY = ("pictures", "sound")  # large, and needed only to redo a stage
_SIZE_UNITS = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12}
_AGE_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


@dataclass(frozen=True)
class CachedFile:
    path: Path
    stage: str
    size: int
    used_at: float


def cached_files(cache: Path) -> list[CachedFile]:
    files = []
    for path in cache.glob("[!.]*/??/*.v*"):  # hidden scratch folders come and go
        if _OURS.fullmatch("/".join(path.parts[-3:])):
            with suppress(FileNotFoundError):  # another process may be pruning
                stat = path.lstat()
                used_at = max(stat.st_atime, stat.st_mtime)
                files.append(CachedFile(path, path.parts[-3], stat.st_size, used_at))
    return files


def prune(cache: Path, max_bytes: float, max_age_seconds: float = float("inf")) -> int:
    """Gives the bytes freed. Pictures and sound go first, then whatever was used longest ago."""
    sweep(cache)
    files = sorted(cached_files(cache), key=lambda file: (file.stage not in _BULKY, file.used_at))
    oldest = time.time() - max_age_seconds
    left = total = sum(file.size for file in files)
    for file in sorted(files, key=lambda file: file.used_at >= oldest):
        if file.used_at >= oldest and left <= max_bytes:
            break
        file.path.unlink(missing_ok=True)
        left -= file.size
    return total - left


def parse_size(text: str, flag: str) -> float:
    units = _SIZE_UNITS | {name[0]: value for name, value in _SIZE_UNITS.items()}
    return _parse(text, units, f"{flag} {text!r} is not a size; write it like 500MB or 20GB")


def parse_age(text: str, flag: str) -> float:
    return _parse(text, _AGE_UNITS, f"{flag} {text!r} is not an age; write it like 12h, 30d or 8w")


def format_size(size: float) -> str:
    unit = max(
        (u for u in _SIZE_UNITS if _SIZE_UNITS[u] <= max(size, 1)), key=_SIZE_UNITS.__getitem__
    )
    return f"{size / _SIZE_UNITS[unit]:.{0 if unit == 'b' else 1}f} {unit.upper()}"


def _parse(text: str, units: dict[str, int], complaint: str) -> float:
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) *([a-z]*)", text.strip().lower())
    if not match or (match[2] not in units and float(match[1])):
        raise InputError(complaint)
    return float(match[1]) * units.get(match[2], 0)
