"""Which cut a run gives one video: the stored pieces, or a new selection with its corrections."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from videograph.data.cache.entries import make_key
from videograph.data.records.cut import Corrections, Cut, Edits, Range
from videograph.data.results.cuts import StoredCut
from videograph.tasks.requests.summarize import Summarize
from videograph.tasks.stages.selection import ExportSources, SelectShots


class CutChoice:
    """`sidecars` are the path and hash of each subtitle file. `for_index` marks a folder run."""

    def __init__(
        self,
        request: Summarize,
        video: Path,
        content: str,
        sidecars: Sequence[tuple[str, str]],
        stored: StoredCut,
        for_index: bool,
    ) -> None:
        self._request, self._content = request, content
        self._stored, self._for_index = stored, for_index
        self._earlier = stored.cut.corrections_of(content)
        self._current = request.corrections_after(self._earlier)
        # This one chooses as if there had been no cut before.
        self._first_chooser = request.chooser(str(video), content, self._current, sidecars)
        self.sources = ExportSources.of(self._first_chooser)

    @cached_property
    def chooser(self) -> SelectShots:
        return self._first_chooser.clone(earlier_pieces=self._earlier_pieces)

    @cached_property
    def key(self) -> str:
        """Of all that the pieces depend on."""
        return self._key_with(self._current)

    @property
    def reuses_pieces(self) -> bool:
        """Another machine might choose a little differently, and the files must agree."""
        return self._is_pinned or (self._stored.key == self.key and not self._request.force)

    def load(self) -> StoredCut:
        """Unless the pieces are reused, the chooser must have run."""
        others = {} if self._request.reset else self._stored.cut.corrections
        by_source = {**others, self._content: self._current}
        corrections = {source: made for source, made in by_source.items() if made}
        if self.reuses_pieces:
            cut = replace(self._stored.cut, corrections=corrections)
        else:
            cut = Cut.of(self._content, self.chooser.load(), corrections)
        return StoredCut(cut, self.key, self.chooser.length)

    @property
    def _is_pinned(self) -> bool:
        """Whether the stored pieces are a person's, which no option or new model may change."""
        if not self._stored.cut.spans_of(self._content):
            return False
        if isinstance(self._current, Edits):
            return replace(self._earlier, audio_track=self._current.audio_track) == self._current
        # An inherited summary may hide ranges that were dropped, so a folder run adds nothing.
        return self._for_index and self._current.is_inherited

    @property
    def _earlier_pieces(self) -> list[Range]:
        """The cut that the user saw, if all that has changed since is that more was dropped."""
        request = self._request
        if request.reset or request.given_corrections.keep or not self._current.drop:
            return []
        if isinstance(self._earlier, Edits):
            is_rest_unchanged = self._earlier.length == request.length_for(self._current)
        else:
            is_rest_unchanged = self._stored.key == self._key_with(self._earlier)
        return self._stored.cut.spans_of(self._content) if is_rest_unchanged else []

    def _key_with(self, corrections: Corrections) -> str:
        request, length = self._request, self._request.length_for(corrections)
        recipe = request.recipe if length == request.length else request.recipe_at(length)
        heard = self.sources.transcript.entry.key  # it follows the subtitle files
        return make_key(recipe, self._content, request.key_of(corrections), heard)
