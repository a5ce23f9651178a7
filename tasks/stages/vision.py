"""The tasks that describe a video: probe, frames, regions and embeddings."""

from functools import partial
from pathlib import Path
from typing import Any

import luigi

from videograph.data.cache.content import check_unchanged
from videograph.data.cache.entries import Entry, EntryWriter
from videograph.data.records.video import VideoInfo
from videograph.models.detection.bottom_up import BottomUpDetector
from videograph.models.detection.detector import Detector
from videograph.models.runtime.encoder import Encoder
from videograph.pipeline.media import frames, probe
from videograph.pipeline.vision import features
from videograph.pipeline.vision.encoders import clip_on, detector_on
from videograph.tasks.stages.base import AnalysisTask, Stage
from videograph.tasks.stages.parameters import PathParameter


class Probe(Stage):
    stage, version = "probe", probe.VERSION

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        probe.check_readable(Path(self.video))
        writer.put_record(probe.probe(Path(self.video)))
        check_unchanged(Path(self.video), Path(self.cache), self.content)


class PrepareClip(AnalysisTask):
    """Runs after the probe and before decoding, so that neither kind of failure wastes time."""

    video = PathParameter()
    content = luigi.Parameter()

    activity = "Downloading and converting CLIP (first run only)"

    def requires(self) -> AnalysisTask:
        return self.clone(Probe)

    def encoder(self) -> Encoder:
        return clip_on(self.backend)

    def complete(self) -> bool:
        return self.encoder().is_prepared()

    def run(self) -> None:
        self.encoder().source.download()
        self.report(0.5)
        self.encoder().prepare()


class PrepareDetector(PrepareClip):
    activity = "Downloading and converting the detector (first run only)"
    priority = 1  # before decoding

    def requires(self) -> AnalysisTask:
        return self.clone(PrepareClip)

    def encoder(self) -> Encoder:
        return detector_on(self.backend)


class EncoderStage(Stage):
    """A stage that needs CLIP, or that is of no use without it."""

    def requires(self) -> list[Any]:
        return [*self.inputs(), self.clone(PrepareClip)]


class SampleFrames(EncoderStage):
    stage, version = "frames", frames.VERSION
    activity, cost = "Sampling frames", 30

    def inputs(self) -> list[Stage]:
        return [self.clone(Probe)]

    def settings(self) -> list[Any]:
        return [Detector.side]

    def size(self, info: VideoInfo) -> tuple[int, int]:
        return Detector.side, Detector.side

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        video, info = Path(self.video), inputs[0].load(VideoInfo)
        clip_on(self.backend).start_loading()
        check = partial(check_unchanged, video, Path(self.cache), self.content)
        frames.sample_frames(video, info, self.size(info), writer, self.report, check)


class SampleLargeFrames(SampleFrames):
    """For the bottom-up detector, which needs more pixels, in their own shape."""

    def settings(self) -> list[Any]:
        return [BottomUpDetector.picture_size(ratio) for ratio in (1, 4)]  # both of its limits

    def size(self, info: VideoInfo) -> tuple[int, int]:
        return BottomUpDetector.picture_size(info.aspect_ratio)


class DetectRegions(Stage):
    stage, version = "regions", features.REGIONS_VERSION
    activity, cost = "Detecting objects", 25

    def requires(self) -> list[Any]:
        is_default = isinstance(self.region_detector, Detector)
        return [*self.inputs(), *([self.clone(PrepareDetector)] if is_default else [])]

    def inputs(self) -> list[Stage]:
        return [self.clone(SampleFrames if self.region_detector.side else SampleLargeFrames)]

    def settings(self) -> list[Any]:
        detector = self.region_detector
        return [detector.identity, detector.precision, self.regions, self.every_frame]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        features.detect_regions(
            inputs[0], self.region_detector, self.regions, self.every_frame, writer, self.report
        )


class EmbedGlances(EncoderStage):
    stage, version = "glances", features.EMBEDDINGS_VERSION
    activity, cost = "Embedding frames", 14

    def inputs(self) -> list[Stage]:
        return [self.clone(SampleFrames)]

    def settings(self) -> list[Any]:
        return [clip_on(self.backend).identity, self.backend.precision, self.every_frame]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        clip = clip_on(self.backend)
        features.embed_glances(inputs[0], clip, self.every_frame, writer, self.report)


class EmbedGlanceCentres(EmbedGlances):
    """For published QD-DETR checkpoints, which were trained on the middle square of each frame."""

    stage = "centres"

    def inputs(self) -> list[Stage]:
        return [self.clone(SampleFrames), self.clone(Probe)]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        clip, aspect = clip_on(self.backend), inputs[1].load(VideoInfo).aspect_ratio
        features.embed_glances(inputs[0], clip, self.every_frame, writer, self.report, aspect)


class EmbedFrames(EncoderStage):
    stage, version = "embeddings", features.EMBEDDINGS_VERSION
    activity, cost = "Embedding the frames between", 14

    def inputs(self) -> list[Stage]:
        return [self.clone(SampleFrames), self.clone(EmbedGlances)]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        clip = clip_on(self.backend)
        features.embed_frames(inputs[0], inputs[1], clip, self.every_frame, writer, self.report)
