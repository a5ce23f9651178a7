"""What training and evaluation share: the user's data, its feature tasks, and the recipe."""

from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import make_key
from videograph.data.datasets.reading import read_dataset
from videograph.data.datasets.records import Item
from videograph.data.errors import InputError
from videograph.data.sidecars import Sidecars
from videograph.models.videograph.config import USER_GUIDES, NetworkConfig
from videograph.pipeline.options import SummaryDataOptions
from videograph.pipeline.research.summaries.examples import Example
from videograph.pipeline.research.summaries.settings import TRAINING_VERSION, Recipe, make_recipe
from videograph.pipeline.research.summaries.spliced import AnalysedClip, spliced_examples
from videograph.pipeline.summary import scoring
from videograph.pipeline.summary.compatibility import stored_features, video_features
from videograph.pipeline.vision.encoders import AnyDetector
from videograph.tasks.parameters import with_options
from videograph.tasks.stages.base import AnalysisTask, Stage, stages_in
from videograph.tasks.stages.scoring import FindShots, ScorerSources, word_vectors
from videograph.tasks.stages.selection import MaterialSources
from videograph.tasks.stages.speech import Transcribe
from videograph.tasks.stages.vision import SampleFrames


class Corpus:
    """The items of some data sets, and the tasks that give each its features."""

    def __init__(self, task: "DataTask") -> None:
        paths = map(Path, task.data)
        self.items = [item for path in paths for item in read_dataset(path, task.guide == "query")]
        if not self.items:
            raise InputError("there is no data; name a folder or file with --data")
        widths = {item.stored and item.stored.vectors.shape[1] for item in self.items}
        if len(widths) > 1:
            raise InputError(
                "--data mixes features of different kinds; give videos or like HDF5 files"
            )
        self.stored_width = widths.pop()
        self.is_spliced = any(item.captions for item in self.items)
        if self.is_spliced and not (task.guide == "query" and all(i.captions for i in self.items)):
            raise InputError(
                "captioned clips train the query guide; give them alone, with --guide query"
            )
        self._task = task

    def features(self) -> dict[str, str]:
        width = self.stored_width
        return (
            stored_features(width)
            if width
            else video_features(self._task.backend, self._task.region_detector)
        )

    def tasks(self, item: Item, config: NetworkConfig) -> list[Stage[Any]]:
        if item.stored:
            return []
        sources = self._sources(item, config)
        return [*stages_in(sources), sources.frames.clone(FindShots)]

    def material(self, item: Item, config: NetworkConfig) -> MaterialSources:
        """What the selection would choose from, apart from the scores."""
        frames, sidecars = (
            self._sources(item, config).frames,
            Sidecars().with_hashes(str(item.video)),
        )
        return MaterialSources.of(frames.clone(Transcribe, sidecars=sidecars), is_scored=False)

    def key(self, config: NetworkConfig) -> str:
        """Changes with any item's features or labels."""
        keys = [[t.entry.key for t in self.tasks(item, config)] for item in self.items]
        return make_key(scoring.VERSION, keys, [item.digest() for item in self.items])

    @lru_cache(maxsize=1)  # noqa: B019 (the folds of a run share one copy, and no more is kept)
    def examples(self, config: NetworkConfig) -> list[Example]:
        if not self.is_spliced:
            return [self._example(item, config) for item in self.items]
        vocabulary = word_vectors(self._task)
        clips = [self._analysed(item, config) for item in self.items]
        return spliced_examples(clips, len(clips), config, vocabulary)

    def _analysed(self, item: Item, config: NetworkConfig) -> AnalysedClip:
        sources = self._sources(item, config)
        assert sources.guide
        return AnalysedClip(
            item,
            sources.frames.load(),
            sources.regions.load(),
            sources.embeddings.load(),
            sources.guide.load().rows,
        )

    def _example(self, item: Item, config: NetworkConfig) -> Example:
        if item.stored:
            return Example.of_stored(item)
        sources = self._sources(item, config)
        return Example.of_video(
            item,
            sources.load(config),
            sources.embeddings.load().per_sample(),
            sources.frames.load(),
            sources.frames.clone(FindShots).load(),
        )

    def _sources(self, item: Item, config: NetworkConfig) -> ScorerSources:
        if item.video is None:
            raise InputError(
                f"the {item.dataset} data has labels for {item.name!r} and no such video; "
                "put the videos in its folder, or give its HDF5 file"
            )
        texts = item.captions or ((item.title,) if item.title else ())
        if config.guide in USER_GUIDES and not texts:
            raise InputError(f"{item.name!r} has no title; add one, or use another --guide")
        frames = self._task.clone(
            SampleFrames,
            video=str(item.video),
            content=content_hash(item.video, Path(self._task.cache)),
            detector=self._task.detector_name,
            regions=max(self._task.regions, config.objects),
        )
        return ScorerSources.of(frames, config.guide, texts if config.guide in USER_GUIDES else ())


@with_options(SummaryDataOptions)
class DataTask(AnalysisTask):
    @cached_property
    def detector_name(self) -> str:
        return self.detector

    @property
    def region_detector(self) -> AnyDetector:
        return self.detector_named(self.detector_name)

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self)

    @cached_property
    def recipe(self) -> Recipe:
        recipe = make_recipe(self.preset, self.guide or "words", self.objective, self.set)
        width = self.corpus.stored_width
        if width and self.guide not in ("", "none"):
            raise InputError("an HDF5 file has no words or pictures to guide by; use --guide none")
        if width:
            return recipe.for_stored_features(width)
        object_width, clip_width = self.region_detector.feature_width, self.clip.spec.width
        network = replace(recipe.network, object_width=object_width, clip_width=clip_width)
        return Recipe(network, recipe.training)

    def training_key(self) -> str:
        corpus = self.corpus.key(self.recipe.network)
        return make_key(TRAINING_VERSION, corpus, self.recipe.as_dict())

    def feature_tasks(self, config: NetworkConfig) -> list[Any]:
        return [task for item in self.corpus.items for task in self.corpus.tasks(item, config)]

    def check_labelled(self, items: list[Item], remedy: str) -> None:
        for item in items:
            if item.labels is None:
                raise InputError(f"{item.name!r} has no labels; {remedy}")

    def check_trainable(self) -> None:
        if self.recipe.training.objective != "unsupervised" and not self.corpus.is_spliced:
            remedy = "give labelled --data, or use --objective unsupervised"
            self.check_labelled(self.corpus.items, remedy)
