"""For `--length auto`: the stretches in which nothing is said and nothing happens."""

import numpy as np

from videograph.pipeline.spans import marks_of, runs_of
from videograph.pipeline.summary.material import Grade, Material

_SHORTEST_SECONDS = 2.0  # a shorter lull is part of the rhythm
_MARGIN_SECONDS = 0.3  # left at each end
_STILL_PICTURE_SECONDS = 3.0  # enough to take in a picture that does not change
_ONLY_WORDS_MATTER = 0.75  # from this weight of words on, a silence is dead whatever moves


def dead_steps(material: Material) -> np.ndarray:
    footage, step_count = material.footage, len(material.grade)
    is_idle = np.isin(material.grade, (Grade.EMPTY, Grade.BLANK))
    if material.word_weight >= _ONLY_WORDS_MATTER:
        is_idle[:] = True
    elif not (material.grade == Grade.EMPTY).any():  # a visitor who stands still is still a visit
        for first, stop in runs_of(~material.is_changing):
            seen = footage.ticks.searchsorted(footage.ticks[first] + _STILL_PICTURE_SECONDS)
            is_idle[seen:stop] = True
    dead = []
    for first, stop in runs_of(is_idle & ~marks_of(material.spoken, step_count)):
        if footage.seconds(first, stop) >= _SHORTEST_SECONDS:
            # Margins lead into and out of what is kept, unless they would be a flash of black.
            margin = _MARGIN_SECONDS * (material.grade[first:stop] != Grade.BLANK).any()
            start = footage.ticks[first] + margin * (first > 0)
            dead.append(
                footage.steps_between(start, footage.ticks[stop] - margin * (stop < step_count))
            )
    return marks_of(dead, step_count)
