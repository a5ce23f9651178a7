"""The stages that make a language guide: keywords, captions or the user's words, through CLIP."""

import luigi

from videograph.data.records.vision import Captions, Keywords, TextEmbeddings
from videograph.models.captioning.captioner import Captioner
from videograph.models.embedding.clip import Clip
from videograph.pipeline.vision import captions, keywords
from videograph.pipeline.vision.encoders import AnyDetector, captioner_on
from videograph.tasks.stages.base import Stage
from videograph.tasks.stages.vision import DetectRegions, EmbedFrames, EncoderStage, SampleFrames


class FindKeywords(EncoderStage[Keywords]):
    stage, version = "keywords", keywords.VERSION

    @staticmethod
    def compute(
        detections: DetectRegions, embeddings: EmbedFrames, region_detector: AnyDetector, clip: Clip
    ) -> Keywords:
        regions = detections.load()
        name_vectors = clip.name_vectors(regions.names)
        presence = keywords.presence_of_names(
            regions, embeddings.load(), name_vectors, region_detector.sure_confidence
        )
        return keywords.find_keywords(regions, presence)


class CaptionKeyframes(Stage[Captions]):
    stage, version = "captions", captions.VERSION
    activity, cost = "Captioning keyframes", 60

    @property
    def captioner(self) -> Captioner:
        return captioner_on(self.backend)

    @staticmethod
    def compute(frames: SampleFrames, embeddings: EmbedFrames, captioner: Captioner) -> Captions:
        return captions.caption_keyframes(frames.entry, embeddings.load(), captioner)


class EmbedKeywords(EncoderStage[TextEmbeddings]):
    stage, version = "words", 1

    @staticmethod
    def compute(found: FindKeywords, region_detector: AnyDetector, clip: Clip) -> TextEmbeddings:
        names = region_detector.vocabulary
        rows = [names.index(word) for word in found.load().words]
        return TextEmbeddings(clip.name_vectors(names)[rows])


class EmbedCaptions(EncoderStage[TextEmbeddings]):
    stage, version = "sentences", 1

    @staticmethod
    def compute(written: CaptionKeyframes, clip: Clip) -> TextEmbeddings:
        return TextEmbeddings(clip.encode_texts(written.load().sentences))


class EmbedTexts(EncoderStage[TextEmbeddings]):
    """The user's title, captions or query."""

    stage, version = "texts", 1
    texts = luigi.ListParameter()

    @staticmethod
    def compute(texts: tuple[str, ...], clip: Clip) -> TextEmbeddings:
        return TextEmbeddings(clip.encode_texts(texts))
