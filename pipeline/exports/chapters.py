"""chapters.vtt: the source's timeline, in parts named by what they show."""

import html
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.progress import Progress

VERSION = 1


def write(summary: Summary, target: Path, progress: Progress) -> None:
    parts = list(pairwise(chapter_edges(summary.shot_edges)))
    cues: list[str] = []
    for name, group in groupby(parts, lambda part: summary.name_of(*part)):
        own = list(group)
        times = f"{_stamp(own[0][0])} --> {_stamp(own[-1][1])}"
        cues.append(f"{len(cues) + 1}\n{times}\n{html.escape(name, quote=False)}\n")
    target.write_text("\n".join(["WEBVTT\n", *cues]), "utf-8")


def chapter_edges(shot_edges: np.ndarray) -> list[float]:
    """Joins the shortest shot to its shorter neighbour, until each part is worth a chapter."""
    edges = shot_edges
    shortest = 0.7 * np.sqrt(edges[-1])  # 5 s in a minute, and 42 s in an hour
    while len(edges) > 2 and (lengths := np.diff(edges)).min() < shortest:
        part = int(lengths.argmin())
        before, _, after = np.pad(lengths, 1, constant_values=np.inf)[part : part + 3]
        edges = np.delete(edges, part if before <= after else part + 1)
    return edges.tolist()


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
