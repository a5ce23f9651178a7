"""TrainMoments: trains QD-DETR on annotations and spliced clips, and writes a checkpoint."""

from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from videograph.data.cache.entries import make_key
from videograph.data.datasets.moments import Annotation, read_clip_captions, read_keywords
from videograph.data.errors import InputError
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.models.qd_detr.config import MomentConfig
from videograph.pipeline.options import TrainMomentsOptions
from videograph.pipeline.research.moments.settings import (
    TRAINING_VERSION,
    MomentTraining,
    make_settings,
)
from videograph.pipeline.search.compatibility import moment_features
from videograph.pipeline.vision.encoders import clip_on
from videograph.tasks.parameters import with_options
from videograph.tasks.research.moment_data import MomentDataTask
from videograph.tasks.research.training import Training

if TYPE_CHECKING:
    from videograph.pipeline.research.moments.samples import CaptionedClips, MomentData

_FRAMING = "whole"


@with_options(TrainMomentsOptions)
class TrainMoments(MomentDataTask, Training):
    kind = MomentCheckpoint

    def needs(self) -> list[Any]:
        self.settings()
        annotations = [row for group in self._sets.values() for row in group]
        clips = [self.embedded(path, _FRAMING).embedder for path in self._captions]
        return [*self.video_tasks(annotations, _FRAMING), *clips]

    def key(self) -> str:
        return self._key

    def train(self) -> tuple[Any, Any, dict[str, str], dict[str, Any]]:
        from videograph.pipeline.research.moments.trainer import train

        config, settings = self.settings()
        data, device = self.moment_data(config), self.backend.device
        trained = train(config, settings, data, self.seed, device, self.state_path(), self.report)
        record = {
            "queries": sum(map(len, data.sets)),
            "keywords": len(data.keywords),
            "spliced_clips": len(self._captions),
            "validation_queries": sum(map(len, data.validation)),
            "settings": vars(settings),
        }
        features = moment_features(clip_on(self.backend), from_videos=bool(self.needs()))
        return trained, trained.module.config, features, record

    def moment_data(self, config: MomentConfig) -> "MomentData":
        from videograph.pipeline.research.moments.samples import MomentData

        sets, validation = (
            [self.cases(self._sets[path], _FRAMING, config) for path in paths]
            for paths in (self.annotations, self.validation)
        )
        keywords = self.cases(self._keywords, _FRAMING, config) if self._keywords else []
        return MomentData(sets, self._captioned_clips(config), validation, keywords)

    def settings(self) -> tuple[MomentConfig, MomentTraining]:
        if not self.annotations and not self.clips:
            raise InputError("there is nothing to train on; give --annotations or --clips")
        widths = set(map(self.widths, self._sets.values()))
        spec = self.clip.spec
        if len(widths | ({(spec.width, spec.width)} if self.clips else set())) > 1:
            raise InputError("the sets have features of different widths; train on one kind")
        video, text = widths.pop() if widths else (spec.width, spec.width)
        return make_settings(
            self.preset,
            self.set,
            video_width=video,
            text_width=text,
            match_cosine=spec.scale.match,
            match_spread=spec.scale.match_spread,
            picture_distance=spec.scale.distance,
        )

    def _captioned_clips(self, config: MomentConfig) -> "CaptionedClips | None":
        from videograph.pipeline.research.moments.samples import CaptionedClips

        if not self.clips:
            return None
        clips = [self.embedded(path, _FRAMING) for path in self._captions]
        captions = [text for texts in self._captions.values() for text in texts]
        queries = iter(self.encode(captions, config))
        return CaptionedClips(
            [clip.embeddings().per_sample() for clip in clips],
            [clip.frames.load().cut_seconds for clip in clips],
            [list(islice(queries, len(texts))) for texts in self._captions.values()],
        )

    @cached_property
    def _sets(self) -> dict[str, list[Annotation]]:
        sets = {path: self.read(path) for path in (*self.annotations, *self.validation)}
        for path, rows in sets.items():
            if any(a.windows is None and a.ratings is None for a in rows):
                raise InputError(f"{path!r} has queries with no labels; give relevant_windows")
        return sets

    @cached_property
    def _keywords(self) -> list[Annotation]:
        """Only those of the training videos, so that one file can describe a whole data set."""
        trained_on = {row.vid for path in self.annotations for row in self._sets[path]}
        listed = read_keywords(Path(self.keywords)) if self.keywords else []
        return [row for row in listed if row.vid in trained_on]

    @cached_property
    def _captions(self) -> dict[Path, list[str]]:
        return read_clip_captions(Path(self.clips)) if self.clips else {}

    @cached_property
    def _key(self) -> str:
        sets = [
            [self.data_key(self._sets[path], _FRAMING) for path in paths]
            for paths in (self.annotations, self.validation)
        ]
        clips = [
            (self.embedded(p, _FRAMING).embedder.entry.key, texts)
            for p, texts in self._captions.items()
        ]
        keywords = [(row.vid, row.query) for row in self._keywords]
        return make_key(
            TRAINING_VERSION, sets, clips, keywords, list(map(vars, self.settings())), self.seed
        )
