"""The reel that a person collects from hits, in any order, and the task that exports it."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi

from videograph.data.access import Readers
from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError
from videograph.data.files import check_writable
from videograph.data.picture_size import parse_short_side
from videograph.data.records.cut import Cut, Piece, Range
from videograph.data.results.cuts import CutChangedError, StoredCut, holding_cut, read_cut
from videograph.data.results.folder import ResultFolder
from videograph.data.results.history import History
from videograph.data.results.receipt import Receipt
from videograph.data.sidecars import Sidecars
from videograph.data.videos import RESULT_SUFFIX
from videograph.pipeline.exports.collected import COLLECTED_FORMATS, CollectedReel
from videograph.pipeline.exports.excerpts import Excerpt
from videograph.pipeline.media.toolchain import check_toolchain
from videograph.pipeline.options import CutOptions, SpeechOptions
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.requests.open_cut import OpenCut
from videograph.tasks.stages.speech import Transcribe
from videograph.tasks.stages.vision import Probe, SampleFrames

FOLDER_NAME = f"collected.hits{RESULT_SUFFIX}"  # under --out
_OWNER_ONLY = Readers(is_public=False)  # its labels quote videos that may be private


class OpenCollection(OpenCut):
    def __init__(self, out: Path, history: History) -> None:
        super().__init__(out / FOLDER_NAME, history, _OWNER_ONLY)

    @property
    def pieces(self) -> list[Piece]:
        return list(self.stored.cut.pieces)

    def add(self, piece: Piece) -> None:
        """At the end, unless it is in already. It undoes no one's work, so it needs no revision."""
        while _footage_of(piece) not in map(_footage_of, self.pieces):
            with suppress(CutChangedError):
                self._keep([*self.pieces, piece])
            self.stored = read_cut(self.folder)

    def move(self, number: int, to_number: int) -> None:
        pieces = self.pieces
        moved = pieces.pop(self._checked(number))
        pieces.insert(self._checked(to_number), moved)
        self._keep(pieces)

    def remove(self, number: int) -> None:
        pieces = self.pieces
        del pieces[self._checked(number)]
        self._keep(pieces)

    def clear(self) -> None:
        self._keep([])

    def _checked(self, number: int) -> int:
        if not 0 <= number < len(self.pieces):
            raise InputError(f"there is no piece {number + 1}; reload the page")
        return number

    def _keep(self, pieces: list[Piece]) -> None:
        self._save(StoredCut(Cut(tuple(pieces))))


def _footage_of(piece: Piece) -> tuple[str, float, float]:
    return piece.source, piece.start_seconds, piece.end_seconds


@with_options(CutOptions, SpeechOptions)
class ExportCollection(Request):
    format = luigi.ChoiceParameter(choices=COLLECTED_FORMATS)
    revision = luigi.Parameter(description="of the reel as its maker saw it")
    videos = luigi.DictParameter(description="where each source is now, by its content")

    activity, cost = "Exporting", 20

    def plan(self) -> list[Any]:
        self.check_settings()
        check_writable(Path(self.out), "--out")
        check_toolchain(needs_encoder=self._has_video)
        kinds = [Probe, SampleFrames, *([Transcribe] if self._has_video else [])]
        return [self._stage(kind, content) for content in self.videos for kind in kinds]

    def is_done(self) -> bool:
        return self.has_run

    def finish(self) -> None:
        folder, cut = self._folder, self._unchanged_cut()
        stale = {name: self._keys[name] for name in folder.stale_names(self._keys)}
        reel = CollectedReel(
            cut,
            self._excerpt,
            lambda content: self._stage(Transcribe, content).load(),
            parse_short_side(self.size),
        )
        with folder.drafting() as drafts:
            for name in stale:
                COLLECTED_FORMATS[name].write(reel, drafts / name, self.report)
            for content in self.videos:
                self._stage(Probe, content).source.check_unchanged()
            receipt = Receipt(recipe=make_key(self._keys), edition=uuid.uuid4().hex)
            with holding_cut(folder.path):
                self._unchanged_cut()
                folder.publish(drafts, stale, Readers.of(self.videos.values()), receipt)

    def report(self, share: float) -> None:
        self._unchanged_cut()
        super().report(share)

    def _unchanged_cut(self) -> Cut:
        stored = read_cut(self._folder.path)
        if stored.revision != self.revision:
            raise InputError("the reel was changed while it was exported; export it again")
        return stored.cut

    def _excerpt(self, content: str, spans: Sequence[Range]) -> Excerpt:
        info, timeline = (self._stage(kind, content).load() for kind in (Probe, SampleFrames))
        return Excerpt(Path(self.videos[content]), info, timeline, spans)

    def _stage(self, kind: type, content: str) -> Any:
        video = self.videos[content]
        sidecars = {"sidecars": Sidecars().with_hashes(video)} if kind is Transcribe else {}
        return self.clone(kind, video=video, content=content, **sidecars)

    @cached_property
    def _folder(self) -> ResultFolder:
        return ResultFolder(Path(self.out, FOLDER_NAME), Path(self.out))

    @property
    def _has_video(self) -> bool:
        return any(
            COLLECTED_FORMATS[name].is_video for name in self._folder.stale_names(self._keys)
        )

    @cached_property
    def _keys(self) -> dict[str, str]:
        """For each format that is asked for or already there, the key of all that shapes it."""
        return {
            name: make_key(
                kind.version, self.revision, self.size if kind.is_video else dict(self.videos)
            )
            for name, kind in COLLECTED_FORMATS.items()
            if name in (self.format, *self._folder.present_exports())
        }
