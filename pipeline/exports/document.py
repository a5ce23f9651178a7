"""summary.json: what was chosen, and the scores and objects behind it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.records.video import SAMPLES_PER_SECOND, sample_times
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.progress import Progress
from videograph.pipeline.speech.lines import text_of, words_between

VERSION = 2
FORMAT = 1


def write(summary: Summary, target: Path, progress: Progress) -> None:
    target.write_text(json.dumps(as_document(summary), allow_nan=False) + "\n", "utf-8")


def as_document(summary: Summary) -> dict[str, Any]:
    timeline, scores = summary.timeline, summary.scores
    return {
        "format": FORMAT,
        "video": {
            "path": str(summary.source),
            "duration": timeline.duration_seconds,
            "damage": timeline.damage or None,
        },
        "query": summary.query,
        "keywords": summary.keywords,
        "duration": round(summary.cut.duration_seconds, 6),
        "shots": shots_of(summary),
        "scores": {
            "times": sample_times(len(scores.values)).tolist(),
            "values": _rounded(scores.values),
            "by_iteration": _rounded(scores.by_iteration.T),
        },
        "speech": _speech(summary),
    }


def shots_of(summary: Summary) -> list[dict[str, Any]]:
    return [
        {
            "start": round(start, 6),
            "end": round(end, 6),
            "score": round(score, 4),
            "keyframe": _keyframe(summary, summary.keyframe(start, end)),
            "text": text_of(summary.transcript, words_between(summary.transcript, start, end)),
        }
        for start, end, score in summary.shots
    ]


def _speech(summary: Summary) -> dict[str, Any] | None:
    said, scores = summary.transcript, summary.sentence_scores
    if not (said and scores):
        return None
    columns = {
        "start": _rounded(said.start_seconds),
        "end": _rounded(said.end_seconds),
        "text": said.sentences,
        "score": _rounded(scores.values),
        "kept": summary.kept_sentences.tolist(),
    }
    rows = zip(*columns.values(), strict=True)
    return {
        "language": said.language or None,
        "sentences": [dict(zip(columns, row, strict=True)) for row in rows],
    }


def _keyframe(summary: Summary, sample: int) -> dict[str, Any]:
    regions = summary.regions
    row = regions.row_of_sample[sample]
    objects = [
        {
            "name": regions.names[regions.labels[row, index]],
            "box": _rounded(regions.boxes[row, index]),
            "confidence": _rounded(regions.confidences[row, index]),
            "dominance": _rounded(dominance),
        }
        for index, dominance in enumerate(summary.scores.dominance[sample])
    ]
    return {"time": sample / SAMPLES_PER_SECOND, "objects": objects}


def _rounded(values: np.ndarray) -> Any:
    return values.astype(float).round(4).tolist()
