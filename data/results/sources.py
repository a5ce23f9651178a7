"""Which video a result was made from. It is the same one if its content or its place matches."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from videograph.data.cache.content import fingerprint
from videograph.data.volumes import Place

_SIGNATURES_KEPT = 4  # copies, or mounts, of one video that share a result


@dataclass(frozen=True)
class Source:
    content: str  # the hash of all its bytes
    path: str
    place: Place
    fingerprint: str
    signatures: list[str]  # of the stats of files that were found to have this content
    inode: int = 0

    @classmethod
    def of(cls, video: Path, content: str, signature: str) -> "Source":
        clues = fingerprint(video), [signature], video.stat().st_ino
        return cls(content, str(video), Place.of(video), *clues)

    def is_unchanged(self, video: str, signature: str) -> bool:
        """Whether a file is known to have this content, without reading it whole."""
        return signature in self.signatures and (
            video == self.path
            or os.stat(video).st_ino == self.inode  # noqa: PTH116 (10,000 times a run)
            or self._looks_like(video)
        )

    def has_moved(self) -> bool:
        """Whether the path no longer leads to the video."""
        return not self._looks_like(self.path)

    def seen_again(self, latest: "Source") -> "Source":
        """The record after another look. A copy elsewhere does not take the first one's place."""
        if latest.content != self.content:
            return latest
        signatures = list(dict.fromkeys(latest.signatures + self.signatures))[:_SIGNATURES_KEPT]
        is_current = latest.path == self.path or self.has_moved()
        return replace(latest if is_current else self, signatures=signatures)

    def _looks_like(self, path: str) -> bool:
        try:
            return os.path.isfile(path) and fingerprint(path) == self.fingerprint  # noqa: PTH113
        except OSError:
            return False
