"""Examples for the query guide: captioned clips joined together, with one of them asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from videograph.data.datasets.records import Item, Labels
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, sample_times
from videograph.data.records.vision import FrameEmbeddings, Regions
from videograph.models.videograph.config import NetworkConfig
from videograph.pipeline.research.moments.splicing import draw_splice
from videograph.pipeline.research.summaries.examples import Example
from videograph.pipeline.summary.cues import WordVectors
from videograph.pipeline.summary.scoring import video_inputs

_VIDEO_SECONDS = (30, 160)  # the shortest and the longest


@dataclass(frozen=True)
class AnalysedClip:
    item: Item
    timeline: Timeline
    regions: Regions
    embeddings: FrameEmbeddings
    captions: np.ndarray  # (count, C) CLIP's vectors


def spliced_examples(
    clips: Sequence[AnalysedClip], count: int, config: NetworkConfig, vocabulary: WordVectors
) -> list[Example]:
    random = np.random.default_rng(0)
    sample_counts = [clip.timeline.sample_count for clip in clips]
    vectors = [clip.embeddings.per_sample() for clip in clips]
    motion = [
        np.interp(
            sample_times(timeline.sample_count), timeline.frame_seconds, timeline.frame_differences
        )
        for timeline in (clip.timeline for clip in clips)
    ]
    # All the clips' regions go in one table, and each clip's row numbers are moved to match.
    offsets = np.cumsum([0, *(len(clip.regions.labels) for clip in clips)])
    region_rows = [
        clip.regions.row_of_sample + offset for clip, offset in zip(clips, offsets, strict=False)
    ]
    boxes, confidences, labels, features = (
        np.concatenate([getattr(clip.regions, name) for clip in clips])
        for name in ("boxes", "confidences", "labels", "features")
    )

    examples = []
    for _ in range(count):
        splice = draw_splice(
            sample_counts, SAMPLES_PER_SECOND * int(random.integers(*_VIDEO_SECONDS)), random
        )
        target, steps = clips[splice.target], np.arange(len(splice.clips))
        times, unused = sample_times(len(steps)), np.zeros(len(steps))
        duration = len(steps) / SAMPLES_PER_SECOND
        timeline = Timeline(duration, 0, times, splice.gather(motion), unused[:0], unused, unused)
        rows, row_of_sample = np.unique(splice.gather(region_rows), return_inverse=True)
        names = target.regions.names
        regions = Regions(
            row_of_sample, boxes[rows], confidences[rows], labels[rows], features[rows], names
        )
        embeddings = FrameEmbeddings(steps, splice.gather(vectors).astype(np.float16))
        query = target.captions[random.integers(len(target.captions), size=1)]
        inputs = video_inputs(config, timeline, regions, embeddings, query, vocabulary)
        is_target = (splice.clips == splice.target)[None]
        truth = Labels(
            SAMPLES_PER_SECOND, is_target[0] * 1.0, is_target, is_target, np.arange(len(steps) + 1)
        )
        examples.append(Example(target.item, inputs, embeddings.rows, truth, steps))
    return examples
