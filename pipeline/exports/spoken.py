"""summary.vtt, transcript.vtt and notes.md. A video without speech gets none of them."""

import html
import re
from pathlib import Path

from videograph.data.subtitles import Cue
from videograph.data.times import format_time
from videograph.pipeline.exports.chapters import chapters_of
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.exports.text import printable
from videograph.pipeline.exports.webvtt import as_webvtt
from videograph.pipeline.progress import Progress
from videograph.pipeline.talks import outline

VERSION = 1
_KEY_SENTENCES = 3  # of each chapter


def write_subtitles(summary: Summary, target: Path, progress: Progress) -> None:
    if summary.transcript:
        target.write_text(as_webvtt(summary.subtitles), "utf-8")


def write_transcript(summary: Summary, target: Path, progress: Progress) -> None:
    if said := summary.transcript:
        cues = map(Cue, said.start_seconds, said.end_seconds, said.sentences)
        target.write_text(as_webvtt(cues), "utf-8")


def write_notes(summary: Summary, target: Path, progress: Progress) -> None:
    said, scores = summary.transcript, summary.sentence_scores
    if not (said and scores):
        return
    blocks = [f"# {_escaped(printable(summary.source.name))}"]
    blocks += [f"Keywords: {_escaped(', '.join(summary.keywords))}"] if summary.keywords else []
    for chapter in chapters_of(summary):
        blocks.append(f"## {_clock(chapter.start_seconds)} {_escaped(chapter.text)}")
        sentences = summary.sentences_between(chapter.start_seconds, chapter.end_seconds)
        if points := [
            f"- **{_clock(said.start_seconds[number])}** {_escaped(said.sentences[number])}"
            for number in outline.key_sentences(scores, sentences, _KEY_SENTENCES)
        ]:
            blocks.append("\n".join(points))
    target.write_text("\n\n".join(blocks) + "\n", "utf-8")


def _clock(seconds: float) -> str:
    return format_time(int(seconds)).removesuffix(".0")


def _escaped(text: str) -> str:
    """So that Markdown shows it as it is."""
    return re.sub(r"[\\`*_\[\]#|~$]", r"\\\g<0>", html.escape(text, quote=False))
