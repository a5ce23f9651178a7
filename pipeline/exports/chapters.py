"""chapters.vtt: the source's timeline, in parts named by what they say or show."""

from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from videograph.data.subtitles import Cue
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.exports.webvtt import as_webvtt
from videograph.pipeline.progress import Progress
from videograph.pipeline.talks import outline

VERSION = 2


def write(summary: Summary, target: Path, progress: Progress) -> None:
    target.write_text(as_webvtt(chapters_of(summary)), "utf-8")


def chapters_of(summary: Summary) -> list[Cue]:
    """They cover the whole video. Neighbours of one name are joined."""
    if scores := summary.talk:
        firsts = [part[0] for part in outline.parts(scores)[1:]]
        edges = [0, *summary.transcript.start_seconds[firsts], summary.timeline.duration_seconds]
    else:
        edges = chapter_edges(summary.shot_edges)
    chapters = []
    for name, group in groupby(pairwise(edges), lambda part: summary.name_of(*part)):
        parts = list(group)
        chapters.append(Cue(parts[0][0], parts[-1][1], name))
    return chapters


def chapter_edges(shot_edges: np.ndarray) -> list[float]:
    """Joins the shortest shot to its shorter neighbour, until each part is worth a chapter."""
    edges = shot_edges
    shortest = 0.7 * np.sqrt(edges[-1])  # 5 s in a minute, and 42 s in an hour
    while len(edges) > 2 and (lengths := np.diff(edges)).min() < shortest:
        part = int(lengths.argmin())
        before, _, after = np.pad(lengths, 1, constant_values=np.inf)[part : part + 3]
        edges = np.delete(edges, part if before <= after else part + 1)
    return edges.tolist()
