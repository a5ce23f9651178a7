"""From a video's id, which is the hash of its content, to its file."""

from functools import cached_property, lru_cache
from pathlib import Path

from videograph.data.cache.content import content_hash
from videograph.data.videos import find_videos
from videograph.pipeline.media.probe import probe
from videograph.pipeline.preview import Playable
from videograph.tasks.web.errors import NotFoundError


class Videos:
    def __init__(self, path: Path | None, cache: Path) -> None:
        self._path, self._cache = path, cache
        self.playable = lru_cache(self._playable)

    @cached_property
    def paths(self) -> dict[str, Path]:
        if self._path is None:
            return {}
        found = find_videos(self._path) if self._path.is_dir() else [self._path]
        return {content_hash(path, self._cache): path for path in found}

    def path(self, video_id: str) -> Path:
        if video_id not in self.paths:
            raise NotFoundError("that video is not in the library; search again")
        return self.paths[video_id]

    def _playable(self, video_id: str) -> Playable:
        from videograph.pipeline.media.probe import keyframes_before

        path = self.path(video_id)
        info = probe(path)
        origin, _ = keyframes_before(path, info, [0])
        return Playable.of(path, info, info.declared_seconds or 0, origin, ())
