"""From a video's id, which is the hash of its content, to its file. Only the library is asked."""

from pathlib import Path

from videograph.data.library.contents import LibraryVideo
from videograph.data.library.store import Library
from videograph.pipeline.preview import Playable
from videograph.tasks.web.errors import ConflictError, NotFoundError

UNKNOWN = "that video is not in the library, or was moved or deleted; index its folder again"
_PLAYABLES_KEPT = 64


class Videos:
    def __init__(self, library: Library) -> None:
        self.library = library
        self._playables: dict[tuple[str, Path], Playable] = {}

    def get(self, video_id: str) -> LibraryVideo:
        if video := self.library.video(video_id):
            return video
        raise NotFoundError(UNKNOWN)

    def path(self, video_id: str) -> Path:
        return _online_path(self.get(video_id))

    def playable(self, video_id: str) -> Playable:
        """The last few are remembered, since a browser asks again at each seek."""
        video = self.get(video_id)
        path = _online_path(video)
        if (playable := self._playables.get((video_id, path))) is None:
            if len(self._playables) >= _PLAYABLES_KEPT:
                self._playables.clear()
            clock = video.duration_seconds, video.outline.origin_seconds, video.outline.joins
            playable = self._playables[video_id, path] = Playable.of(path, video.info, *clock)
        return playable


def _online_path(video: LibraryVideo) -> Path:
    if video.path is None:
        place = video.places[0]
        raise ConflictError(f"{place.path.name!r} is offline; plug in {place.drive!r}")
    return video.path
