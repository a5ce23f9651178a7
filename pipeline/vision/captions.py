"""The captions stage: a sentence about each of a few keyframes."""

import numpy as np

from videograph.data.cache.entries import Entry
from videograph.data.cache.pictures import read_pictures
from videograph.data.records.video import Timeline
from videograph.data.records.vision import Captions, FrameEmbeddings
from videograph.models.captioning.captioner import Captioner

VERSION = 1
_KEYFRAMES = 8


def caption_keyframes(frames: Entry, embeddings: FrameEmbeddings, captioner: Captioner) -> Captions:
    samples = keyframes(embeddings.per_sample(), frames.load(Timeline).flatness, _KEYFRAMES)
    # A still video needs its picture described only once.
    _, firsts, copies = np.unique(embeddings.row_of_sample[samples], True, True)
    sentences = captioner.describe(list(read_pictures(frames, samples[firsts], captioner.side)))
    return Captions([sentences[index] for index in copies])


def keyframes(vectors: np.ndarray, flatness: np.ndarray, count: int) -> np.ndarray:
    """The most typical sample of each equal part of the video, and not a blank one if possible."""
    parts = np.array_split(np.arange(len(vectors)), min(count, len(vectors)))
    return np.array(
        [
            part[np.argmax(vectors[part] @ vectors[part].mean(axis=0) - (flatness[part] > 0.9))]
            for part in parts
        ]
    )
