"""The options that summaries and reels share, and the stages they lead to."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.cache.content import hash_file
from videograph.data.cache.entries import make_key
from videograph.data.captions import read_captions, read_cues
from videograph.data.errors import InputError
from videograph.data.files import check_writable
from videograph.data.languages import parse_language
from videograph.data.length import Length
from videograph.data.picture_size import parse_short_side
from videograph.data.records.cut import Corrections, Edits
from videograph.data.results.archive import Archive
from videograph.data.results.naming import ResultNames, query_tag
from videograph.models.sentences.checkpoint import TalkCheckpoint
from videograph.models.speech.whisper import Whisper
from videograph.models.videograph.config import USER_GUIDES
from videograph.pipeline.exports.formats import FORMATS, Format, parse_formats
from videograph.pipeline.media.toolchain import check_toolchain
from videograph.pipeline.options import CorrectionOptions, SpeechOptions, SummaryOptions
from videograph.pipeline.search.clips import clean_query
from videograph.pipeline.summary.compatibility import (
    check_fits,
    detector_for,
    open_checkpoint,
    video_features,
)
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.stages.selection import ExportSources, SelectShots


@with_options(SummaryOptions, CorrectionOptions, SpeechOptions)
class Summarize(Request):
    offered_formats: Mapping[str, Format[Any]] = FORMATS
    is_length_given = False  # for this very video, and not by a default, a setting or a folder run

    def check_settings(self) -> None:
        Length.parse(self.length)
        parse_language(self.language)
        Whisper(self.speech_model)
        _ = self.given_corrections, self.short_side
        super().check_settings()
        check_writable(Path(self.out), "--out")
        _ = self.recipe

    def check_ffmpeg(self, formats: list[str]) -> None:
        check_toolchain(needs_encoder=any(self.offered_formats[n].is_video for n in formats))

    @cached_property
    def given_corrections(self) -> Corrections:
        return Corrections.parse(self.keep, self.drop, self.audio_track)

    def corrections_after(self, stored: Corrections) -> Corrections:
        """A video's stored corrections unless they are reset, with those of this run on top."""
        made = (Corrections() if self.reset else stored).updated(self.given_corrections)
        if isinstance(made, Edits) and self.is_length_given:
            return made.at_length(self.length)
        return made

    def length_for(self, corrections: Corrections) -> str:
        return corrections.length if isinstance(corrections, Edits) else self.length

    @cached_property
    def asked_formats(self) -> list[str]:
        return parse_formats(self.formats, self.offered_formats)

    @property
    def short_side(self) -> int:
        return parse_short_side(self.size)

    @cached_property
    def clean_query(self) -> str:
        return clean_query(self.query) if self.query else ""

    @cached_property
    def recipe(self) -> str:
        """Changes with any option, checkpoint or stage version that shapes a summary."""
        return self.recipe_at(self.length)

    def recipe_at(self, length: str) -> str:
        chooser = self.chooser("", "", Corrections()).clone(length=length)
        return make_key(self.key_of([chooser, ExportSources.of(chooser)]))

    def archive(self) -> Archive:
        """A fresh view of the results in `--out`."""
        names = ResultNames(Path(self.out), query_tag(self.clean_query))
        versions = {name: kind.version for name, kind in FORMATS.items()}
        timelines = [name for name, kind in FORMATS.items() if kind.is_timeline]
        recipe = make_key(self.recipe, versions, self.short_side)
        return Archive(names, recipe, self.asked_formats, timelines)

    def chooser(
        self,
        video: str,
        content: str,
        corrections: Corrections,
        sidecars: Sequence[tuple[str, str]] = (),
    ) -> SelectShots:
        """The stage that chooses a video's shots. All the others follow from it.

        `sidecars` are the path and hash of each subtitle file beside the video.
        """
        guide, texts = self._guide
        is_for_talks = TalkCheckpoint.is_at(Path(self.checkpoint))
        checkpoint = open_checkpoint("" if is_for_talks else self.checkpoint, guide, self.detector)
        detector = detector_for(checkpoint, self.detector, self.backend)
        check_fits(checkpoint, guide, video_features(self.backend, self.detector_named(detector)))
        if (kind := checkpoint.config.guide) in USER_GUIDES and not texts:
            raise InputError(f"the {kind} guide needs its text; give it with --{kind}")
        return self.clone(
            SelectShots,
            video=video,
            content=content,
            checkpoint=str(checkpoint.path),
            talk_checkpoint=self.checkpoint if is_for_talks else "",
            detector=detector,
            texts=texts,
            query=self.clean_query,
            length=self.length_for(corrections),
            regions=max(self.regions, checkpoint.config.objects),
            corrections_json=json.dumps(asdict(replace(corrections, audio_track=0))),
            audio_track=corrections.audio_track,
            sidecars=sidecars,
            timed_captions=self._timed_captions,
        )

    @cached_property
    def _timed_captions(self) -> list[tuple[str, str]]:
        """The path and hash of the --captions file, if it is the transcript."""
        path = Path(self.captions)
        is_transcript = self.captions and not self.ignore_speech and read_cues(path)
        return [(self.captions, hash_file(path))] if is_transcript else []

    @cached_property
    def _guide(self) -> tuple[str, list[str]]:
        """The kind of guide that the options ask for, if any, and the user's own text for it."""
        title = " ".join(self.title.split())
        captions = "" if self._timed_captions and (title or self.query) else self.captions
        asked = {title and "title", captions and "sentences", self.query and "query"} - {""}
        if len(asked) > 1:
            raise InputError("--query, --title and --captions each guide the summary; give one")
        text = self.clean_query or title.encode(errors="replace").decode()
        texts = read_captions(Path(captions)) if captions else [text] if text else []
        return next(iter(asked), self.guide), texts
