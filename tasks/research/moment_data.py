"""What training and evaluating a moment model share: finding each annotation's video and query."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import Entry, make_key
from videograph.data.datasets import moments
from videograph.data.datasets.moments import Annotation
from videograph.data.errors import InputError
from videograph.data.videos import videos_by_stem
from videograph.models.qd_detr.config import MomentConfig
from videograph.pipeline.options import MomentDataOptions
from videograph.pipeline.research.moments.evaluation import Case
from videograph.pipeline.search.clips import Clips, Query, encode_queries
from videograph.pipeline.vision.encoders import clip_on
from videograph.tasks.parameters import with_options
from videograph.tasks.stages.base import AnalysisTask, Stage
from videograph.tasks.stages.matching import EmbeddedVideo
from videograph.tasks.stages.vision import SampleFrames


@with_options(MomentDataOptions)
class MomentDataTask(AnalysisTask):
    def read(self, path: str) -> list[Annotation]:
        annotations = moments.read_annotations(Path(path))
        kept = [row for row in annotations if self.domain in ("", row.domain)]
        if not kept:
            raise InputError(f"{path!r} has nothing in the domain {self.domain!r}; check --domain")
        return kept

    def embedded(self, video: Path, framing: str) -> EmbeddedVideo:
        content = content_hash(video, Path(self.cache))
        return EmbeddedVideo.of(
            self.clone(SampleFrames, video=str(video), content=content), framing
        )

    def video_tasks(self, annotations: Sequence[Annotation], framing: str) -> list[Stage[Any]]:
        sources = map(self._source, dict.fromkeys(row.vid for row in annotations))
        return [self.embedded(path, framing).embedder for path in sources if isinstance(path, Path)]

    def data_key(self, annotations: Sequence[Annotation], framing: str) -> str:
        """Changes with any label, video or feature file."""
        sources = map(self._source, dict.fromkeys(row.vid for row in annotations))
        files = [path for s in sources if isinstance(s, list) for stream in s for path in stream]
        if self.query_features:
            files += map(self._query_file, annotations)
        labels = [
            [np.asarray(value).tolist() for value in vars(row).values()] for row in annotations
        ]
        return make_key(
            labels,
            [task.entry.key for task in self.video_tasks(annotations, framing)],
            [content_hash(path, Path(self.cache)) for path in files],
        )

    def widths(self, annotations: Sequence[Annotation]) -> tuple[int, int]:
        """Of a clip's features and of a token's."""
        source = self._source(annotations[0].vid)
        video = (
            self.clip.spec.width
            if isinstance(source, Path)
            else moments.read_video_features(source).shape[1]
        )
        if not self.query_features:
            return video, self.clip.spec.width
        return video, moments.read_query_features(self._query_file(annotations[0]))[1].shape[1]

    def cases(
        self, annotations: Sequence[Annotation], framing: str, config: MomentConfig
    ) -> list[Case]:
        videos: dict[str, Clips] = {}
        for row in annotations:
            if row.vid not in videos:
                videos[row.vid] = self._clips(row, framing, config.clip_seconds)
        if len({video.features.shape[1] for video in videos.values()}) > 1:
            raise InputError("some videos lack a stream of features; check each --features folder")
        if self.query_features:
            queries = [
                Query(*moments.read_query_features(self._query_file(a))) for a in annotations
            ]
        else:
            queries = self.encode([row.query for row in annotations], config)
        return [Case(a, videos[a.vid], q) for a, q in zip(annotations, queries, strict=True)]

    def encode(self, texts: Sequence[str], config: MomentConfig) -> list[Query]:
        """Through CLIP's text encoder, once."""
        clip = clip_on(self.backend)
        as_typed = not config.rule_anchors
        prompts = ("{}",) if as_typed else clip.spec.query_prompts
        entry = Entry(Path(self.cache), "queries", make_key(clip.source.identity, prompts, texts))
        if not entry.exists():
            queries = encode_queries(clip, texts, as_typed)
            vectors, states = np.stack([q.vector for q in queries]), [q.tokens for q in queries]
            with entry.writing() as writer:
                ends = np.cumsum(list(map(len, states)))
                writer.put(unwanted=np.stack([0 * q.vector + q.unwanted for q in queries]))
                writer.put(vectors=vectors, states=np.concatenate(states), ends=ends)
        with entry.reading() as file:
            states = np.split(file["states"][()], file["ends"][:-1])
            return list(map(Query, file["vectors"][()], states, file["unwanted"][()]))

    def _clips(self, annotation: Annotation, framing: str, clip_seconds: float) -> Clips:
        source = self._source(annotation.vid)
        if isinstance(source, Path):
            return self.embedded(source, framing).clips(clip_seconds)
        rows = moments.read_video_features(source)
        return Clips.of_published(rows, clip_seconds, annotation.duration_seconds)

    def _query_file(self, annotation: Annotation) -> Path:
        return moments.query_feature_file(Path(self.query_features), annotation.qid)

    def _source(self, vid: str) -> Path | list[list[Path]]:
        """A video, or else the files of its streams of features."""
        source = self._video_files.get(vid) or moments.video_feature_files(
            list(map(Path, self.features)), vid
        )
        if not source:
            raise InputError(
                f"no video or features are named {vid!r}; check --videos or --features"
            )
        return source

    @cached_property
    def _video_files(self) -> dict[str, Path]:
        return {
            name: path
            for folder in self.videos
            for name, path in videos_by_stem(Path(folder)).items()
        }
