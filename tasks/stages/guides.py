"""The tasks that make a language guide: keywords, captions or the user's words, through CLIP."""

from typing import Any

import luigi

from videograph.data.cache.entries import Entry, EntryWriter
from videograph.data.records.vision import (
    Captions,
    FrameEmbeddings,
    Keywords,
    Regions,
    TextEmbeddings,
)
from videograph.pipeline.vision import captions, keywords
from videograph.pipeline.vision.encoders import captioner_on, clip_on
from videograph.tasks.stages.base import Stage
from videograph.tasks.stages.vision import DetectRegions, EmbedFrames, EncoderStage, SampleFrames


class FindKeywords(EncoderStage):
    stage, version = "keywords", keywords.VERSION

    def inputs(self) -> list[Stage]:
        return [self.clone(DetectRegions), self.clone(EmbedFrames)]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        regions, embeddings = inputs[0].load(Regions), inputs[1].load(FrameEmbeddings)
        name_vectors = clip_on(self.backend).name_vectors(regions.names)
        presence = keywords.presence_of_names(regions, embeddings, name_vectors)
        writer.put_record(keywords.find_keywords(regions, presence))


class CaptionKeyframes(Stage):
    stage, version = "captions", captions.VERSION
    activity, cost = "Captioning keyframes", 60

    def inputs(self) -> list[Stage]:
        return [self.clone(SampleFrames), self.clone(EmbedFrames)]

    def settings(self) -> list[Any]:
        captioner = captioner_on(self.backend)
        return [captioner.source.identity, captioner.precision]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        embeddings, captioner = inputs[1].load(FrameEmbeddings), captioner_on(self.backend)
        writer.put_record(captions.caption_keyframes(inputs[0], embeddings, captioner))


class _EmbedGuide(EncoderStage):
    version = 1

    def settings(self) -> list[Any]:
        return [clip_on(self.backend).source.identity]


class EmbedKeywords(_EmbedGuide):
    stage = "words"

    def inputs(self) -> list[Stage]:
        return [self.clone(FindKeywords)]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        words = inputs[0].load(Keywords).words
        names = self.region_detector.vocabulary
        vectors = clip_on(self.backend).name_vectors(names)
        writer.put_record(TextEmbeddings(vectors[[names.index(word) for word in words]]))


class EmbedCaptions(_EmbedGuide):
    stage = "sentences"

    def inputs(self) -> list[Stage]:
        return [self.clone(CaptionKeyframes)]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        sentences = inputs[0].load(Captions).sentences
        writer.put_record(TextEmbeddings(clip_on(self.backend).encode_texts(sentences)))


class EmbedTexts(_EmbedGuide):
    """The user's title or captions."""

    stage = "texts"
    texts = luigi.ListParameter()

    def settings(self) -> list[Any]:
        return [*super().settings(), self.texts]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        writer.put_record(TextEmbeddings(clip_on(self.backend).encode_texts(self.texts)))
