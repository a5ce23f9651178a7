"""The library as a collection to search: its shortlists, for the picture and for speech."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from videograph.data.filters import Filters
from videograph.data.library.contents import Contents
from videograph.data.library.store import Library
from videograph.data.library.vectors import Block
from videograph.data.records.passages import Passages
from videograph.data.records.search import PICTURE, SPEECH
from videograph.pipeline.library.seen import RoughJudge
from videograph.pipeline.library.spoken import likeliest_speakers
from videograph.pipeline.search.clips import Clips
from videograph.pipeline.search.spoken.hits import SpokenQuery

# The more videos there are, the closer the best ones lie. So past this many, more is read.
_SMALL_LIBRARY_VIDEOS = 1000
_GROWTH_POWER = 0.4  # ten times the videos read two and a half times as much
_BLOCKS_READ_A_VIDEO = 20  # to check the sketches' guesses, for each video that is asked for
_SPARE_VIDEOS = 3  # times as many as are asked for, since the judge is rough
_MOST_BLOCKS_OF_ONE = 4  # that are read from one video


class LibraryCollection:
    """The videos that pass some filters, and have not been deleted from a mounted drive."""

    def __init__(
        self,
        library: Library,
        contents: Contents,
        filters: Filters,
        judge: RoughJudge | None = None,
    ) -> None:
        """With no `judge`, blocks are ordered by their best picture alone."""
        self._library, self._contents, self._judge = library, contents, judge
        self._chosen = library.chosen(contents, filters)
        self._growth = max(1, len(self._chosen) / _SMALL_LIBRARY_VIDEOS) ** _GROWTH_POWER

    def pictured(self, direction: np.ndarray, count: int) -> Sequence[int]:
        """The sketches guess at the best blocks, and the vectors in those decide."""
        direction = (self._judge.direction if self._judge else direction).astype(np.float32)
        guessed = self._guessed_blocks(direction)
        best: dict[int, float] = {}
        found: list[int] = []
        size = round(_BLOCKS_READ_A_VIDEO * count * self._growth)
        wanted = round(count * self._growth * _SPARE_VIDEOS) if self._judge else count
        while batch := list(islice(guessed, size)):
            blocks = (self._contents.block(*place) for place in batch)
            for (video, _), merit in zip(batch, self._merits(blocks, direction), strict=True):
                best[video] = max(merit, best.get(video, -np.inf))
            found = self._present(sorted(best, key=lambda video: -best[video]), wanted)
            if len(found) >= count:
                break
        return found

    def spoken(self, query: SpokenQuery, count: int) -> Sequence[int]:
        videos = likeliest_speakers(self._contents, self._library.sketches[SPEECH], query)
        chosen = videos[np.isin(videos, self._chosen)].tolist()
        return self._present(chosen, round(count * self._growth))

    def clips(self, key: int) -> Clips:
        return clips_in(self._contents, key)

    def passages(self, key: int) -> Passages:
        return self._contents.passages(key)

    def _merits(self, blocks: Iterable[Block], direction: np.ndarray) -> list[float]:
        if self._judge:
            return self._judge.log_odds(blocks).tolist()
        return [block.products(direction[None]).max() for block in blocks]

    def _guessed_blocks(self, direction: np.ndarray) -> Iterator[tuple[int, int]]:
        """The video and the number of each block, best first."""
        guesses = self._library.sketches[PICTURE].guess(self._contents.connection, direction)
        totals, counts = (np.bincount(guesses.videos, by) for by in (guesses.centres, None))
        means = totals[guesses.videos] / counts[guesses.videos]
        order = np.argsort(
            (self._judge.mean_weight if self._judge else 0) * means - guesses.products
        )
        taken: Counter[int] = Counter()
        for index in order[np.isin(guesses.videos[order], self._chosen)]:
            taken[video := int(guesses.videos[index])] += 1
            if taken[video] <= _MOST_BLOCKS_OF_ONE:
                yield video, int(guesses.numbers[index])

    def _present(self, videos: Iterable[int], count: int) -> list[int]:
        """The first ones that still have a place. Only their files are looked for."""
        found: dict[int, None] = {}
        for video in videos:
            if self._contents.places(video):
                found[video] = None
            if len(found) == count:
                break
        return list(found)


def clips_in(contents: Contents, video: int) -> Clips:
    outline = contents.outline(video)
    return Clips(contents.vectors(video), 1.0, outline.duration_seconds, outline.cut_seconds)
