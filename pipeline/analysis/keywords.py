"""The keywords stage: the objects that a video shows most often."""

import numpy as np

from data.records import Keywords, Regions

VERSION = 1
_KEPT = 25
_CONFIDENCE_OF_PRESENCE = 0.1


def find_keywords(regions: Regions) -> Keywords:
    """Counts the samples that show each name. A doubtful sighting counts for a part of one."""
    presence = np.minimum(regions.confidence_by_name() / _CONFIDENCE_OF_PRESENCE, 1) ** 2
    counts = np.bincount(regions.row_of_sample, minlength=len(presence)) @ presence
    order = np.argsort(-counts, kind="stable")[:_KEPT]
    return Keywords([regions.names[label] for label in order if counts[label] > 0])
