"""From a video's id, which is the hash of its content, to its file. Only the library is asked."""

from pathlib import Path

from videograph.data.library.contents import LibraryVideo
from videograph.data.library.store import Library
from videograph.pipeline.preview import Playable
from videograph.tasks.web.errors import ConflictError, NotFoundError

UNKNOWN = "that video is not in the library, or was moved or deleted; index its folder again"


class Videos:
    def __init__(self, library: Library) -> None:
        self.library = library

    def get(self, video_id: str) -> LibraryVideo:
        if video := self.library.video(video_id):
            return video
        raise NotFoundError(UNKNOWN)

    def path(self, video_id: str) -> Path:
        return _online_path(self.get(video_id))

    def playable(self, video_id: str) -> Playable:
        video = self.get(video_id)
        clock = video.duration_seconds, video.outline.origin_seconds, video.outline.joins
        return Playable.of(_online_path(video), video.info, *clock)


def _online_path(video: LibraryVideo) -> Path:
    if video.path is None:
        place = video.places[0]
        raise ConflictError(f"{place.path.name!r} is offline; plug in {place.drive!r}")
    return video.path
