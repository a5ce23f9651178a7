"""summary.json: what was chosen, and the scores and objects behind it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from data.records import Keywords, Regions, Scores, Selection, Timeline, sample_times

NAME = "summary.json"
VERSION = 1
FORMAT = 1
_KEYWORDS_SHOWN = 8


def export_document(
    source: Path,
    query: str | None,
    timeline: Timeline,
    regions: Regions,
    keywords: Keywords,
    scores: Scores,
    selection: Selection,
    target: Path,
) -> None:
    shots = zip(selection.start_seconds, selection.end_seconds, selection.scores, strict=True)
    document = {
        "format": FORMAT,
        "video": {"path": str(source), "duration": timeline.duration_seconds},
        "query": query,
        "keywords": keywords.words[:_KEYWORDS_SHOWN],
        "duration": round(selection.duration_seconds, 6),
        "shots": [
            {
                "start": round(start, 6),
                "end": round(end, 6),
                "score": round(score, 4),
                "keyframe": _keyframe(start, end, regions, scores),
            }
            for start, end, score in shots
        ],
        "scores": {
            "times": sample_times(len(scores.values)).tolist(),
            "values": _rounded(scores.values),
            "by_iteration": _rounded(scores.by_iteration.T),
        },
    }
    target.write_text(json.dumps(document, allow_nan=False) + "\n", "utf-8")


def _keyframe(start: float, end: float, regions: Regions, scores: Scores) -> dict[str, Any]:
    """The shot's best sample, among those that the detector saw if it has any."""
    times = sample_times(len(scores.values))
    first = min(int(times.searchsorted(start - 1e-4)), len(times) - 1)
    inside = np.arange(first, max(first + 1, int(times.searchsorted(end - 1e-4))))
    detected = (inside == 0) | (regions.row_of_sample[inside] != regions.row_of_sample[inside - 1])
    sample = inside[np.argmax(scores.values[inside] + detected)]
    row = regions.row_of_sample[sample]
    objects = [
        {
            "name": regions.names[regions.labels[row, index]],
            "box": _rounded(regions.boxes[row, index]),
            "confidence": _rounded(regions.confidences[row, index]),
            "dominance": _rounded(dominance),
        }
        for index, dominance in enumerate(scores.dominance[sample])
    ]
    return {"time": times[sample], "objects": objects}


def _rounded(values: np.ndarray) -> Any:
    return values.astype(float).round(4).tolist()
