"""The keywords stage: the objects that a video shows most often."""

import numpy as np

from videograph.data.records.vision import FrameEmbeddings, Keywords, Regions

VERSION = 1
_KEPT = 25  # words; a guide takes at most this many
_PLAUSIBLE_RANK = 30  # among CLIP's names for a frame; a sighting at this rank counts for half

PEOPLE = ("person", "man", "woman", "child", "baby", "face")
# Clothes come with any person, and these other names with almost any scene that is not understood.
_INCIDENTAL = (
    *("shirt", "jacket", "suit", "dress", "skirt", "trousers", "shorts", "shoe", "boot", "scarf"),
    *("tie", "necklace", "ring", "lipstick", "machine", "television", "shop", "text", "logo"),
    "billboard",
)
_INCIDENTAL_WEIGHT = 0.3
_LEAST_SHOWN, _MOST_SHOWN = 3, 7  # beside one word for people
_SURE_SHARE = 0.15  # of the video, in which a name must be seen to be shown beyond the least


def shown_keywords(regions: Regions, presence: np.ndarray) -> list[str]:
    """The keywords that users see, most frequent first. They are fewer where sightings are few."""
    names = np.array(regions.names)
    shares = np.bincount(regions.row_of_sample) @ presence / len(regions.row_of_sample)
    shares = shares * np.where(np.isin(names, _INCIDENTAL), _INCIDENTAL_WEIGHT, 1)
    order = [label for label in np.argsort(-shares, kind="stable") if shares[label] > 0]
    things = [label for label in order if names[label] not in PEOPLE][:_MOST_SHOWN]
    people = [label for label in order if names[label] in PEOPLE and names[label] != "face"][:1]
    sure = [label for label in things + people if shares[label] >= _SURE_SHARE]
    return [regions.names[label] for label in order if label in things[:_LEAST_SHOWN] + sure]


def find_keywords(regions: Regions, presence: np.ndarray) -> Keywords:
    """Counts the samples that show each name."""
    counts = np.bincount(regions.row_of_sample) @ presence
    order = np.argsort(-counts, kind="stable")[:_KEPT]
    return Keywords([regions.names[label] for label in order if counts[label] > 0], presence)


def presence_of_names(
    regions: Regions, embeddings: FrameEmbeddings, name_vectors: np.ndarray, sure_confidence: float
) -> np.ndarray:
    """Gives (detections, names), 0 to 1. `name_vectors` are CLIP's, for `regions.names`.

    A sighting counts for less under the detector's `sure_confidence`, or if CLIP finds many names
    likelier for that frame. That keeps a bird from making "dolphin" a keyword.
    """
    presence = np.minimum(regions.confidence_by_name() / sure_confidence, 1)
    _, seen = np.unique(regions.row_of_sample, return_index=True)
    likeness = embeddings.rows[embeddings.row_of_sample[seen]].astype(np.float32) @ name_vectors.T
    ranks = np.argsort(-likeness, axis=1).argsort(axis=1)
    return (presence / (1 + (ranks / _PLAUSIBLE_RANK) ** 2)).astype(np.float32)
