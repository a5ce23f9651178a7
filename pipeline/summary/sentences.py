"""Sentences as spans of footage that a cut must not break, each with a breath of room."""

from dataclasses import dataclass

import numpy as np

from videograph.data.records.speech import Transcript
from videograph.pipeline.spans import Span
from videograph.pipeline.summary.footage import Footage

# Room before and after the voice, as far as the pause allows. Endings trail off, so need more.
_BREATH_BEFORE_SECONDS = 0.15
_BREATH_AFTER_SECONDS = 0.25


@dataclass(frozen=True)
class SpokenSpan:
    span: Span
    sentence: int  # its index in the transcript


def spoken_spans(
    footage: Footage, transcript: Transcript, longest_seconds: float = np.inf
) -> list[SpokenSpan]:
    """In time order, with no overlap. A sentence that is too long is divided at its pauses."""
    room = longest_seconds - _BREATH_BEFORE_SECONDS - _BREATH_AFTER_SECONDS
    pauses = transcript.pause_seconds.reshape(-1, 2)
    voiced = [
        (start, end, sentence)
        for sentence, edges in enumerate(
            zip(transcript.start_seconds, transcript.end_seconds, strict=True)
        )
        for start, end in _divided(*edges, pauses, room)
    ]
    if not voiced:
        return []
    starts, ends = np.array([part[:2] for part in voiced]).T
    middles = (ends[:-1] + starts[1:]) / 2  # of the pauses, which two neighbours share
    firsts = footage.nearest_ticks(
        np.maximum(starts - _BREATH_BEFORE_SECONDS, np.append(0, middles))
    )
    stops = footage.nearest_ticks(
        np.minimum(ends + _BREATH_AFTER_SECONDS, np.append(middles, np.inf))
    )

    # A breath that reaches across a cut in the picture would leave a flash of the other shot.
    cuts = footage.shot_edges
    cut_before = cuts[cuts.searchsorted(footage.nearest_ticks(starts), "right") - 1]
    cut_after = cuts[cuts.searchsorted(footage.nearest_ticks(ends))]
    edges = zip(
        np.maximum(firsts, cut_before).tolist(), np.minimum(stops, cut_after).tolist(), strict=True
    )
    return [
        SpokenSpan((first, stop), sentence)
        for (first, stop), (_, _, sentence) in zip(edges, voiced, strict=True)
        if first < stop
    ]


def whole_sentences(span: Span, spoken: list[Span]) -> Span:
    """Widens a span so that neither end falls inside a sentence."""
    first, stop = span
    for start, end in spoken:
        first = start if start < first < end else first
        stop = end if start < stop < end else stop
    return first, stop


def _divided(
    start: float, end: float, pauses: np.ndarray, room: float
) -> list[tuple[float, float]]:
    if end - start <= room:
        return [(start, end)]
    inside = pauses[(pauses[:, 0] > start) & (pauses[:, 1] < end)]
    if not len(inside):
        return [(start, end)]
    pause_start, pause_end = inside[np.argmax(inside[:, 1] - inside[:, 0])]
    return _divided(start, pause_start, inside, room) + _divided(pause_end, end, inside, room)
