"""Transcribing beside faster-whisper's defaults: CPU seconds, and word error.

    python -m benchmarks.speech LECTURE... [--language en] [--references DIR] [--their-type int8]

Both run the same model on one thread, with it already loaded and the sound already decoded. Our
time includes finding the voice, the language and each word's time. faster-whisper is told the
language, and computes in float32, as its published models do on a CPU unless told otherwise.
The reference is model-labelled: whisper-small with a beam of 5.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel

from videograph.data.cache.entries import Entry
from videograph.data.records.speech import Transcript
from videograph.models.speech.voice import FRAME_SAMPLES, SAMPLE_RATE
from videograph.models.speech.whisper import Recognizer, Whisper
from videograph.pipeline.progress import no_progress
from videograph.pipeline.speech.transcription import transcribe
from videograph.pipeline.speech.voice import SOUND, VoicedSound, detect_voice


def read_sound(path: Path) -> np.ndarray:
    command = ["ffmpeg", "-v", "error", "-i", str(path), "-ac", "1", "-ar", str(SAMPLE_RATE)]
    raw = subprocess.run([*command, "-f", "f32le", "-"], capture_output=True, check=True).stdout
    samples = np.frombuffer(raw, np.float32)
    return np.pad(samples, (0, -len(samples) % FRAME_SAMPLES))


def our_transcript(samples: np.ndarray, recognizer: Recognizer) -> Transcript:
    with tempfile.TemporaryDirectory() as cache:
        entry = Entry(Path(cache), SOUND, "benchmark")
        with entry.writing() as writer:
            voice = detect_voice([samples.reshape(-1, FRAME_SAMPLES)], writer)
        return transcribe(voice, VoicedSound(entry).between, recognizer, "", no_progress)


def their_text(samples: np.ndarray, model: WhisperModel, language: str) -> str:
    return "".join(segment.text for segment in model.transcribe(samples, language)[0])


def their_model(size: str, number_type: str) -> WhisperModel:
    return WhisperModel(str(Whisper(size, number_type).prepare()), "cpu", cpu_threads=1)


def words_of(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def word_errors(reference: list[str], heard: list[str]) -> int:
    """The fewest substitutions, insertions and deletions that turn one into the other."""
    steps = row = np.arange(len(heard) + 1)
    for word in reference:
        best = np.minimum(row[1:] + 1, row[:-1] + (np.array(heard) != word))
        row = np.minimum.accumulate(np.r_[row[0] + 1, best] - steps) + steps
    return int(row[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lectures", nargs="+", type=Path)
    parser.add_argument("--model", default="base")
    parser.add_argument("--language", default="en")
    parser.add_argument("--references", type=Path, help="keep the reference texts here")
    parser.add_argument("--their-type", default="float32", choices=["float32", "int8"])
    options = parser.parse_args()
    ours = Recognizer(Whisper(options.model), 1)
    theirs = their_model(options.model, options.their_type)

    print(f"{'':20}{'sound':>8}{'ours':>18}{'faster-whisper':>18}{'speed':>8}")
    totals = np.zeros(6)
    for path in options.lectures:
        samples = read_sound(path)
        kept = options.references and options.references / f"{path.name}.txt"
        if kept and kept.exists():
            reference = kept.read_text("utf-8")
        else:
            reference = their_text(samples, their_model("small", "int8"), options.language)
            if kept:
                kept.write_text(reference, "utf-8")
        started = time.process_time()
        our_words = words_of(" ".join(our_transcript(samples, ours).sentences))
        between = time.process_time()
        their_words = words_of(their_text(samples, theirs, options.language))
        seconds = len(samples) / SAMPLE_RATE, between - started, time.process_time() - between
        errors = [word_errors(words_of(reference), words) for words in (our_words, their_words)]
        row = np.array([*seconds, *errors, len(words_of(reference))])
        _print_row(path.name, row)
        totals += row
    _print_row("all", totals)


def _print_row(name: str, row: np.ndarray) -> None:
    sound, our_seconds, their_seconds, our_errors, their_errors, words = row
    print(
        f"{name:20.20}{sound:6.0f} s{our_seconds:8.1f} s{our_errors / words:8.1%}"
        f"{their_seconds:8.1f} s{their_errors / words:8.1%}{their_seconds / our_seconds:7.2f}x",
        flush=True,
    )


if __name__ == "__main__":
    main()
