"""The stage that chooses the library's stills."""

from videograph.data.records.library import Stills
from videograph.pipeline.library import stills
from videograph.tasks.stages.base import Stage
from videograph.tasks.stages.matching import EmbeddedVideo
from videograph.tasks.stages.vision import EmbedGlances, Probe, SampleFrames


class ChooseStills(Stage[Stills]):
    stage, version = "stills", stills.VERSION
    activity, cost = "Choosing stills", 2

    @staticmethod
    def compute(info: Probe, frames: SampleFrames, glances: EmbedGlances) -> Stills:
        vectors = EmbeddedVideo(frames, glances).clips().features
        sample_count, shape = frames.load().sample_count, info.load().aspect_ratio
        return stills.choose_stills(frames.entry, sample_count, vectors, shape)
