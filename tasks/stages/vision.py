"""The stages that describe a video: probe, frames, regions and embeddings."""

from typing import Any

import luigi

from videograph.data.cache.content import SourceFile
from videograph.data.cache.entries import Entry, EntryWriter
from videograph.data.records.video import Timeline, VideoInfo
from videograph.data.records.vision import FrameEmbeddings, Regions
from videograph.models.detection.bottom_up import BottomUpDetector
from videograph.models.detection.owlvit import OwlVitDetector
from videograph.models.detection.patch_detector import PatchDetector
from videograph.models.runtime.encoder import Encoder
from videograph.pipeline.media import frames, probe
from videograph.pipeline.progress import Progress
from videograph.pipeline.vision import features
from videograph.pipeline.vision.encoders import AnyDetector, owlvit_on
from videograph.tasks.stages.base import AnalysisTask, Record, Stage


class Probe(Stage[VideoInfo]):
    stage, version = "probe", probe.VERSION

    @staticmethod
    def compute(source: SourceFile) -> VideoInfo:
        probe.check_readable(source.path)
        info = probe.probe(source.path)
        source.check_unchanged()
        return info


class PrepareClip(AnalysisTask):
    """Runs after the probe and before decoding, so that neither kind of failure wastes time."""

    video = luigi.Parameter()
    content = luigi.Parameter()

    activity = "Downloading and converting CLIP (first run only)"

    def requires(self) -> AnalysisTask:
        return self.clone(Probe)

    def encoder(self) -> Encoder:
        return self.frame_encoder

    def complete(self) -> bool:
        return self.encoder().is_prepared()

    def run(self) -> None:
        self.encoder().source.download()
        self.report(0.5)
        self.encoder().prepare()


class PrepareOwlVit(PrepareClip):
    activity = "Downloading and converting OWL-ViT (first run only)"
    priority = 1  # before decoding

    def requires(self) -> AnalysisTask:
        return self.clone(PrepareClip)

    def encoder(self) -> Encoder:
        return owlvit_on(self.backend)


class EncoderStage(Stage[Record]):
    """A stage that needs CLIP, or that is of no use without it."""

    def requires(self) -> list[Any]:
        return [*self.inputs(), self.clone(PrepareClip)]


class SampleFrames(EncoderStage[Timeline]):
    stage, version = "frames", frames.VERSION
    activity, cost = "Sampling frames", 30

    side = OwlVitDetector.side  # the largest that a built-in encoder takes

    def remake(self, wanted: Entry) -> None:
        self.frame_encoder.start_loading()
        super().remake(wanted)

    @staticmethod
    def compute(
        source: SourceFile, info: Probe, side: int, writer: EntryWriter, progress: Progress
    ) -> None:
        size = side, side
        frames.sample_frames(
            source.path, info.load(), size, writer, progress, source.check_unchanged
        )


class SampleLargeFrames(EncoderStage[Timeline]):
    """For the bottom-up detector, which needs more pixels, in their own shape."""

    stage, version = SampleFrames.stage, SampleFrames.version
    activity, cost = SampleFrames.activity, SampleFrames.cost

    @staticmethod
    def compute(
        source: SourceFile,
        info: Probe,
        region_detector: BottomUpDetector,
        writer: EntryWriter,
        progress: Progress,
    ) -> None:
        headers = info.load()
        size = region_detector.picture_size(headers.aspect_ratio)
        frames.sample_frames(source.path, headers, size, writer, progress, source.check_unchanged)


class EmbedGlances(EncoderStage[FrameEmbeddings]):
    stage, version = "glances", features.EMBEDDINGS_VERSION
    activity, cost = "Embedding frames", 14

    @staticmethod
    def compute(
        frames: SampleFrames,
        frame_encoder: PatchDetector,
        every_frame: bool,
        writer: EntryWriter,
        progress: Progress,
    ) -> None:
        features.embed_glances(frames.entry, frame_encoder, every_frame, writer, progress)


class EmbedGlanceCentres(EncoderStage[FrameEmbeddings]):
    """For published QD-DETR checkpoints, which were trained on the middle square of each frame."""

    stage, version = "centres", EmbedGlances.version
    activity, cost = EmbedGlances.activity, EmbedGlances.cost

    @staticmethod
    def compute(
        frames: SampleFrames,
        info: Probe,
        frame_encoder: PatchDetector,
        every_frame: bool,
        writer: EntryWriter,
        progress: Progress,
    ) -> None:
        aspect_ratio = info.load().aspect_ratio
        features.embed_glances(
            frames.entry, frame_encoder, every_frame, writer, progress, aspect_ratio
        )


class EmbedFrames(EncoderStage[FrameEmbeddings]):
    stage, version = "embeddings", features.EMBEDDINGS_VERSION
    activity, cost = "Embedding more frames", 3

    @property
    def every_change(self) -> bool:
        """Checkpoints for the other detectors were trained with every changed sample embedded."""
        return not isinstance(self.region_detector, PatchDetector)

    @staticmethod
    def compute(
        frames: SampleFrames,
        glances: EmbedGlances,
        frame_encoder: PatchDetector,
        every_change: bool,
        every_frame: bool,
        writer: EntryWriter,
        progress: Progress,
    ) -> None:
        features.embed_frames(
            frames.entry, glances.entry, frame_encoder, every_change, every_frame, writer, progress
        )


class DetectRegions(Stage[Regions]):
    stage, version = "regions", features.REGIONS_VERSION
    activity = "Detecting objects"

    @property
    def cost(self) -> float:  # type: ignore[override]
        return 0 if isinstance(self.region_detector, PatchDetector) else 25

    def requires(self) -> list[Any]:
        is_owlvit = isinstance(self.region_detector, OwlVitDetector)
        return [*self.inputs(), *([self.clone(PrepareOwlVit)] if is_owlvit else [])]

    @property
    def frames(self) -> Stage[Any]:
        """The pictures to look at or, for the patch detector, what it has already seen in them."""
        if isinstance(self.region_detector, PatchDetector):
            return self.clone(EmbedFrames)
        return self.clone(SampleFrames if self.region_detector.side else SampleLargeFrames)

    @staticmethod
    def compute(
        frames: Stage[Any],
        region_detector: AnyDetector,
        regions: int,
        every_frame: bool,
        writer: EntryWriter,
        progress: Progress,
    ) -> None:
        if isinstance(region_detector, PatchDetector):
            names = region_detector.vocabulary
            writer.put_record(features.regions_found_in(frames.entry, names, regions))
        else:
            features.detect_regions(
                frames.entry, region_detector, regions, every_frame, writer, progress
            )
