"""summary.json: what was chosen, and the scores behind it."""

import json
from pathlib import Path

from data.records import Keywords, Scores, Selection, Timeline, sample_times

FORMAT = 1
_KEYWORDS_SHOWN = 8


def export_document(
    source: Path,
    timeline: Timeline,
    keywords: Keywords,
    scores: Scores,
    selection: Selection,
    target: Path,
) -> None:
    shots = zip(selection.start_seconds, selection.end_seconds, selection.scores, strict=True)
    document = {
        "format": FORMAT,
        "video": {"path": str(source), "duration": timeline.duration_seconds},
        "query": None,
        "keywords": keywords.words[:_KEYWORDS_SHOWN],
        "duration": round(selection.duration_seconds, 6),
        "shots": [
            {"start": round(start, 6), "end": round(end, 6), "score": round(score, 4)}
            for start, end, score in shots
        ],
        "scores": {
            "times": sample_times(len(scores.values)).tolist(),
            "values": scores.values.astype(float).round(4).tolist(),
        },
    }
    target.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", "utf-8")
